package http

import (
	"context"
	"errors"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// listen binds address, even if it overlaps listeners that are about to close,
// as when an edit turns 127.0.0.1:8080 into :8080. Closing those first would
// refuse connections, and could not always be undone.
//
// Sockets may overlap if all allow it when the last is bound. They do so only
// for that moment, so that no other process can share the port.
func listen(address *net.TCPAddr, leaving []*net.TCPListener) (*net.TCPListener, error) {
	if len(leaving) == 0 {
		return net.ListenTCP("tcp", address)
	}
	defer func() {
		_ = shareAll(leaving, 0) // it fails only on a closed socket, which shares nothing
	}()
	if err := shareAll(leaving, 1); err != nil {
		return nil, err
	}
	config := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error { return share(socket, 1) }}
	l, err := config.Listen(context.Background(), "tcp", address.String())
	if err != nil {
		return nil, err
	}
	listener := l.(*net.TCPListener)
	leaving = append(leaving, listener)
	return listener, nil
}

func shareAll(listeners []*net.TCPListener, on int) error {
	var errs []error
	for _, l := range listeners {
		socket, err := l.SyscallConn()
		if err == nil {
			err = share(socket, on)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func share(socket syscall.RawConn, on int) error {
	var err error
	controlErr := socket.Control(func(fd uintptr) {
		err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, on)
	})
	return errors.Join(controlErr, err)
}
