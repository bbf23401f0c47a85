package apply

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/hashicorp/hcl/v2"

	"kayak/schema"
)

// Printer is a stream of text for people or, for logs, of JSON for programs.
type Printer struct {
	io.Writer
	Color bool
	JSON  bool
}

// Say prints a sentence that holds no secret.
func (p Printer) Say(level slog.Level, text string) {
	switch {
	case p.JSON:
		p.logger(nil).Log(context.Background(), level, text)
	case level == slog.LevelError:
		fmt.Fprintln(p, "Error:", text)
	default:
		fmt.Fprintln(p, text)
	}
}

func (p Printer) logger(replace func([]string, slog.Attr) slog.Attr) *slog.Logger {
	options := &slog.HandlerOptions{ReplaceAttr: replace}
	if p.JSON {
		return slog.New(slog.NewJSONHandler(p, options))
	}
	return slog.New(slog.NewTextHandler(p, options))
}

// diagnose prints the errors and warnings about some declarations.
func (p Printer) diagnose(cfg *schema.Config, diags hcl.Diagnostics) {
	if !p.JSON {
		cfg.WriteDiagnostics(p, diags, p.Color)
		return
	}
	for _, diag := range diags {
		d, level := cfg.Describe(diag), slog.LevelError
		if diag.Severity == hcl.DiagWarning {
			level = slog.LevelWarn
		}
		p.logger(nil).Log(context.Background(), level, d.Summary, "diagnostic", d)
	}
}
