package main

import (
	"fmt"
	"strings"
)

// declare saves kayak's declarations, with a connection to "out".
func (t *trial) declare(blocks ...string) error {
	return t.write("conf/main.hcl", block(`connection "file" "out"`, `root = "out"`)+strings.Join(blocks, ""))
}

// kayakArgs returns the arguments of a command on those declarations.
func kayakArgs(command string, flags ...string) []string {
	return append([]string{command, "conf", "--data-dir", "out"}, flags...)
}

func block(header string, lines ...string) string {
	return fmt.Sprintf("%s {\n%s\n}\n", header, strings.Join(lines, "\n"))
}

// toDisk declares an output to a directory in "out".
func toDisk(dir string, settings ...string) string {
	return block(`output "file" "out"`, "connection = connection.file.out", fmt.Sprintf("path = %q", dir), strings.Join(settings, "\n"))
}

// toName declares an output of that kind to one file in "out".
func toName(kind string) string {
	return block(fmt.Sprintf(`output %q "out"`, kind), "connection = connection.file.out", `path = "rows"`)
}

// everyRows declares parts of n rows, or nothing for 0.
func everyRows(n int) string {
	if n == 0 {
		return ""
	}
	return block("rotate", fmt.Sprint("max_rows = ", n))
}

func fromFile(path string, settings ...string) string {
	return block(`input "file" "in"`, fmt.Sprintf("path = %q", path), strings.Join(settings, "\n"))
}

// apply starts kayak on those declarations.
func (t *trial) apply(blocks ...string) (*process, error) {
	if err := t.declare(blocks...); err != nil {
		return nil, err
	}
	return t.start(kayak, kayakArgs("apply")...)
}
