package state

// KeysCursor is the part of a journal of idempotency keys that belongs to a
// checkpoint. The keys are numbered from 0 in the order that they arrived.
type KeysCursor struct {
	Journal string `json:"journal"` // random; it starts the names of the files
	First   int64  `json:"first"`   // keys before it have expired
	Next    int64  `json:"next"`
}
