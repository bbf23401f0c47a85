package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
)

const (
	maxRecentLevels = 1024
	minLevelRun     = 32 // from which equal levels are worth a run of their own
)

// levels holds a page's repetition or definition levels. It packs them as they
// come, since a page can have far more nulls than its rows have bytes.
type levels struct {
	recent []uint8
	max    uint8
	packed []byte // in Parquet's hybrid of runs and bit-packing
	count  int    // in packed
}

func (l *levels) len() int { return l.count + len(l.recent) }

func (l *levels) add(level uint8, count int) error {
	if count < minLevelRun {
		for range count {
			l.recent = append(l.recent, level)
		}
		if len(l.recent) < maxRecentLevels {
			return nil
		}
		return l.pack()
	}
	err := l.pack()
	l.packed = append(binary.AppendUvarint(l.packed, uint64(count)<<1), level)
	l.count += count
	return err
}

// pack moves the recent levels to the packed ones. The library never pads, so
// what it encodes apart can be joined.
func (l *levels) pack() error {
	if len(l.recent) == 0 {
		return nil
	}
	encoding := rle.Encoding{BitWidth: bits.Len8(l.max)}
	packed, err := encoding.EncodeLevels(l.packed[len(l.packed):], l.recent)
	l.packed = append(l.packed, packed...)
	l.count, l.recent = l.len(), l.recent[:0]
	return err
}

// drain appends the levels as a page holds them, and forgets them.
func (l *levels) drain(dst []byte) ([]byte, error) {
	if l.max == 0 {
		return dst, nil
	}
	err := l.pack()
	dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(l.packed))), l.packed...)
	l.packed, l.count = l.packed[:0], 0
	return dst, err
}
