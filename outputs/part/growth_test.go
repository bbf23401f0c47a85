package part

import (
	"bytes"
	"errors"
	"testing"

	"kayak/internal/state"
	"kayak/internal/testkit"
)

func TestAChangeInAnyStretchOfAFollowedPartIsFound(t *testing.T) {
	const step = stretchBytes / 2
	data, g := make([]byte, 7*step), newGrowth()
	for size := step; size <= len(data); size += step {
		g.reach(prefix{int64(size), state.UpdateCRC(0, data[:size])})
	}
	g.close()
	testkit.Must(t, g.verify(t.Context(), bytes.NewReader(data)))
	for _, at := range []int{0, stretchBytes - 1, stretchBytes, 2 * stretchBytes, len(data) - 1} {
		data[at]++
		if err := g.verify(t.Context(), bytes.NewReader(data)); !errors.Is(err, ErrDisturbed) {
			t.Errorf("a change at %d gives %v", at, err)
		}
		data[at]--
	}
	if err := g.verify(t.Context(), bytes.NewReader(data[1:])); !errors.Is(err, ErrDisturbed) {
		t.Errorf("a shorter file gives %v", err)
	}
}
