package file

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

func statPath(path string) (status, error) {
	var x unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &x)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) { // an old kernel, or a seccomp filter
		var st unix.Stat_t
		err := unix.Stat(path, &st)
		return fromStat(&st), err
	}
	when := func(t unix.StatxTimestamp) time.Time { return time.Unix(t.Sec, int64(t.Nsec)) }
	st := status{
		node:     node{unix.Mkdev(x.Dev_major, x.Dev_minor), x.Ino},
		size:     int64(x.Size),
		modified: when(x.Mtime).UnixNano(),
		changed:  when(x.Ctime),
		regular:  x.Mode&unix.S_IFMT == unix.S_IFREG,
	}
	if x.Mask&unix.STATX_BTIME != 0 {
		st.born = when(x.Btime).UnixNano()
	}
	return st, err
}
