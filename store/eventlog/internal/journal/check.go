package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
)

// Check looks for damage. Up to wholeBytes of file it reads everything. Beyond that it reads
// only what a start reads and a commit rewrites, so that its time does not grow with the log.
// Some damage sends bbolt into a loop or a fatal fault: call it in a process that may die.
func Check(path string, wholeBytes int64) error {
	file, err := OpenReadOnly(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return file.View(func(v View) error {
		size, err := file.Size()
		if err != nil {
			return err
		}
		if size < v.Length() {
			return damage("it is cut short, to %d of %d bytes", size, v.Length())
		}
		if err := v.checkEnds(); err != nil || size > wholeBytes {
			return err
		}
		return errors.Join(v.checkRecords(), v.checkPages())
	})
}

// checkEnds reads the newest snapshot, all that follows it, and the end of each addon's index.
func (v View) checkEnds() error {
	last := v.SnapshotAt(v.Last).Seq
	for entry := range v.Entries(Range{From: last + 1, To: v.Last}) {
		if entry.Seq != last+1 {
			break
		}
		last = entry.Seq
	}
	if last != v.Last {
		return damage("event %d is missing", last+1)
	}
	events, cursor := bucket(v.tx, eventsBucket), bucket(v.tx, indexBucket).Cursor()
	for key, _ := cursor.Last(); key != nil; {
		prefix := indexPrefix(indexed(events, key).Addon)
		key, _ = seekBack(cursor, prefix)
		if bytes.Compare(key, prefix) >= 0 {
			return damage("the index is out of order")
		}
	}
	return nil
}

func (v View) checkRecords() error {
	var entries, keys int64
	for range v.Entries(Range{To: v.Last}) {
		entries++
	}
	events, cursor := bucket(v.tx, eventsBucket), bucket(v.tx, indexBucket).Cursor()
	for key, _ := cursor.First(); key != nil; key, _ = cursor.Next() {
		indexed(events, key)
		keys++
	}
	if entries != v.Count || keys != v.Count {
		return damage("it should have %d events, and has %d, of which the index lists %d", v.Count, entries, keys)
	}
	v.SnapshotAt(v.Base)
	for seq, found := v.SnapshotAfter(v.Base); found; seq, found = v.SnapshotAfter(seq) {
		v.SnapshotAt(seq)
	}
	return nil
}

func (v View) checkPages() error {
	var first error
	for err := range v.tx.Check() {
		if first == nil {
			first = damage("%.200v", err)
		}
	}
	return first
}

// checkMetaPages checks both of bbolt's root pages. With one of them bad, bbolt silently
// falls back to the other, and the last commit is gone without a trace.
func checkMetaPages(file io.ReaderAt) error {
	const start, pageSizeAt, checksumAt, end = 16, 24, 72, 80
	var offset int64
	for range 2 {
		page := make([]byte, end)
		if _, err := file.ReadAt(page, offset); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		sum := fnv.New64a()
		_, _ = sum.Write(page[start:checksumAt])
		if sum.Sum64() != binary.NativeEndian.Uint64(page[checksumAt:]) {
			return damage("it does not begin with two whole bbolt meta pages")
		}
		offset = int64(binary.NativeEndian.Uint32(page[pageSizeAt:]))
	}
	// bbolt refuses such a file with an error that has no type.
	if _, err := file.ReadAt(make([]byte, 1), 2*offset-1); errors.Is(err, io.EOF) {
		return damage("it ends inside its second meta page")
	}
	return nil
}
