package parquet

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"

	"kayak/internal/batch"
	"kayak/internal/jsonrow"
	"kayak/internal/testkit"
)

func TestBadFilesNameTheCause(t *testing.T) {
	good := write(t, randomRecords(rand.New(rand.NewPCG(1, 0)), 20), parquet.DataPageVersion(1))
	edit := func(change func(*format.RowGroup)) []byte {
		return editFooter(t, good, func(meta *format.FileMetaData) {
			change(&meta.RowGroups[0])
			meta.NumRows = meta.RowGroups[0].NumRows
		})
	}
	flipped := bytes.Clone(good)
	flipped[150] ^= 1

	for _, c := range []struct {
		want string
		data []byte
	}{
		{"not a Parquet file", nil},
		{"not a Parquet file", []byte(`{"a":1}`)},
		{"encrypted", []byte("PARE....PARE")},
		{"cut short", []byte(magic)},
		{"cut short", good[:len(good)-1]},
		{"points outside itself", []byte("PAR1\xff\xff\xff\x7fPAR1")},
		{"footer cannot be decoded", withFooter([]byte(magic), []byte("\x29\xfc\xff\xff\xff\xff\x07"))}, // a list of 2 billion
		{"footer cannot be decoded", withFooter([]byte(magic), bytes.Repeat([]byte{0x1c}, 1<<20))},      // structs in structs
		{"checksum is wrong", flipped},
		{"counts of records disagree", editFooter(t, good, func(meta *format.FileMetaData) { meta.NumRows++ })},
		{"fewer values than the row group", edit(func(g *format.RowGroup) { g.NumRows++ })},
		{"more values than the row group", edit(func(g *format.RowGroup) { g.NumRows-- })},
		{"does not match the schema", edit(func(g *format.RowGroup) { g.Columns = g.Columns[1:] })},
		{"larger than its column", edit(func(g *format.RowGroup) { g.Columns[0].MetaData.TotalUncompressedSize = 1 })},
		{"summarises others", edit(func(g *format.RowGroup) { g.Columns[0].FilePath = "part-0.parquet" })},
		{"compression LZO", edit(func(g *format.RowGroup) { g.Columns[0].MetaData.Codec = format.LZO })},
	} {
		if err := readAll(c.data, 0).err; err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

type failingDisk struct {
	*bytes.Reader
	err error
}

func (d *failingDisk) ReadAt(p []byte, offset int64) (int, error) {
	if d.err != nil {
		return 0, d.err
	}
	return d.Reader.ReadAt(p, offset)
}

func TestAFailedReadIsNotTakenForDamageOrTheEnd(t *testing.T) {
	disk := &failingDisk{Reader: bytes.NewReader(write(t, []item{{}}))}
	r, err := Open(disk, disk.Size())
	testkit.Must(t, err)
	disk.err = errors.New("input/output error")
	if _, err := r.Read(batch.New("test")); !errors.Is(err, disk.err) {
		t.Errorf("got %v", err)
	}
}

func TestSizesPastTheLimitsAreRefused(t *testing.T) {
	resize := func(f *file, n int64) (err error) {
		defer catch(&err)
		f.resize(nil, n)
		return nil
	}
	var f file
	if err := resize(&f, maxPageBytes+1); err == nil || !strings.Contains(err.Error(), "limit of 256 MiB") {
		t.Errorf("got %v for a large page", err)
	}
	f.hold(maxHeldBytes)
	if err := resize(&f, 1); err == nil || !strings.Contains(err.Error(), "limit of 2 GiB") {
		t.Errorf("got %v for many pages", err)
	}
}

// survive checks that whatever data holds, it gives sound rows or an error, in little memory.
func survive(t *testing.T, data []byte) {
	t.Helper()
	var got result
	if used := allocated(func() { got = readAll(data, 0) }); used > 64<<20 {
		t.Errorf("a file of %d bytes took %d", len(data), used)
	}
	for _, row := range got.rows {
		if _, err := jsonrow.CheckLine([]byte(row + "\n")); err != nil {
			t.Errorf("%v: %q", err, row)
		}
	}
}

// scramble overwrites a few bytes of data, at times with a huge number.
func scramble(r *rand.Rand, data []byte) []byte {
	data = bytes.Clone(data)
	for range 1 + r.IntN(2) {
		at := data[r.IntN(len(data)):]
		if at[0] = byte(r.Uint32()); r.IntN(3) == 0 {
			copy(at, "\xfe\xff\xff\xff\x07")
		}
	}
	return data
}

func FuzzRead(f *testing.F) {
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy} {
		f.Add(write(f, randomRecords(rand.New(rand.NewPCG(1, 2)), 3), parquet.Compression(codec)))
	}
	f.Fuzz(survive)
}

func TestDamageNeverPanicsOrTakesMuchMemory(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	for version := range 2 {
		good := write(t, randomRecords(r, 10), parquet.DataPageVersion(1+version))
		for range 300 {
			survive(t, scramble(r, good))
		}
	}
}
