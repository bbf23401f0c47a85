// Package hive names partition folders so that Hive, Spark, Athena and DuckDB
// read their values back.
package hive

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Default is the value of the folder for null and for the empty string.
const Default = "__HIVE_DEFAULT_PARTITION__"

const (
	maxKeyBytes     = 1024 // of S3
	partNameBytes   = 128  // kept free in a key for a part's own name
	maxElementBytes = 199
	hashBytes       = 12
	minValueBytes   = 32 // room for Default, or for a hash and a little text
)

var validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,63}$`)

// Layout is the levels of folders under one directory.
type Layout struct {
	names        []string
	elementBytes int
}

// NewLayout returns the layout with these names, outermost first, under dir.
func NewLayout(dir string, names []string) (Layout, error) {
	l := Layout{names, min(maxElementBytes, (maxKeyBytes-partNameBytes-len(dir))/max(len(names), 1)-len("/"))}
	for i, name := range names {
		switch {
		case !validName.MatchString(name):
			return l, fmt.Errorf("%q cannot name a partition: start with a letter, go on with letters, digits and underscores, and use at most 64", name)
		case slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(name, other) }):
			return l, fmt.Errorf("two partitions are named %q, and readers ignore case: rename or remove one", name)
		case l.valueBytes(i) < minValueBytes:
			return l, fmt.Errorf("a key holds %d bytes, which leaves too few for the value of %q: use fewer partitions, or shorter names or a shorter path", maxKeyBytes, name)
		}
	}
	return l, nil
}

func (l Layout) valueBytes(level int) int { return l.elementBytes - len(l.names[level]) - len("=") }

// Append adds one level to a folder that has those before it. Whatever the
// value, which is UTF-8, the level is one path element that starts with its name.
func (l Layout) Append(folder []byte, level int, value []byte) []byte {
	if level > 0 {
		folder = append(folder, '/')
	}
	folder = append(append(folder, l.names[level]...), '=')
	if len(value) == 0 {
		return append(folder, Default...)
	}
	start, room := len(folder), l.valueBytes(level)
	if folder = appendEscaped(folder, value[:min(len(value), room+1)]); len(folder)-start <= room {
		return folder
	}
	end := start + room - len("-") - hex.EncodedLen(hashBytes)
	for !utf8.RuneStart(folder[end]) || folder[end-1] == '%' || folder[end-2] == '%' {
		end--
	}
	sum := sha256.Sum256(value)
	return hex.AppendEncode(append(folder[:end], '-'), sum[:hashBytes])
}

// special holds the bytes that Hive escapes.
var special = func() (set [256]bool) {
	for c := range set {
		set[c] = c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", byte(c)) >= 0
	}
	return set
}()

func appendEscaped(dst, value []byte) []byte {
	const digits = "0123456789ABCDEF"
	// Readers take these for null unless something in them is escaped.
	disguise := string(value) == Default || len(value) == len("null") && bytes.EqualFold(value, []byte("null"))
	for i, c := range value {
		if special[c] || disguise && i == 0 {
			dst = append(dst, '%', digits[c>>4], digits[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
