package journal

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
)

// bbolt's page: a header of number, kind and count, and in a branch that many elements, each ending in a child.
const (
	pageKindAt, pageCountAt, pageHeaderBytes = 8, 10, 16
	childAt, elementBytes                    = 8, 16
	branchPage, leafPage                     = 1, 2
)

var errClosing = errors.New("the log's file is being closed")

// Walked returns a channel that is closed once every page has been checked for cycles. The first call starts that in the background. A
// cycle makes bbolt use stack or memory until the process dies, also in its own check. Check rules one out only in the pages that
// startup reads and a commit writes.
func (f *File) Walked() <-chan struct{} {
	f.walk.Do(func() {
		go func() {
			defer close(f.walked)
			f.walkErr = f.View(f.walkPages)
		}()
	})
	return f.walked
}

// ViewAll is View for a read that may reach any page. It waits for Walked, and fails if that did.
func (f *File) ViewAll(ctx context.Context, read func(View) error) error {
	select {
	case <-f.Walked():
	case <-ctx.Done():
		return ctx.Err()
	}
	if f.walkErr != nil {
		return f.walkErr
	}
	return f.View(read)
}

// walkPages fails unless each bucket is a tree. Commits may go on: they reuse no page of an open view.
func (f *File) walkPages(v View) error {
	pageSize := int64(f.db.Info().PageSize)
	seen := make([]bool, v.Length()/pageSize)
	var pending []uint64
	for _, name := range bucketNames {
		// A small bucket lies inside its parent's page, and has no root.
		if root := bucket(v.tx, name).Root(); root != 0 {
			pending = append(pending, uint64(root))
		}
	}
	for len(pending) > 0 {
		if f.closing.Load() {
			return errClosing
		}
		id := pending[0]
		if id >= uint64(len(seen)) || seen[id] {
			return damage("page %d is reached twice, or lies past the end", id)
		}
		below, err := children(f.raw, int64(id)*pageSize)
		if err != nil {
			return damage("page %d: %v", id, err)
		}
		seen[id] = true
		pending = append(pending[1:], below...)
	}
	return nil
}

// children reads the file itself, since through bbolt's map the whole log would count as the process's memory.
func children(file io.ReaderAt, offset int64) ([]uint64, error) {
	header := make([]byte, pageHeaderBytes)
	if _, err := file.ReadAt(header, offset); err != nil {
		return nil, err
	}
	kind, count := binary.NativeEndian.Uint16(header[pageKindAt:]), binary.NativeEndian.Uint16(header[pageCountAt:])
	if kind == leafPage {
		return nil, nil
	}
	if kind != branchPage || count == 0 {
		return nil, errors.New("it is neither a leaf nor a branch")
	}
	elements := make([]byte, int(count)*elementBytes)
	if _, err := file.ReadAt(elements, offset+pageHeaderBytes); err != nil {
		return nil, err
	}
	ids := make([]uint64, count)
	for i := range ids {
		ids[i] = binary.NativeEndian.Uint64(elements[i*elementBytes+childAt:])
	}
	return ids, nil
}
