package journal

import (
	"errors"
	"sync"

	bolt "go.etcd.io/bbolt"
)

var errJammed = damage("its meta pages cannot be read")

// transact runs do in one of bbolt's View or Update. If bbolt faults while it begins a transaction
// it keeps its locks, and every other one waits for ever. So each runs where it can be left behind.
func (f *File) transact(begin func(func(*bolt.Tx) error) error, do func(*bolt.Tx) error) error {
	select {
	case <-f.jammed:
		return errJammed
	default:
	}
	// inside is held while do runs, which must never be after its caller has gone.
	var inside sync.Mutex
	var left bool
	done := make(chan error, 1)
	go func() {
		began := false
		err := guard(func() error {
			return begin(func(tx *bolt.Tx) error {
				inside.Lock()
				defer inside.Unlock()
				if began = true; left {
					return errJammed
				}
				return do(tx)
			})
		})
		if !began && errors.Is(err, ErrDamaged) {
			f.jam.Do(func() { close(f.jammed) })
		}
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-f.jammed:
		inside.Lock()
		defer inside.Unlock()
		left = true
		return errJammed
	}
}
