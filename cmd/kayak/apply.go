package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"kayak/apply"
	"kayak/internal/state"
)

const exitRejects exitCode = 3

func newApplyCommand(flags *commonFlags) *cobra.Command {
	var (
		opts                  apply.Options
		logFormat, maxRejects string
	)
	cmd := &cobra.Command{
		Use:   "apply [DIR]",
		Short: "Run the pipelines, and reconcile each saved edit",
		Long: `Apply plans the declarations in DIR, runs them, and reconciles each saved edit
until SIGTERM or SIGINT. A second signal exits at once, and loses nothing.

Exit codes: 0 all landed, 1 error, 3 (with --once) some rows were rejected.`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeDir,
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.ShutdownTimeout <= 0 {
				return errors.New("--shutdown-timeout must be above zero, such as 25s")
			}
			if logFormat != "text" && logFormat != "json" {
				return errors.New("--log-format must be text or json")
			}
			size, err := humanize.ParseBytes(maxRejects)
			if opts.MaxRejects = int64(size); err != nil || opts.MaxRejects <= 0 {
				return errors.New("--max-rejects-size must be a size above zero, such as 500MB or 2GiB")
			}
			opts.Dir, opts.Schema = dirArg(args), flags.schemaOptions()
			opts.Sandbox, opts.State = flags.sandbox(opts.Dir), state.Dir(flags.stateDir)
			opts.Stdin = os.Stdin
			opts.Plans = apply.Printer{Writer: os.Stdout, Color: flags.color(os.Stdout)}
			opts.Logs = apply.Printer{Writer: os.Stderr, Color: flags.color(os.Stderr), JSON: logFormat == "json"}
			return runApply(cmd.Context(), opts)
		},
	}
	cmd.Flags().BoolVar(&opts.Once, "once", false, "read the inputs to their end, publish and exit")
	cmd.Flags().DurationVar(&opts.ShutdownTimeout, "shutdown-timeout", 25*time.Second, "how long a stop waits for parts to be published")
	cmd.Flags().StringVar(&opts.Listen, "listen", "", "serve /metrics, /healthz and /readyz at `HOST:PORT`")
	cmd.Flags().StringVar(&logFormat, "log-format", "text", "`FORMAT` of the logs: text or json")
	cmd.Flags().StringVar(&maxRejects, "max-rejects-size", "1GiB", "`SIZE` of a pipeline's rejects at which its inputs wait")
	return cmd
}

func runApply(ctx context.Context, opts apply.Options) error {
	ctx = untilSignal(ctx, opts.Logs)
	reload := make(chan os.Signal, 1)
	signal.Notify(reload, syscall.SIGHUP)
	opts.Reload = reload
	// A closed pipe on stdout or stderr must not end the pipelines.
	signal.Ignore(syscall.SIGPIPE)

	logs, clearBar := opts.Logs, func() {}
	if opts.Once && !opts.Logs.JSON && term.IsTerminal(int(os.Stderr.Fd())) {
		clearBar = showProgress(&opts)
	}
	began := time.Now()
	summary, err := apply.Run(ctx, opts)
	clearBar()
	if summary != nil {
		printSummary(os.Stdout, summary, time.Since(began))
	}
	switch {
	case errors.Is(err, apply.ErrRefused):
		return exitError
	case err != nil:
		logs.Say(slog.LevelError, err.Error())
		return exitError
	case opts.Once && summary.Rejected > 0:
		return exitRejects
	}
	return nil
}

// untilSignal ends the context at the first SIGTERM or SIGINT, and the process
// at the second. That is as safe as kill -9.
func untilSignal(ctx context.Context, logs apply.Printer) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT)
	go func() {
		<-signals
		logs.Say(slog.LevelInfo, "Stopping: closing and publishing every part. A second signal exits at once.")
		cancel()
		<-signals
		logs.Say(slog.LevelInfo, "Stopped at once. The next start delivers what was not published.")
		os.Exit(int(exitError))
	}()
	return ctx
}

// showProgress draws a bar on stderr, which log lines take turns with.
func showProgress(opts *apply.Options) (clearBar func()) {
	bar := progressbar.NewOptions64(1,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription("reading"),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(20),
	)
	opts.Progress = func(read, unread int64) {
		if read > 0 && unread == 0 {
			bar.Describe("publishing")
		} else {
			bar.Describe("reading")
		}
		// The bar never fills, since a full one draws no more.
		bar.ChangeMax64(read + unread + 1)
		_ = bar.Set64(read) // a bar that cannot be drawn is no reason to stop
	}
	opts.Logs.Writer = barWriter{bar}
	return func() { _ = bar.Clear() }
}

type barWriter struct{ bar *progressbar.ProgressBar }

func (w barWriter) Write(line []byte) (int, error) {
	_ = w.bar.Clear()
	return os.Stderr.Write(line)
}

func printSummary(w io.Writer, s *apply.Summary, took time.Duration) {
	count := func(n int64, noun string) string {
		return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
	}
	fmt.Fprintf(w, "\nRead %s (%s), published %s and rejected %s, in %s.\n",
		count(s.Rows, "row"), humanize.Bytes(uint64(s.Bytes)), count(s.Parts, "part"), count(s.Rejected, "row"), took.Round(time.Millisecond))
	if s.Filtered > 0 {
		fmt.Fprintf(w, "Of the rows read, the filters left out %s.\n", humanize.Comma(s.Filtered))
	}
	if s.Rejected > 0 {
		fmt.Fprintf(w, "The rejects, with their reasons, are in %s.\n", strings.Join(s.RejectDirs, ", "))
	}
}
