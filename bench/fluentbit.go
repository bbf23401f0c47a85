package main

import (
	"os"
	"strings"
	"time"
)

// Fluent Bit's configuration, a section a constant. It keeps no database and
// buffers in memory, so it syncs nothing.
const (
	fluentService = "[SERVICE]\nflush 0.1\ngrace 1\nlog_level warn\nparsers_file parsers.conf\n"
	fluentParsers = "[PARSER]\nname json\nformat json\n"

	tailLines = "[INPUT]\nname tail\npath in\nread_from_head on\nexit_on_eof on\nbuffer_chunk_size 1M\nbuffer_max_size 1M\n"
	tailJSON  = tailLines + "parser json\n"

	toFile     = "[OUTPUT]\nname file\nmatch *\npath out\nfile rows\nworkers 1\n"
	toJSONFile = toFile + "format plain\n"
	toTextFile = toFile + "format template\ntemplate {log}\n"
)

// fluent is Fluent Bit with those sections. Its clock stops at its last write,
// since it idles for a while before it exits.
func fluent(lead float64, sections ...string) peer {
	return peer{fluentBit, lead, func(t *trial) (*process, error) {
		p, err := t.startFluentBit(sections...)
		if err != nil {
			return nil, err
		}
		if err := p.wait(); err != nil {
			return nil, err
		}
		last, err := t.lastWrite()
		p.took = last.Sub(p.began)
		return p, err
	}}
}

func (t *trial) startFluentBit(sections ...string) (*process, error) {
	indent := strings.NewReplacer("\n[", "\n[", "\n", "\n  ")
	for name, content := range map[string]string{"fluent.conf": fluentService + strings.Join(sections, ""), "parsers.conf": fluentParsers} {
		if err := t.write(name, indent.Replace(strings.TrimSpace(content))+"\n"); err != nil {
			return nil, err
		}
	}
	return t.start(fluentBit, "--config", "fluent.conf")
}

func (t *trial) lastWrite() (last time.Time, err error) {
	paths, err := t.outputs()
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return last, err
		}
		if info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last, err
}
