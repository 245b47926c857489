// Package journal lays the log out in a bbolt file: entries by number, an index by addon, and
// snapshots. It handles bytes, and does not know what an event means.
package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"ballast.sh/ballast/store/eventlog/internal/record"
)

const lockTimeout = 2 * time.Second

var (
	// ErrDamaged can come from any call.
	ErrDamaged = record.ErrDamaged
	// ErrNewer comes from the first View of a file in a later format.
	ErrNewer = record.ErrNewer
	// ErrLocked means that another process has the file open.
	ErrLocked = errors.New("another process holds the log's lock")

	metaBucket      = []byte("meta")
	eventsBucket    = []byte("events")
	indexBucket     = []byte("index")
	snapshotsBucket = []byte("snapshots")
	bucketNames     = [][]byte{metaBucket, eventsBucket, indexBucket, snapshotsBucket}
)

// File is an open log file.
type File struct {
	db *bolt.DB
	// raw is the same file, for the checks that bbolt does not make.
	raw     *os.File
	opened  fs.FileInfo
	closing atomic.Bool
	// deadlocked is closed once bbolt has faulted with its locks held.
	deadlocked   chan struct{}
	deadlockOnce sync.Once
	// walked is closed once the walk of the pages has ended, and walkErr is set.
	walked  chan struct{}
	walk    sync.Once
	walkErr error
}

// Create makes an empty log. It appears whole or not at all, so an empty file always means damage.
func Create(path, id string) error {
	draft := path + ".new"
	if err := os.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	db, err := bolt.Open(draft, 0o600, &bolt.Options{Timeout: lockTimeout})
	if err == nil {
		db.AllocSize = 0
		err = errors.Join(db.Update(func(tx *bolt.Tx) error { return layOut(tx, id) }), db.Close())
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
		return err
	}
	// Not every file system can sync a folder. Where the name is lost, the next start logs a Gap.
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}

func layOut(tx *bolt.Tx, id string) error {
	for _, name := range bucketNames {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	return putHead(tx, Head{ID: id, Incomplete: true})
}

// Open opens a log for writing. Growing bbolt's memory map waits for every reader, and a backup
// reads for long, so mapBytes of address space are taken at the start.
func Open(path string, mapBytes int) (*File, error) {
	return open(path, &bolt.Options{InitialMmapSize: mapBytes})
}

// OpenReadOnly opens a log that no operator has open.
func OpenReadOnly(path string) (*File, error) {
	return open(path, &bolt.Options{ReadOnly: true, PreLoadFreelist: true})
}

func open(path string, options *bolt.Options) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	raw, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	db, err := openBolt(raw, options)
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	return &File{db: db, raw: raw, opened: info, deadlocked: make(chan struct{}), walked: make(chan struct{})}, nil
}

func openBolt(raw *os.File, options *bolt.Options) (db *bolt.DB, err error) {
	if err := checkMetaPages(raw); err != nil {
		return nil, err
	}
	options.Timeout = lockTimeout
	err = recoverDamage(func() (err error) {
		db, err = bolt.Open(raw.Name(), 0o600, options)
		return err
	})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum):
		return nil, damage("%v", err)
	}
	return db, err
}

// Close waits for readers, then unlocks the file.
func (f *File) Close() error {
	f.closing.Store(true)
	defer func() { _ = f.raw.Close() }()
	done := make(chan error, 1)
	go func() { done <- recoverDamage(f.db.Close) }()
	select {
	case err := <-done:
		return err
	case <-f.deadlocked:
		return errDeadlocked
	}
}

// Size returns the file's length, or fs.ErrNotExist if its name no longer leads to it.
func (f *File) Size() (int64, error) {
	path := f.raw.Name()
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	if !os.SameFile(info, f.opened) {
		return 0, fmt.Errorf("%s was replaced: %w", path, fs.ErrNotExist)
	}
	return info.Size(), nil
}

// recoverDamage turns a panic or a memory fault into an error. That is how bbolt reports a bad page,
// so this package reports a bad record in the same way.
func recoverDamage(do func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		err, _ = cause.(error)
		if !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNewer) {
			err = damage("%v", cause)
		}
	}()
	return do()
}

func damage(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

func unseal(key, value []byte) []byte {
	payload, err := record.Open(key, value)
	if err != nil {
		panic(err)
	}
	return payload
}
