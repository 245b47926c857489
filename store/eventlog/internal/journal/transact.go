package journal

import (
	"errors"
	"sync"

	bolt "go.etcd.io/bbolt"
)

var errDeadlocked = damage("its meta pages cannot be read")

// transact runs do in bbolt's View or Update. If bbolt faults while it begins a transaction it keeps its locks, and every other
// transaction blocks for ever. So each runs in a goroutine that the caller can abandon.
func (f *File) transact(begin func(func(*bolt.Tx) error) error, do func(*bolt.Tx) error) error {
	select {
	case <-f.deadlocked:
		return errDeadlocked
	default:
	}
	// inside is held while do runs. With left, it keeps do from running after the caller has returned.
	var inside sync.Mutex
	var left bool
	done := make(chan error, 1)
	go func() {
		began := false
		err := recoverDamage(func() error {
			return begin(func(tx *bolt.Tx) error {
				inside.Lock()
				defer inside.Unlock()
				began = true
				if left {
					return errDeadlocked
				}
				return do(tx)
			})
		})
		if !began && errors.Is(err, ErrDamaged) {
			f.deadlockOnce.Do(func() { close(f.deadlocked) })
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-f.deadlocked:
		inside.Lock()
		defer inside.Unlock()
		left = true
		return errDeadlocked
	}
}
