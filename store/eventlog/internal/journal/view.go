package journal

import (
	"bytes"
	"encoding/binary"
	"io"
	"iter"
	"sort"
	"time"

	bolt "go.etcd.io/bbolt"
)

// View is the log as one commit left it. Its methods return no errors: damage ends the
// function that File.View runs, and is that call's error.
type View struct {
	Head
	tx *bolt.Tx
}

// View runs read on the newest commit.
func (f *File) View(read func(View) error) error {
	return f.transact(f.db.View, func(tx *bolt.Tx) error { return read(View{getHead(tx), tx}) })
}

// Used returns how many of the file's bytes hold data. bbolt reuses the rest, and never gives them back.
func (v View) Used() int64 {
	return v.tx.Size() - int64(v.tx.DB().Stats().FreeAlloc)
}

// Length returns how many bytes WriteTo writes.
func (v View) Length() int64 { return v.tx.Size() }

// WriteTo writes a copy of the file.
func (v View) WriteTo(w io.Writer) (int64, error) { return v.tx.WriteTo(w) }

// Range selects the entries numbered From to To, both included.
type Range struct {
	From, To uint64
	// Addons, if not nil, keeps only their entries. "" is the log's own.
	Addons   []string
	Backward bool
}

// Entries walks a range.
func (v View) Entries(r Range) iter.Seq[Entry] {
	events := bucket(v.tx, eventsBucket)
	return func(yield func(Entry) bool) {
		if r.Addons == nil {
			for w := newWalker(events, nil, r); w.key != nil; w.advance() {
				if !yield(mustDecode(w.key, w.value)) {
					return
				}
			}
			return
		}
		var walkers []*walker
		for _, addon := range r.Addons {
			walkers = append(walkers, newWalker(bucket(v.tx, indexBucket), indexPrefix(addon), r))
		}
		for w := nextWalker(walkers); w != nil; w = nextWalker(walkers) {
			if !yield(indexed(events, w.key)) {
				return
			}
			w.advance()
		}
	}
}

// indexed returns the entry that an index key points to. The key has no checksum, so it is checked against the entry.
func indexed(events *bolt.Bucket, key []byte) Entry {
	seq := key[len(key)-seqBytes:]
	entry := mustDecode(seq, events.Get(seq))
	if entry.Addon != string(key[:len(key)-seqBytes-1]) {
		panic(damage("the index is wrong about event %d", entry.Seq))
	}
	return entry
}

// Span returns a range that holds every entry from since to until; a zero time sets no bound.
// It is exact unless the clock has gone back, so callers still compare each entry's time.
func (v View) Span(since, until time.Time) Range {
	r := Range{From: v.Base + 1, To: v.Last}
	if since.After(v.Peak) {
		r.From = v.search(func(t time.Time) bool { return !t.Before(since) })
	}
	if !until.IsZero() {
		r.To = v.search(func(t time.Time) bool { return t.After(until) }) - 1
	}
	return r
}

// search bisects the entries whose times are in order, for the first that has reached a time.
func (v View) search(reached func(time.Time) bool) uint64 {
	first := max(v.Base+1, v.Rewound)
	cursor := bucket(v.tx, eventsBucket).Cursor()
	return first + uint64(sort.Search(int(v.Last+1-first), func(i int) bool {
		return reached(mustDecode(cursor.Seek(seqKey(first + uint64(i)))).Time)
	}))
}

// walker steps through the keys that are a prefix and a number in a range. At the end, key is nil.
type walker struct {
	Range
	cursor     *bolt.Cursor
	prefix     []byte
	key, value []byte
	seq        uint64
}

func newWalker(b *bolt.Bucket, prefix []byte, r Range) *walker {
	w := &walker{Range: r, cursor: b.Cursor(), prefix: prefix}
	if r.Backward {
		w.moveTo(seekBack(w.cursor, binary.BigEndian.AppendUint64(bytes.Clone(prefix), r.To)))
	} else {
		w.moveTo(w.cursor.Seek(binary.BigEndian.AppendUint64(bytes.Clone(prefix), r.From)))
	}
	return w
}

// seekBack moves to the last key that is not after target.
func seekBack(cursor *bolt.Cursor, target []byte) (key, value []byte) {
	key, value = cursor.Seek(target)
	switch {
	case key == nil:
		return cursor.Last()
	case bytes.Equal(key, target):
		return key, value
	}
	return cursor.Prev()
}

func (w *walker) advance() {
	previous := w.seq
	if w.Backward {
		w.moveTo(w.cursor.Prev())
	} else {
		w.moveTo(w.cursor.Next())
	}
	if w.key != nil && !w.before(previous, w.seq) {
		panic(damage("event %d is out of order", w.seq))
	}
}

func (w *walker) moveTo(key, value []byte) {
	w.key = nil
	if key == nil || !bytes.HasPrefix(key, w.prefix) {
		return
	}
	if len(key) != len(w.prefix)+seqBytes {
		panic(damage("a key has %d bytes", len(key)))
	}
	w.seq = binary.BigEndian.Uint64(key[len(w.prefix):])
	if w.From <= w.seq && w.seq <= w.To {
		w.key = key
		w.value = value
	}
}

// before reports whether the walk reaches a ahead of b.
func (w *walker) before(a, b uint64) bool {
	if w.Backward {
		return a > b
	}
	return a < b
}

func nextWalker(walkers []*walker) *walker {
	var first *walker
	for _, w := range walkers {
		ahead := first == nil || w.before(w.seq, first.seq)
		if w.key != nil && ahead {
			first = w
		}
	}
	return first
}
