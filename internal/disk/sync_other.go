//go:build !linux

package disk

import "os"

// SyncData makes f's bytes and length durable.
func SyncData(f *os.File) error { return f.Sync() }

// startSync does nothing on this system.
func startSync(*os.File) {}
