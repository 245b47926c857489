// Package lockfile keeps test runs on one machine apart. A lock lasts until its file is closed, or its process ends.
package lockfile

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// Wait locks a file, which it creates if it must, once nobody else holds it.
func Wait(path string) (*os.File, error) { return lock(path, os.O_CREATE, 0) }

// Try is Wait, but fails if somebody holds the file.
func Try(path string) (*os.File, error) { return lock(path, os.O_CREATE, syscall.LOCK_NB) }

// TryExisting is Try, but creates nothing.
func TryExisting(path string) (*os.File, error) { return lock(path, 0, syscall.LOCK_NB) }

func lock(path string, openFlags, lockFlags int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|openFlags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|lockFlags); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), file.Close())
	}
	return file, nil
}
