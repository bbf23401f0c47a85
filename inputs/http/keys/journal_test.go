package keys

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"kayak/internal/state"
	"kayak/internal/testkit"
)

var epoch = time.UnixMilli(1_800_000_000_000)

func open(t rapid.TB, dir string, cursor state.KeysCursor) *Journal {
	t.Helper()
	j, err := Open(dir, cursor)
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func keyOf(j *Journal, n int) Key { return j.Key("/", fmt.Sprint(n)) }

// land commits the keys from up to to, a millisecond apart, in one checkpoint.
func land(t *testing.T, j *Journal, from, to int) (cursor state.KeysCursor) {
	t.Helper()
	claimed := make([]Key, 0, to-from)
	for n := from; n < to; n++ {
		key := keyOf(j, n)
		if claim, err := j.Claim(key, time.Time{}); claim != (Claim{}) || err != nil {
			t.Fatalf("the new key %d gives %v, %v", n, claim, err)
		}
		cursor = j.Append(Record{Key: key, Time: epoch.Add(time.Duration(n) * time.Millisecond)})
		claimed = append(claimed, key)
	}
	testkit.Must(t, j.Sync())
	for _, key := range claimed {
		j.Commit(key, cursor)
	}
	return cursor
}

func has(t rapid.TB, j *Journal, n int) bool {
	t.Helper()
	claim, err := j.Claim(keyOf(j, n), time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	if claim == (Claim{}) {
		j.Release(keyOf(j, n))
	}
	return claim.Landed != nil
}

func TestJournalHoldsExactlyTheKeysOfItsCheckpoint(t *testing.T) {
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir := filepath.Join(base, state.NewID())
		var saved, latest state.KeysCursor
		j := open(t, dir, saved)
		landed, appended := map[int]bool{}, map[int]bool{}
		for _, step := range rapid.SliceOfN(rapid.IntRange(-3, 7), 0, 20).Draw(t, "steps") {
			switch step {
			case -1, -2: // a sync, and perhaps a checkpoint
				if err := j.Sync(); err != nil {
					t.Fatal(err)
				}
				if step == -1 {
					continue
				}
				for n := range appended {
					j.Commit(keyOf(j, n), latest)
					landed[n] = true
				}
				saved = latest
				clear(appended)
			case -3: // a crash
				if len(appended) > 0 && j.IsAt(dir, saved) {
					t.Fatal("a journal that is ahead of its checkpoint passes for current")
				}
				j, latest = open(t, dir, saved), saved
				clear(appended)
			default:
				claim, err := j.Claim(keyOf(j, step), time.Time{})
				if err != nil || (claim.Landed != nil) != landed[step] || (claim.Busy != nil) != appended[step] {
					t.Fatalf("key %d gives %v, %v with %v landed and %v appended", step, claim, err, landed, appended)
				}
				if claim == (Claim{}) {
					latest, appended[step] = j.Append(Record{Key: keyOf(j, step), Time: epoch}), true
				}
			}
		}
	})
}

func TestFullJournalRefusesUntilKeysExpire(t *testing.T) {
	const limit = perSegment + 10
	dir := t.TempDir()
	j := open(t, dir, state.KeysCursor{})
	before := land(t, j, 0, limit)
	j = open(t, dir, before)
	j.limit = limit
	for n := 0; n < limit; n += 97 {
		if !has(t, j, n) {
			t.Fatalf("key %d is lost", n)
		}
	}
	last := epoch.Add((perSegment - 1) * time.Millisecond) // of the first file
	j.Expire(last.Add(-time.Millisecond))
	if _, err := j.Claim(keyOf(j, limit), time.Time{}); !errors.Is(err, ErrFull) || !has(t, j, 0) {
		t.Fatalf("a full journal gives %v, or forgets", err)
	}

	j.Expire(last)
	after := land(t, j, limit, limit+1)
	if _, err := os.Stat(j.files.path(0)); err != nil {
		t.Errorf("a file went while the saved checkpoint needed it: %v", err)
	}
	testkit.Must(t, j.Sync())
	if _, err := os.Stat(j.files.path(0)); err == nil {
		t.Error("an expired file stays")
	}
	if j = open(t, dir, after); has(t, j, perSegment-1) || !has(t, j, perSegment) || !has(t, j, limit) {
		t.Error("the wrong keys expired")
	}
}

func TestDamageNamesTheFileAndARemedyThatWorks(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"cut short": func(s string) string { return s[:len(s)-1] },
		"zeroed":    func(s string) string { return strings.Repeat("\x00", len(s)) },
		"swapped":   func(s string) string { return s[recordSize:] + s[:recordSize] },
		"missing":   nil,
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "keys")
			j := open(t, dir, state.KeysCursor{})
			cursor, path, waiver := land(t, j, 0, 2), j.files.path(0), j.files.waiver()
			if damage == nil {
				testkit.Must(t, os.RemoveAll(dir))
			} else {
				testkit.WriteFile(t, path, damage(testkit.ReadFile(t, path)))
			}
			_, err := Open(dir, cursor)
			if !errors.Is(err, state.ErrNeedsRepair) || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), waiver) {
				t.Fatalf("got the error %v", err)
			}

			testkit.WriteFile(t, waiver, "")
			cursor = land(t, open(t, dir, cursor), 1, 3)
			if j = open(t, dir, cursor); has(t, j, 0) || !has(t, j, 2) {
				t.Error("the journal did not start afresh, once")
			}
		})
	}
}

func TestStoredFormatStaysReadable(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFile(t, filepath.Join(dir, "0123456789abcdef0123-000000"),
		"\xa0\x8a\x03\x23\x2a\x03\x81\x93\x13\x17\x95\x22\x66\x16\x50\x38"+
			"\x01\x02\x03\x04\x05\x06\x07\x08\x00\x50\x5c\x18\xa3\x01\x00\x00\x84\x8b\xe9\x10")
	j := open(t, dir, state.KeysCursor{Journal: "0123456789abcdef0123", Next: 1})
	want := Record{Key: j.Key("/hook", "k"), Sum: [8]byte{1, 2, 3, 4, 5, 6, 7, 8}, Time: epoch}
	if claim, err := j.Claim(want.Key, time.Time{}); err != nil || claim.Landed == nil || *claim.Landed != want {
		t.Errorf("got %+v, %v, want %+v", claim.Landed, err, want)
	}
}
