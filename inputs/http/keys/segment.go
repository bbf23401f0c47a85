package keys

import (
	"encoding/binary"
	"iter"
	"time"

	"kayak/internal/state"
)

const (
	// perSegment is how many records one file holds.
	perSegment = 1 << 16
	slots      = 2 * perSegment

	// A record is the key, the sum, the time in Unix milliseconds and a CRC.
	// Numbers are little-endian.
	recordSize = 16 + 8 + 8 + 4
	crcOffset  = recordSize - 4
)

// Key is the hash of an idempotency key and its scope.
type Key [16]byte

// Record is what is remembered of a request.
type Record struct {
	Key  Key
	Sum  [8]byte // of its rows
	Time time.Time
}

// appendRecord encodes r. Its number seeds the CRC, so that a record in the
// wrong place is damage too.
func appendRecord(dst []byte, number int64, r Record) []byte {
	start := len(dst)
	dst = append(append(dst, r.Key[:]...), r.Sum[:]...)
	dst = binary.LittleEndian.AppendUint64(dst, uint64(r.Time.UnixMilli()))
	return binary.LittleEndian.AppendUint32(dst, state.UpdateCRC(uint32(number), dst[start:]))
}

// decodeRecord returns the record that data starts with, and whether it is sound.
func decodeRecord(data []byte, number int64) (Record, bool) {
	return Record{
		Key:  Key(data),
		Sum:  [8]byte(data[16:]),
		Time: time.UnixMilli(int64(binary.LittleEndian.Uint64(data[24:]))),
	}, binary.LittleEndian.Uint32(data[crcOffset:]) == state.UpdateCRC(uint32(number), data[:crcOffset])
}

// segment indexes one file of records in eight bytes a key, where a map of the
// records would take ten times that.
type segment struct {
	first  int64 // the number of its first record
	newest time.Time
	// table is open-addressed. A slot holds a tag from the key in its upper
	// half and the record's place in the file in its lower half, or else 0.
	table *[slots]uint32
}

func newSegment(first int64) *segment {
	return &segment{first: first, table: new([slots]uint32)}
}

func (k *Key) probe() (slot, tag uint32) {
	return binary.LittleEndian.Uint32(k[:]) % slots, max(1, uint32(binary.LittleEndian.Uint16(k[4:])))
}

func (s *segment) add(number int64, r Record) {
	slot, tag := r.Key.probe()
	for s.table[slot] != 0 {
		slot = (slot + 1) % slots
	}
	s.table[slot] = tag<<16 | uint32(number-s.first)
	if r.Time.After(s.newest) {
		s.newest = r.Time
	}
}

// candidates yields the numbers of all records with this key, and rarely another's.
func (s *segment) candidates(key *Key) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for slot, tag := key.probe(); s.table[slot] != 0; slot = (slot + 1) % slots {
			if v := s.table[slot]; v>>16 == tag && !yield(s.first+int64(v%perSegment)) {
				return
			}
		}
	}
}
