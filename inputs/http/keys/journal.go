// Package keys remembers the idempotency keys of the requests that a pipeline
// has taken, so that a key is on disk exactly when its rows are.
//
// The keys go to an append-only journal, split into segments of one file each.
// A checkpoint holds only the journal's extent, and memory only an index.
package keys

import (
	"crypto/sha256"
	"errors"
	"sync"
	"time"

	"kayak/internal/state"
)

// Limit is the most keys that a journal holds at once.
const Limit = 10_000_000

// ErrFull means that a new key can be taken only once old ones have expired.
var ErrFull = errors.New("the journal of idempotency keys is full")

// Journal is safe for concurrent use.
type Journal struct {
	files files
	limit int64

	mu        sync.Mutex
	cursor    state.KeysCursor // as Append last returned it
	segments  []*segment       // oldest first, less the expired
	claims    map[Key]chan struct{}
	unwritten []byte // the records from written on
	written   int64
	needed    int64 // no checkpoint needs the records before it
	failed    bool

	syncing sync.Mutex
	removed int64 // the files before this record are gone
}

// Key hashes an idempotency key that was sent to path. The journal's random
// name salts it, so that no sender can choose keys that crowd the index.
func (j *Journal) Key(path, key string) Key {
	text := make([]byte, 0, 256)
	text = append(append(text, j.files.journal...), path...)
	text = append(append(text, 0), key...)
	sum := sha256.Sum256(text)
	return Key(sum[:])
}

// Claim is the answer to a request for a key. If it is zero, the key is the
// caller's, who goes on either to Append and Commit, or to Release.
type Claim struct {
	// Landed is the record of the request that had the key, if that is in a checkpoint.
	Landed *Record
	// Busy, if another request holds the key, is closed when it lets go.
	Busy <-chan struct{}
}

// Claim asks for a key, heeding the records that are later than since.
func (j *Journal) Claim(key Key, since time.Time) (Claim, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if busy, ok := j.claims[key]; ok {
		return Claim{Busy: busy}, nil
	}
	if landed, err := j.find(key, since); landed != nil || err != nil {
		j.failed = j.failed || err != nil
		return Claim{Landed: landed}, err
	}
	if j.cursor.Next-j.first()+int64(len(j.claims)) >= j.limit {
		return Claim{}, ErrFull
	}
	j.claims[key] = make(chan struct{})
	return Claim{}, nil
}

// find returns the latest record of a key that nobody has claimed. It can pass
// over unwritten records, since their keys are still claimed.
func (j *Journal) find(key Key, since time.Time) (latest *Record, _ error) {
	for _, s := range j.segments {
		for number := range s.candidates(&key) {
			if number >= j.written {
				continue
			}
			r, err := j.files.read(number)
			if err != nil {
				return nil, err
			}
			if r.Key == key && r.Time.After(since) {
				latest, since = &r, r.Time
			}
		}
	}
	return latest, nil
}

// Append adds the record of a claimed key, and returns the cursor past it.
func (j *Journal) Append(r Record) state.KeysCursor {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.index(r)
	j.unwritten = appendRecord(j.unwritten, j.cursor.Next-1, r)
	j.cursor.First = j.first()
	return j.cursor
}

func (j *Journal) index(r Record) {
	if j.cursor.Next%perSegment == 0 {
		j.segments = append(j.segments, newSegment(j.cursor.Next))
	}
	j.segments[len(j.segments)-1].add(j.cursor.Next, r)
	j.cursor.Next++
}

// Commit ends the claim on a key once the cursor that Append gave for it is in
// a checkpoint. A key whose fate is unknown must stay claimed.
func (j *Journal) Commit(key Key, cursor state.KeysCursor) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.needed = max(j.needed, cursor.First)
	j.release(key)
}

// Release ends the claim on a key that was never appended.
func (j *Journal) Release(key Key) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.release(key)
}

func (j *Journal) release(key Key) {
	close(j.claims[key])
	delete(j.claims, key)
}

// Expire forgets the oldest full segments that have no record later than since.
func (j *Journal) Expire(since time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for len(j.segments) > 0 && j.first()+perSegment <= j.written && !j.segments[0].newest.After(since) {
		j.segments[0] = nil
		j.segments = j.segments[1:]
	}
}

func (j *Journal) first() int64 {
	if len(j.segments) == 0 {
		return j.cursor.Next
	}
	return j.segments[0].first
}

// Sync makes all that has been appended durable, and deletes the files that no
// checkpoint needs.
func (j *Journal) Sync() error {
	j.syncing.Lock()
	defer j.syncing.Unlock()
	j.mu.Lock()
	records, from, needed := j.unwritten, j.written, j.needed
	j.mu.Unlock()

	err := j.files.write(from, records)
	for ; err == nil && j.removed < needed; j.removed += perSegment {
		err = j.files.remove(j.removed)
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	if err != nil {
		j.failed = true
		return err
	}
	j.unwritten = append(j.unwritten[:0], j.unwritten[len(records):]...)
	j.written += int64(len(records) / recordSize)
	return nil
}

// IsAt reports whether j is as Open would return it for these arguments, so
// that it can serve on without being read again.
func (j *Journal) IsAt(dir string, cursor state.KeysCursor) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.files.dir == dir && j.cursor == cursor && len(j.claims) == 0 && !j.failed
}
