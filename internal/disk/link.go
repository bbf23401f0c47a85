package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// LinkAcross gives the file old, directly in from, a second name directly in to.
// It fails unless they are on one mount.
func LinkAcross(from *os.Root, old string, to *os.Root, name string) error {
	a, err := from.Open(".")
	if err != nil {
		return err
	}
	defer a.Close()
	b, err := to.Open(".")
	if err != nil {
		return err
	}
	defer b.Close()
	return os.NewSyscallError("link", unix.Linkat(int(a.Fd()), old, int(b.Fd()), name, 0))
}
