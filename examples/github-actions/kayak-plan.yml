name: kayak plan

on:
  pull_request:
    paths: ["pipelines/**"]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: kayak-plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  DECLARATIONS: pipelines

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      # HEAD is the pull request merged into its base, and HEAD^ is that base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false

      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.KAYAK_REPOSITORY }}
          ref: ${{ vars.KAYAK_REF }}
          path: .kayak-source
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: .kayak-source/go.mod
          cache-dependency-path: .kayak-source/go.sum
      - name: Install kayak
        run: go install -C .kayak-source ./cmd/kayak

      - name: Plan
        id: plan
        shell: bash
        run: |
          kayak plan "$DECLARATIONS" --offline --against-ref HEAD^ --markdown |
            tee "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"

      # A failed plan is worth a comment too. A fork's token may not write one,
      # so its plan stays in the job's summary.
      - name: Comment
        if: ${{ !cancelled() && steps.plan.outcome != 'skipped' && github.event.pull_request.head.repo.full_name == github.repository }}
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          earlier=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("### kayak plan"))) | .id' | tail -n 1)
          if [ -n "$earlier" ]; then
            gh api --silent --method PATCH "$issues/comments/$earlier" --field body=@"$RUNNER_TEMP/plan.md"
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field body=@"$RUNNER_TEMP/plan.md"
          fi

      - name: Check the layout
        run: kayak fmt "$DECLARATIONS" --check --diff
