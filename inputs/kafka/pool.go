package kafka

import (
	"math/bits"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// pools lends the client the memory of fetched records, which Record.Recycle
// gives back. Allocating it anew costs more than checking the rows does.
type pools struct {
	records  slicePool[kgo.Record]
	inflated slicePool[byte]
}

var fetchPools pools

func (p *pools) GetRecords(n int) []kgo.Record   { return p.records.get(n) }
func (p *pools) PutRecords(records []kgo.Record) { p.records.put(records) }
func (p *pools) PutDecompressBytes(data []byte)  { p.inflated.put(data) }

func (p *pools) GetDecompressBytes(compressed []byte, _ kgo.CompressionCodecType) []byte {
	const usualRatio = 4
	return p.inflated.get(usualRatio * len(compressed))
}

// slicePool keeps slices by the power of two that their capacity reaches.
type slicePool[T any] [bits.UintSize]sync.Pool

func (p *slicePool[T]) get(n int) []T {
	class := bits.Len(uint(max(n, 1) - 1))
	if s, ok := p[class].Get().(*[]T); ok {
		return (*s)[:0]
	}
	return make([]T, 0, 1<<class)
}

func (p *slicePool[T]) put(s []T) { p[bits.Len(uint(cap(s)))-1].Put(&s) }
