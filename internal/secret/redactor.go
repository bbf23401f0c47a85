package secret

import (
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
)

const (
	// A shorter secret is left alone: hiding each "a" or "1" would garble a
	// message, and the gaps would spell the secret anyway.
	minHidden = 3
	// A shorter secret is hidden only as a whole word, as it turns up inside
	// other words by chance.
	minHiddenInWords = 8
)

// Redactor hides known secrets in free text. The zero value knows none. Redact
// may be called concurrently once the last Add has returned.
type Redactor struct {
	spellings map[string]struct{}
}

// Add makes a secret known: whole and line by line, as it is and as Go, JSON
// and URLs escape it.
func (r *Redactor) Add(text string) {
	if r.spellings == nil {
		r.spellings = map[string]struct{}{}
	}
	r.add(text)
	if strings.Contains(text, "\n") {
		for line := range strings.Lines(text) {
			r.add(line)
		}
	}
}

func (r *Redactor) add(text string) {
	if text = strings.TrimSpace(text); len(text) < minHidden {
		return
	}
	inGo := strconv.Quote(text)
	inJSON, _ := json.Marshal(text) // a string always marshals
	for _, spelling := range []string{
		text, inGo[1 : len(inGo)-1], string(inJSON[1 : len(inJSON)-1]), url.QueryEscape(text), url.PathEscape(text),
	} {
		r.spellings[spelling] = struct{}{}
	}
}

// Redact returns text with Hidden in place of each run of secrets, which may
// overlap. Redacting twice changes nothing more.
func (r *Redactor) Redact(text string) string {
	pieces := strings.Split(text, Hidden)
	for i, piece := range pieces {
		if hidden := r.find(piece); hidden != nil {
			pieces[i] = Cover(piece, hidden, Hidden)
		}
	}
	return strings.Join(pieces, Hidden)
}

// find marks the bytes of text that belong to a secret, or returns nil.
func (r *Redactor) find(text string) (hidden []bool) {
	for spelling := range r.spellings {
		for start, marked := 0, 0; ; start++ {
			next := strings.Index(text[start:], spelling)
			if next < 0 {
				break
			}
			start += next
			end := start + len(spelling)
			if len(spelling) < minHiddenInWords && (inWord(text, start) || inWord(text, end)) {
				continue
			}
			if hidden == nil {
				hidden = make([]bool, len(text))
			}
			for marked = max(marked, start); marked < end; marked++ {
				hidden[marked] = true
			}
		}
	}
	return hidden
}

// inWord reports whether a word goes on across the offset i.
func inWord(text string, i int) bool {
	isWord := func(c byte) bool {
		return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	}
	afterEscape := i > 1 && text[i-2] == '\\'
	return i > 0 && i < len(text) && isWord(text[i-1]) && isWord(text[i]) && !afterEscape
}

// Cover returns text with one cover in place of each run of hidden bytes.
func Cover(text string, hidden []bool, cover string) string {
	var out strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			out.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			out.WriteString(cover)
		}
	}
	return out.String()
}
