package main

import (
	"strings"
)

// Fluent Bit's configuration, a section a constant. It keeps no database and
// buffers in memory, so it syncs nothing.
const (
	fluentService = "[SERVICE]\nflush 0.1\ngrace 60\nlog_level warn\nparsers_file parsers.conf\n"
	fluentParsers = "[PARSER]\nname json\nformat json\n"

	tailLines = "[INPUT]\nname tail\npath in\nread_from_head on\nexit_on_eof on\nbuffer_chunk_size 1M\nbuffer_max_size 1M\n"
	tailJSON  = tailLines + "parser json\n"

	toFile     = "[OUTPUT]\nname file\nmatch *\npath out\nfile rows\nworkers 1\n"
	toJSONFile = toFile + "format plain\n"
	toTextFile = toFile + "format template\ntemplate {log}\n"
)

// fluent is Fluent Bit with those sections.
func fluent(lead float64, sections ...string) peer {
	return peer{fluentBit, lead, func(t *trial) (*process, error) { return t.finishFluentBit("out", sections...) }}
}

// finishFluentBit stops the clock at the last write under dir, since Fluent
// Bit idles for a while before it exits.
func (t *trial) finishFluentBit(dir string, sections ...string) (*process, error) {
	p, err := t.startFluentBit(sections...)
	if err != nil {
		return nil, err
	}
	if err := p.wait(); err != nil {
		return nil, err
	}
	p.took = 0
	for _, f := range t.files(dir) {
		p.took = max(p.took, f.ModTime().Sub(p.began))
	}
	return p, nil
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
