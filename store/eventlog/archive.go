package eventlog

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"ballast.sh/ballast/store"

	"ballast.sh/ballast/store/eventlog/internal/journal"
	"ballast.sh/ballast/store/eventlog/internal/probe"
)

var (
	// ErrDamaged means that a log file does not hold what was written to it.
	ErrDamaged = journal.ErrDamaged
	// ErrLocked means that an operator has the log file open.
	ErrLocked = journal.ErrLocked
)

// Archive reads a log file that no operator has open, such as a backup. It never changes the file.
type Archive struct {
	file *journal.File
}

// OpenArchive opens a log file, after the same check that an operator makes.
func OpenArchive(ctx context.Context, path string) (*Archive, error) {
	return openArchive(ctx, path, wholeCheckBytes)
}

func openArchive(ctx context.Context, path string, wholeBytes int64) (*Archive, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	if err := probe.Check(ctx, path, wholeBytes); err != nil {
		return nil, err
	}
	file, err := journal.OpenReadOnly(path)
	if err != nil {
		return nil, err
	}
	return &Archive{file}, nil
}

// Close closes the file.
func (a *Archive) Close() error { return a.file.Close() }

// Query returns the first page of an answer. It never waits.
func (a *Archive) Query(ctx context.Context, query store.Query) (page store.Page, err error) {
	err = a.file.ViewAll(ctx, func(v journal.View) (err error) {
		page, err = searchFile(ctx, v, query)
		page.Ends = v.Time
		return err
	})
	return page, err
}

// At returns the state as it was at a time. After the file's last event, that is unknown.
func (a *Archive) At(ctx context.Context, t time.Time) (moment store.Moment, err error) {
	err = a.file.ViewAll(ctx, func(v journal.View) (err error) {
		if t.After(v.Time) {
			moment.Unknown = "the file ends at " + v.Time.Format(time.RFC3339Nano)
			return nil
		}
		moment, err = momentAt(v, t)
		return err
	})
	return moment, err
}

// Verify checks every page, checksum and index key of a log file, and parses every event and snapshot.
func Verify(ctx context.Context, path string) (summary store.Summary, err error) {
	archive, err := openArchive(ctx, path, math.MaxInt64)
	if err != nil {
		return store.Summary{}, err
	}
	defer func() { _ = archive.Close() }()
	err = archive.file.View(func(v journal.View) (err error) {
		summary, err = summarise(ctx, v)
		return err
	})
	return summary, err
}

func summarise(ctx context.Context, v journal.View) (store.Summary, error) {
	summary := store.Summary{LogID: v.ID, Events: v.Count, Newest: v.Time, Bytes: v.Length()}
	for entry := range v.Entries(journal.Range{To: v.Last}) {
		if summary.Oldest.IsZero() {
			summary.Oldest = entry.Time
		}
		if store.Type(entry.Type) == store.Gap {
			summary.Gaps++
		}
	}
	seq := v.Base
	for {
		next, found := v.SnapshotAfter(seq)
		if !found {
			next = v.Last
		}
		state, err := replay(v, v.SnapshotAt(seq), next)
		if err != nil {
			return store.Summary{}, err
		}
		if err := ctx.Err(); err != nil {
			return store.Summary{}, fmt.Errorf("verifying the log: %w", err)
		}
		if !found {
			summary.Addons = len(state.Addons)
			return summary, nil
		}
		seq = next
	}
}

// Backup saves a copy of a running operator's log at path, which it replaces only once the copy has passed Verify.
// An operator that is started on the copy logs a Gap from its last event on.
func Backup(ctx context.Context, client store.Client, path string) (store.Summary, error) {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return store.Summary{}, fmt.Errorf("saving %s: %w", path, err)
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	if err := errors.Join(client.Download(ctx, draft), draft.Close()); err != nil {
		return store.Summary{}, err
	}
	summary, err := Verify(ctx, draft.Name())
	if err != nil {
		return store.Summary{}, fmt.Errorf("checking the copy: %w", err)
	}
	file, err := journal.Open(draft.Name(), 0)
	if err != nil {
		return store.Summary{}, err
	}
	// That commit also syncs the copy.
	if err := errors.Join(file.MarkIncomplete(), file.Close()); err != nil {
		return store.Summary{}, fmt.Errorf("saving %s: %w", path, err)
	}
	return summary, os.Rename(draft.Name(), path)
}
