package state

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"

	"kayak/internal/disk"
)

const (
	appliedFile = "applied.json"
	keyFile     = "key"
)

// Applied is a set of evaluated declarations, in a form that holds no secret
// and that any later version can compare its own with.
type Applied struct {
	Version int     `json:"version"`
	Blocks  []Block `json:"blocks"` // the connections, then the pipelines
	// WorkDir is where their relative paths start, if they have any.
	WorkDir string `json:"work_dir,omitempty"`
	// Defaults holds each distinct set of settings that blocks leave out.
	Defaults [][]Setting `json:"defaults,omitempty"`
}

// Block is a connection, a pipeline, an input, a step or an output.
type Block struct {
	Type     string    `json:"type"`
	Kind     string    `json:"kind,omitempty"`
	Name     string    `json:"name"`
	Settings []Setting `json:"settings,omitempty"`
	// Defaults is the number of its set in Applied.Defaults, from 1.
	Defaults int     `json:"defaults,omitempty"`
	Blocks   []Block `json:"blocks,omitempty"`

	// Glob is the absolute path of a file input.
	Glob string `json:"glob,omitempty"`
	// Port is a hash of an http input's port, and Route its URL path.
	Port  string `json:"port,omitempty"`
	Route string `json:"route,omitempty"`

	// Connection is the address of an output's connection.
	Connection string `json:"connection,omitempty"`
	// Place is where an output's rows land: a path, or a hash of one in a bucket.
	Place string `json:"place,omitempty"`
	// Access is a hash of an output's place in a bucket and the key to it.
	Access string `json:"access,omitempty"`
}

// Setting is an attribute of a block.
type Setting struct {
	Name string `json:"name"`
	// Value is HCL or, if it is sensitive, a hash. It is empty if not known.
	Value     string `json:"value,omitempty"`
	Sensitive bool   `json:"sensitive,omitempty"`
	// Origins are hashes, with spaces between, of the environment variables and
	// files that a sensitive value is read from.
	Origins string `json:"origins,omitempty"`
}

// Applied returns the declarations last applied, or nil if there are none.
func (d Dir) Applied() (*Applied, error) {
	path := d.path(appliedFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, disk.IgnoreMissing(err)
	}
	a := new(Applied)
	// A newer format may not fit, but its version is decoded all the same.
	err = json.Unmarshal(data, a)
	switch {
	case a.Version > Version:
		return nil, newerError(path, a.Version, Version)
	case err != nil || a.Version < 1:
		return nil, fmt.Errorf("state %w: %s is damaged: remove it, which loses no cursor, "+
			"though the next plan then shows every declaration as added", ErrNeedsRepair, path)
	}
	return a, nil
}

// SaveApplied makes a the durable record of the declarations last applied.
func (d Dir) SaveApplied(a Applied) error {
	a.Version = Version
	data, err := json.Marshal(a)
	if err != nil {
		return err
	}
	if err := disk.Replace(d.path(appliedFile), append(data, '\n')); err != nil {
		return fmt.Errorf("record the applied declarations: %w", err)
	}
	return nil
}

// Key keys the hashes of secrets, so that applied.json alone is no help in
// guessing one.
type Key [32]byte

// Hash returns a keyed hash of a list of strings.
func (k Key) Hash(parts ...string) string {
	mac := hmac.New(sha256.New, k[:])
	for _, p := range parts {
		fmt.Fprintf(mac, "%d:%s", len(p), p)
	}
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// Key returns the directory's key. If it has none, or a damaged one, the key
// is a new one that is not stored, and no earlier hash will match.
func (d Dir) Key() (key Key, stored bool, err error) {
	data, err := os.ReadFile(d.path(keyFile))
	if len(data) == len(key) {
		return Key(data), true, nil
	}
	rand.Read(key[:])
	return key, false, disk.IgnoreMissing(err)
}

// CreateKey returns the directory's key, storing one first if it has none.
func (d Dir) CreateKey() (Key, error) {
	key, stored, err := d.Key()
	if stored || err != nil {
		return key, err
	}
	if err := disk.MkdirAll(disk.Host{}, string(d), 0o700); err != nil {
		return key, err
	}
	return key, disk.Replace(d.path(keyFile), key[:])
}
