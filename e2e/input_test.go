package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"kayak/internal/testkit"
)

func TestKayakReplaysAllThatItWrites(t *testing.T) {
	t.Parallel()
	const count = 30_000 // several batches
	for name, c := range map[string]struct{ output, input []string }{
		"gzip":       {[]string{`compression = "gzip"`}, nil},
		"json, zstd": {[]string{`format = "json_array"`, `compression = "zstd"`}, []string{`format = "json"`}},
		"csv, gzip":  {[]string{`format = "csv"`, `compression = "gzip"`}, []string{`format = "csv"`, `columns = { n = "int64" }`}},
		"parquet":    {[]string{`format = "parquet"`}, []string{`format = "parquet"`}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := newProject(t, tail("a", toDisk("out", append(c.output, rotate("max_rows", count*0.7))...)))
			first.write("a.ndjson", rows(0, count))
			first.once()

			p := newProject(t, reading("file", append(c.input, fmt.Sprintf("path = %q", first.path("data/out/*")))...))
			p.once()
			p.once()
			wantRows(t, p.parts("data/out").joined(), rows(0, count))
			if name == "parquet" {
				return
			}
			p = newProject(t, reading("stdin", c.input...))
			parts := first.parts("data/out")
			for _, part := range parts.names() {
				p.pipe(bytes.NewReader(parts[part]), "--once").exits(0)
			}
			wantRows(t, p.parts("data/out").joined(), rows(0, count))
		})
	}
}

// pipe starts kayak apply with that standard input.
func (p *project) pipe(stdin io.Reader, flags ...string) *process {
	cmd := p.command(append([]string{"apply", "conf", "--data-dir", "data"}, flags...)...)
	cmd.Stdin = stdin
	return p.launch(cmd)
}

func TestAParquetFileResumesAfterKillsAndANewVersionIsReadWhole(t *testing.T) {
	t.Parallel()
	const count = 300_000
	maker := newProject(t, fromStdin(toFixed("single_file", "out", "a.parquet", `format = "parquet"`)))
	maker.pipe(strings.NewReader(rows(0, count)), "--once").exits(0)

	p := newProject(t, strings.Replace(reading("file", `format = "parquet"`, fmt.Sprintf("path = %q", maker.path("data/out/*"))),
		toDisk("out"), toDisk("out", rotate("max_rows", 20_000)), 1))
	for _, parts := range []int{3, 8} {
		k := p.apply()
		testkit.Eventually(t, "some parts", func() bool { return len(p.parts("data/out")) >= parts })
		k.kill()
	}
	p.once()
	wantRows(t, p.parts("data/out").joined(), rows(0, count))

	maker.pipe(strings.NewReader(rows(0, count+1)), "--once").exits(0)
	p.once()
	if p.parts("data/out").joined() != rows(0, count)+rows(0, count+1) {
		t.Error("the new version was not read from its start")
	}
}

func TestStdinLosesNothingAtAReload(t *testing.T) {
	t.Parallel()
	p := newProject(t, reading("stdin"))
	r, w, err := os.Pipe()
	testkit.Must(t, err)
	defer w.Close()
	k := p.pipe(r)
	r.Close()
	all := rows(0, 20)
	_, err = w.WriteString(all[:len(all)/2])
	testkit.Must(t, err)
	p.awaitRows("data/out", 5)
	p.declare(strings.Replace(reading("stdin"), toDisk("out"), toDisk("out", rotate("max_rows", 15)), 1))
	k.says("reloaded", 1)
	_, err = w.WriteString(all[len(all)/2:])
	testkit.Must(t, err)
	p.awaitRows("data/out", 20)
	k.stop()
	wantRows(t, p.parts("data/out").joined(), all)
}

func TestAHugeHoleTakesLittleMemory(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	p := newProject(t, tail("a", toDisk("out")))
	p.write("a.ndjson", "")
	testkit.Must(t, os.Truncate(p.path("a.ndjson"), 1<<30))
	p.append("a.ndjson", rows(0, 1))
	k := p.apply()
	p.awaitRows("data/out", 1)
	k.wantMemoryUnder(256)
	k.stop()
	wantRows(t, p.parts("data/out").joined(), rows(0, 1))
}
