package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

var versionNumber = regexp.MustCompile(`RELEASE\.[\d-]+|\d+\.\d+\.\d+(-\d{14}-\w+)?|\(devel\)`)

// describe says what is measured, and on what.
func (b *bench) describe(ctx context.Context) string {
	var versions []string
	for _, p := range []program{kayak, duckDB, fluentBit, openTofu, minIO, wrk} {
		version := "absent"
		if path := b.find(p); path != "" {
			out, _ := exec.CommandContext(ctx, path, p.versionFlag).Output() // wrk prints it, and fails
			version = string(versionNumber.Find(out))
		}
		versions = append(versions, p.name+" "+version)
	}
	// A sync costs nothing on some file systems, so the reader needs to know.
	fileSystem, _ := exec.CommandContext(ctx, "findmnt", "--noheadings", "--output", "FSTYPE", "--target", b.dir).Output()
	return fmt.Sprintf("%s.\n%d cores (%s), %s of memory, Linux %s, %s. `-rows %d -runs %d`.",
		strings.Join(versions, ", "), runtime.NumCPU(), procField("cpuinfo", "model name"),
		humanize.IBytes(uint64(procBytes("meminfo", "MemTotal"))), procField("sys/kernel/osrelease", ""),
		strings.TrimSpace(string(fileSystem)), b.rows, b.runs)
}

var proc = os.DirFS("/proc")

// procField returns what follows a name in a file under /proc, or "".
func procField(file, name string) string {
	data, _ := fs.ReadFile(proc, file) // a process may have ended
	for line := range strings.Lines(string(data)) {
		if value, ok := strings.CutPrefix(line, name); ok {
			return strings.Trim(value, ": \t\n")
		}
	}
	return ""
}

func procBytes(file, name string) int64 {
	n, _ := strconv.ParseInt(strings.TrimSuffix(procField(file, name), " kB"), 10, 64)
	return n << 10
}

func peakMemory(pid int) int64 { return procBytes(fmt.Sprintf("%d/status", pid), "VmHWM") }

// cpuTime returns what the threads of a running process have used.
func cpuTime(pid int) (sum time.Duration) {
	threads, _ := fs.Glob(proc, fmt.Sprintf("%d/task/*/schedstat", pid))
	for _, file := range threads {
		nanoseconds, _, _ := strings.Cut(procField(file, ""), " ")
		n, _ := strconv.ParseInt(nanoseconds, 10, 64)
		sum += time.Duration(n)
	}
	return sum
}

func inotifyUse(pid int) (instances, watches int) {
	handles, _ := fs.Glob(proc, fmt.Sprintf("%d/fdinfo/*", pid))
	for _, file := range handles {
		info, _ := fs.ReadFile(proc, file)
		n := bytes.Count(info, []byte("inotify wd:"))
		instances, watches = instances+min(n, 1), watches+n
	}
	return instances, watches
}
