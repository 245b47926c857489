// Package port hands out loopback ports that stay free until their server listens, and between its restarts.
//
// Asking the kernel for port 0 and closing the listener is a race: any outgoing connection may take
// the port next. These ports lie below the ephemeral range, and a lock file keeps other test runs off them.
package port

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"ballast.sh/ballast/test/internal/lockfile"
)

const first, count = 21000, 8000

// held maps each reserved port to its lock file, which stays open until this process ends.
var held sync.Map

// Reserve returns the address of a free port, as 127.0.0.1:PORT.
func Reserve() (string, error) {
	dir := filepath.Join(os.TempDir(), "ballast-ports-"+strconv.Itoa(os.Getuid()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	var err error
	for range 200 {
		number := strconv.Itoa(first + rand.IntN(count))
		address := net.JoinHostPort("127.0.0.1", number)
		if err = claim(address, filepath.Join(dir, number)); err == nil {
			return address, nil
		}
	}
	return "", fmt.Errorf("find a free port: %w", err)
}

// Reserved reports whether this process got the address from Reserve.
func Reserved(address string) bool {
	_, ok := held.Load(address)
	return ok
}

// Listening returns an error unless a server takes connections at the address.
func Listening(address string) error {
	connection, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	return connection.Close()
}

func claim(address, path string) error {
	lock, err := lockfile.Try(path)
	if err != nil {
		return err
	}
	// A child that is forked while the probe is open would keep the port until it execs.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	probe, err := net.Listen("tcp", address)
	if err != nil {
		return errors.Join(err, lock.Close())
	}
	held.Store(address, lock)
	return probe.Close()
}
