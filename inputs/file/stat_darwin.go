package file

import "golang.org/x/sys/unix"

func statPath(path string) (status, error) {
	var raw unix.Stat_t
	err := unix.Stat(path, &raw)
	st := fromStat(&raw)
	st.born = max(0, raw.Btim.Nano())
	return st, err
}
