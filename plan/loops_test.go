package plan_test

import (
	"testing"

	"kayak/internal/testkit"
)

func TestAnInputThatMatchesItsOwnOutputIsRefused(t *testing.T) {
	const own = "Pipeline reads its own output"
	parts, rolling := writes("file", "out"), writes("rolling_file", "app.log", "rotate { max_bytes = 100 }")
	partitions := writes("file", "out", "partition_by = { day = row.day, level = row.level }")
	for name, c := range map[string]struct {
		input, output string
		links         map[string]string
		want          string
	}{
		"parts":              {input: reads("data/out/*.ndjson"), output: parts, want: own},
		"any depth":          {input: reads("**/*.ndjson"), output: parts, want: own},
		"another spelling":   {input: reads("./logs/../data//o?t/*"), output: parts, want: own},
		"alternatives":       {input: reads("{logs,data/out}/*.ndjson"), output: parts, want: own},
		"compressed parts":   {input: reads("data/out/*.gz"), output: writes("file", "out", `compression = "gzip"`), want: own},
		"partitions":         {input: reads("data/out/*/*/*.ndjson"), output: partitions, want: own},
		"some partitions":    {input: reads("data/out/day=202[67]-*/level={error,warn}/*"), output: partitions, want: own},
		"above partitions":   {input: reads("data/out/*.ndjson"), output: partitions},
		"a fixed file":       {input: reads("data/app.log"), output: rolling, want: own},
		"backups":            {input: reads("data/app.log.*"), output: rolling, want: own},
		"a single file":      {input: reads("data/*.ndjson", `read_strategy = "earliest"`), output: writes("single_file", "all.ndjson"), want: own},
		"rejects":            {input: reads(".kayak/rejects/*/*"), output: parts, want: own},
		"a link as the base": {input: reads("logs/in/*"), output: parts, links: map[string]string{"logs/in": "../data/out"}, want: own},
		"a link in the glob": {input: reads("logs/*/*.ndjson"), output: parts, links: map[string]string{"logs/in": "../data/out"}, want: own},
		"a link to the file": {input: reads("logs/*.txt"), output: rolling, links: map[string]string{"logs/in.txt": "../data/app.log"}, want: own},

		"another ending":  {input: reads("data/out/*.log"), output: parts},
		"one level above": {input: reads("data/*.ndjson"), output: parts},
		"a longer name":   {input: reads("data/out2/*"), output: parts},
		"excluded":        {input: reads("data/**", `exclude = ["data/out/**"]`), output: parts},
		"excluded name":   {input: reads("data/*", `exclude = ["app.log*"]`), output: rolling},
	} {
		t.Run(name, func(t *testing.T) {
			opts := enter(t)
			mkdir(t, "logs")
			for link, target := range c.links {
				symlink(t, target, link)
			}
			wantError(t, makePlan(t, opts, local, pipeline("a", c.input, c.output)), c.want)
		})
	}
}

func TestAnInputThatMatchesOnlyOldPartsOfItsOutputIsRefused(t *testing.T) {
	opts := enter(t)
	testkit.WriteFile(t, "data/out/2020-01-01T00-00-00Z-000001.ndjson", "{}\n")
	wantError(t, makePlan(t, opts, local, pipeline("a", reads("data/out/2020-*"), writes("file", "out"))), "reads its own output")
}

func TestPipelinesMayFormAChainButNoCircle(t *testing.T) {
	opts := enter(t)
	chain := local + pipeline("b", reads("data/a/*"), writes("file", "b")) + pipeline("c", reads("data/b/*"), writes("file", "c"))
	wantError(t, makePlan(t, opts, chain, pipeline("a", reads("logs/*"), writes("file", "a"))), "")
	wantError(t, makePlan(t, opts, chain, pipeline("a", reads("data/c/*"), writes("file", "a"))), "Pipelines read each other's output")
}

func TestTwoOutputsCannotClaimOneFile(t *testing.T) {
	const lake = `connection "s3" "lake" { bucket = "events" }` + "\n" + `connection "s3" "same" { bucket = "events" }` + "\n"
	single := func(connection, path string) string {
		return hclBlock(`output "single_file" "all"`, "connection = connection."+connection, `path = "`+path+`"`)
	}
	log := writes("rolling_file", "dir/app.log")
	for name, c := range map[string]struct{ first, second, want string }{
		"one path":            {log, log, "is also the file of"},
		"two kinds":           {log, writes("single_file", "./dir//app.log"), "is also the file of"},
		"two roots":           {log, single("file.inner", "app.log"), "is also the file of"},
		"a link":              {log, writes("rolling_file", "link/app.log"), "is also the file of"},
		"one key":             {single("s3.lake", "all.csv"), single("s3.same", "all.csv"), "is also the file of"},
		"file and directory":  {log, writes("file", "dir/app.log/parts"), "has to be a directory for"},
		"named like a backup": {log, writes("single_file", "dir/app.log.20260101-000000"), "named like a backup"},
		"named like a part":   {writes("file", "dir"), writes("single_file", "dir/2026-01-01T00-00-00Z-000001.ndjson"), "named like a part"},

		"one directory of parts": {first: writes("file", "dir"), second: writes("file", "dir")},
		"a file among parts":     {first: writes("file", "dir"), second: log},
		"disk and bucket":        {first: single("file.local", "all.csv"), second: single("s3.lake", "all.csv")},
	} {
		t.Run(name, func(t *testing.T) {
			opts := enter(t)
			opts.Offline = true
			mkdir(t, "data/dir")
			symlink(t, "dir", "data/link")
			input := reads("in.ndjson", `read_strategy = "earliest"`)
			wantError(t, makePlan(t, opts, local, lake, `connection "file" "inner" { root = "data/dir" }`,
				pipeline("a", input, c.first), pipeline("b", input, c.second)), c.want)
		})
	}
}
