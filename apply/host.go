package apply

import (
	"errors"
	"log/slog"
	"sync/atomic"

	"kayak/apply/monitor"
	fileinput "kayak/inputs/file"
	httpinput "kayak/inputs/http"
	"kayak/inputs/stdin"
	"kayak/internal/notify"
	"kayak/internal/sandbox"
	"kayak/internal/state"
	"kayak/schema"
)

// host is what all pipelines share, and what outlives a reload.
type host struct {
	state   state.Dir // absolute
	sandbox sandbox.Sandbox
	once    bool
	run     string // tells this start of kayak from others
	log     *slog.Logger
	monitor *monitor.Monitor
	// maxRejects bounds the bytes of each pipeline's rejects.
	maxRejects int64

	hub     *notify.Hub
	files   *fileinput.Shared
	servers *httpinput.Servers
	stdin   *stdin.Source

	// config is the one that runs. It knows the secrets to hide.
	config atomic.Pointer[schema.Config]
}

func newHost(opts Options) (*host, error) {
	stateDir, err := sandbox.Resolve(string(opts.State))
	if err != nil {
		return nil, err
	}
	h := &host{
		state: state.Dir(stateDir), sandbox: opts.Sandbox, once: opts.Once, run: state.NewID(),
		hub: notify.New(), stdin: stdin.New(opts.Stdin), maxRejects: opts.MaxRejects,
	}
	h.log = opts.Logs.logger(h.redactAttr)
	h.files, h.servers = fileinput.NewShared(h.hub), httpinput.NewServers(h.log)
	return h, nil
}

func (h *host) redact(text string) string {
	if cfg := h.config.Load(); cfg != nil {
		return cfg.Redact(text)
	}
	return text
}

func (h *host) redactAttr(_ []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny && a.Key != slog.LevelKey {
		return slog.String(a.Key, h.redact(a.Value.String()))
	}
	return a
}

func (h *host) redactError(err error) error {
	if err == nil || errors.Is(err, ErrRefused) {
		return err
	}
	return errors.New(h.redact(err.Error()))
}
