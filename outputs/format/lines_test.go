package format

import (
	"bytes"
	"strings"
	"testing"
)

func TestTextInHalvesIsTheSameText(t *testing.T) {
	const short = `{"message":"a \"b\""}` + "\n" + `{"other":1}` + "\n"
	long := `{"message":"` + strings.Repeat(`x\t`, 50_000) + `"}` + "\n"
	for _, rows := range []string{strings.Repeat(short, 5000), long, long + short, short + long} {
		if !bytes.Equal(appendTextInHalves([]byte("head"), []byte(rows)), appendText([]byte("head"), []byte(rows))) {
			t.Errorf("the text of %d bytes of rows differs", len(rows))
		}
	}
}
