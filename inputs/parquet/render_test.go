package parquet

import (
	"encoding/binary"
	"math/big"
	"slices"
	"testing"

	"github.com/pierrec/lz4/v4"
	"pgregory.net/rapid"

	"kayak/internal/testkit"
)

func TestTypesThatDuckDBDoesNotWrite(t *testing.T) {
	int96 := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, 3_600_000_000_001), 2454833)
	for _, c := range []struct {
		render      renderer
		value, want string
	}{
		{renderInt96, string(int96), `"2009-01-01T01:00:00.000000001Z"`},
		{renderFloat16, "\x00\xbe", `-1.5`},
		{renderFloat16, "\xff\x7b", `65504`},
		{renderFloat16, "\x01\x00", `5.9604645e-08`},
		{renderFloat16, "\x00\xfc", `"-Infinity"`},
		{renderFloat16, "\x01\x7e", `"NaN"`},
	} {
		if got, err := c.render(nil, []byte(c.value)); err != nil || string(got) != c.want {
			t.Errorf("%x gives %s, %v; want %s", c.value, got, err, c.want)
		}
	}
}

func TestDecimalsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scale := rapid.IntRange(0, 50).Draw(t, "scale")
		sign := slices.Repeat([]byte{rapid.SampledFrom([]byte{0, 255}).Draw(t, "sign")}, rapid.IntRange(0, 16).Draw(t, "padding"))
		value := slices.Concat(sign, rapid.SliceOfN(rapid.Byte(), 1, 20).Draw(t, "value"))
		n := big.NewInt(int64(int8(value[0])))
		for _, b := range value[1:] {
			n.Add(n.Lsh(n, 8), big.NewInt(int64(b)))
		}
		want := new(big.Rat).SetFrac(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
		if got, err := decimalRenderer(scale, false)(nil, value); err != nil || string(got) != want {
			t.Fatalf("got %s, %v; want %s", got, err, want)
		}
	})
}

func TestLZ4InHadoopBlocks(t *testing.T) {
	var page []byte
	for _, text := range []string{"first block, ", "second block"} {
		block := make([]byte, lz4.CompressBlockBound(len(text)))
		n, err := lz4.CompressBlock([]byte(text), block, nil)
		testkit.Must(t, err)
		page = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(page, uint32(len(text))), uint32(n))
		page = append(page, block[:n]...)
	}
	const want = "first block, second block"
	if got := make([]byte, len(want)); !inflateHadoopLZ4(got, page) || string(got) != want {
		t.Errorf("got %q", got)
	}
}
