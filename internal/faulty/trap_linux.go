package faulty

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Call is a system call that changes the disk. It waits while it is judged.
type Call struct {
	Name string
	// Grows says that a full disk could refuse it.
	Grows bool
	// Synced is a path of what the call syncs, if it does.
	Synced string
}

// trapped holds the calls by number.
var trapped = map[uint32]struct {
	name          string
	grows, byFile bool // its first argument is an open file
}{
	unix.SYS_OPENAT:    {"create", true, false},
	unix.SYS_WRITE:     {"write", true, true},
	unix.SYS_PWRITE64:  {"write", true, true},
	unix.SYS_FTRUNCATE: {"truncate", false, true},
	unix.SYS_FSYNC:     {"sync", true, true},
	unix.SYS_FDATASYNC: {"sync", true, true},
	unix.SYS_RENAMEAT:  {"rename", false, false},
	unix.SYS_RENAMEAT2: {"rename", false, false},
	unix.SYS_LINKAT:    {"link", true, false},
	unix.SYS_UNLINKAT:  {"remove", false, false},
	unix.SYS_MKDIRAT:   {"mkdir", true, false},
}

// The structures of seccomp_unotify(2).
type (
	notice struct {
		id            uint64
		thread, flags uint32
		number, arch  uint32
		pointer       uint64
		args          [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
)

// Start starts cmd, and has judge decide each of its calls under root, one at a
// time: an error number fails the call, and 0 lets it happen. A sync is not
// carried out, since only a Disk need know of it. It takes Linux 5.19.
func Start(cmd *exec.Cmd, root string, judge func(Call) syscall.Errno) error {
	started := make(chan error)
	go func() {
		// A filter is its thread's and that thread's children's. The thread is never
		// unlocked, so it ends with this goroutine.
		runtime.LockOSThread()
		listener, err := installFilter()
		if err != nil {
			started <- fmt.Errorf("trap system calls: %w", err)
			return
		}
		own := uint32(unix.Gettid())
		go serve(listener, func(n *notice) (syscall.Errno, bool) {
			if call, ok := describe(n, root); ok && n.thread != own {
				return judge(call), call.Synced != ""
			}
			return 0, false
		})
		started <- cmd.Start()
	}()
	return <-started
}

func installFilter() (listener int, _ error) {
	const load, equals, hasBits, give = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ, unix.BPF_JMP | unix.BPF_JSET, unix.BPF_RET
	const numberAt, thirdArgAt = 0, 32
	allow, notify := unix.SockFilter{Code: give, K: unix.SECCOMP_RET_ALLOW}, unix.SockFilter{Code: give, K: unix.SECCOMP_RET_USER_NOTIF}
	filter := []unix.SockFilter{
		{Code: load, K: numberAt},
		{Code: equals, K: unix.SYS_OPENAT, Jf: 4},
		{Code: load, K: thirdArgAt}, {Code: hasBits, K: unix.O_CREAT, Jf: 1}, notify, allow,
	}
	for number := range trapped {
		filter = append(filter, unix.SockFilter{Code: equals, K: number, Jf: 1}, notify)
	}
	filter = append(filter, allow)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

// serve answers notices until nothing has the filter any more.
func serve(listener int, answer func(*notice) (errno syscall.Errno, done bool)) {
	defer unix.Close(listener)
	for {
		waiting := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting, -1); err != nil {
			continue // a signal
		} else if waiting[0].Revents&unix.POLLIN == 0 && waiting[0].Revents&unix.POLLHUP != 0 {
			return
		}
		// Either request fails only if the caller was interrupted or killed meanwhile.
		var n notice
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno != 0 {
			continue
		}
		errno, done := answer(&n)
		r := response{id: n.id, errno: -int32(errno)}
		if errno == 0 && !done {
			r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&r)))
	}
}

// describe reports false for a call on a file outside root, such as a socket.
func describe(n *notice, root string) (Call, bool) {
	kind := trapped[n.number]
	call := Call{Name: kind.name, Grows: kind.grows}
	if !kind.byFile {
		return call, true
	}
	link := fmt.Sprintf("/proc/%d/fd/%d", n.thread, n.args[0])
	if kind.name == "sync" {
		call.Synced = link
	}
	path, _ := os.Readlink(link)
	call.Name += " " + strings.TrimPrefix(path, root+"/")
	return call, strings.HasPrefix(path, root)
}
