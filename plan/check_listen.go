package plan

import (
	"errors"
	"fmt"
	"net"
	"slices"

	"golang.org/x/sys/unix"

	"kayak/internal/state"
	"kayak/schema"
)

// portChecks judges the addresses of http inputs.
type portChecks struct {
	*planner
	addresses memo[verdict]
}

func (c *portChecks) check(in *schema.HTTPInput) verdict {
	switch {
	case c.Once:
		return failed("Input never ends", errors.New("an http input has no end for --once to wait for: run apply without --once"))
	case c.Offline:
		return offline
	}
	return c.addresses.get(in.Listen, func() verdict {
		const summary = "Cannot listen"
		switch err := tryBind(in.Listen); {
		case err == nil:
			return passed(in.Listen + " is free")
		case errors.Is(err, unix.EADDRINUSE) && c.ours(in.Listen):
			return passed(in.Listen + " is held by the running kayak")
		case errors.Is(err, unix.EADDRINUSE):
			return failed(summary, fmt.Errorf("%s is in use by another program: stop that, or choose another port", in.Listen))
		case errors.Is(err, unix.EACCES):
			return failed(summary, fmt.Errorf("this user may not listen on %s: choose a port above 1023, or grant the right to bind it", in.Listen))
		default:
			return failed(summary, fmt.Errorf("%s: %w: choose an address of this machine", in.Listen, err))
		}
	})
}

// ours reports whether the apply that uses this state directory listens on the
// port of an address.
func (c *portChecks) ours(listen string) bool {
	live := c.baseline
	if c.Running == nil {
		// An apply that is only starting holds the lock, and no port.
		if _, running := c.State.Holder(); !running || c.Applying {
			return false
		}
		if live, _ = c.lastApplied(); live == nil {
			return false
		}
	}
	port := portHash(c.key, listen)
	return slices.ContainsFunc(live.Blocks, func(pl block) bool {
		return slices.ContainsFunc(pl.Blocks, func(in block) bool { return in.Port == port })
	})
}

// portHash stands for the port of an address, which may be a secret.
func portHash(key state.Key, address string) string {
	_, port, _ := net.SplitHostPort(address)
	return key.Hash(port)
}

// tryBind binds an address without listening on it. That takes no connection
// from a sender, and on Linux keeps nobody else from listening meanwhile.
func tryBind(address string) error {
	addr, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return errors.New("its host is not known") // err would quote part of a secret
	}
	ip6 := &unix.SockaddrInet6{Port: addr.Port}
	switch ip4 := addr.IP.To4(); {
	case addr.IP == nil || addr.IP.IsUnspecified():
		// A listener takes both families, where there are both.
		if err := bind(unix.AF_INET6, ip6); errors.Is(err, unix.EADDRINUSE) {
			return err
		}
		return bind(unix.AF_INET, &unix.SockaddrInet4{Port: addr.Port})
	case ip4 != nil:
		return bind(unix.AF_INET, &unix.SockaddrInet4{Port: addr.Port, Addr: [4]byte(ip4)})
	}
	ip6.Addr = [16]byte(addr.IP)
	if zone, err := net.InterfaceByName(addr.Zone); err == nil {
		ip6.ZoneId = uint32(zone.Index)
	}
	return bind(unix.AF_INET6, ip6)
}

func bind(family int, to unix.Sockaddr) error {
	fd, err := unix.Socket(family, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	// A listener sets this too, to get past connections that are closing.
	if err := unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return unix.Bind(fd, to)
}
