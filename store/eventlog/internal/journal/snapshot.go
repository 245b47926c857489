package journal

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"ballast.sh/ballast/store/eventlog/internal/record"
)

// A snapshot is stored in parts that fit two to a page. One long value would need a run of
// free pages, and the file would grow for want of one however much retention had freed.
const partBytes = 1900

// Snapshot is the state after entry Seq, which has that Time. The zero value is the state before any entry.
type Snapshot struct {
	Seq  uint64
	Time time.Time
	Body []byte
}

func partKey(seq uint64, part uint32) []byte {
	return binary.BigEndian.AppendUint32(seqKey(seq), part)
}

// putSnapshot writes part 0, which holds the time and the length, and then the body.
func putSnapshot(tx *bolt.Tx, s Snapshot) error {
	b := bucket(tx, snapshotsBucket)
	parts := [][]byte{binary.BigEndian.AppendUint64(encodeTime(s.Time), uint64(len(s.Body)))}
	for i, part := range slices.AppendSeq(parts, slices.Chunk(s.Body, partBytes)) {
		key := partKey(s.Seq, uint32(i))
		if err := b.Put(key, record.Seal(key, part)); err != nil {
			return err
		}
	}
	return nil
}

// SnapshotAt returns the newest snapshot that holds nothing after entry seq.
func (v View) SnapshotAt(seq uint64) Snapshot {
	cursor := bucket(v.tx, snapshotsBucket).Cursor()
	key, _ := seekBack(cursor, partKey(seq, math.MaxUint32))
	if key == nil && v.Base > 0 {
		panic(damage("it has no snapshot for event %d", seq))
	}
	if key == nil {
		return Snapshot{}
	}
	s := Snapshot{Seq: binary.BigEndian.Uint64(key)}
	_, value := cursor.Seek(partKey(s.Seq, 0))
	header := unseal(partKey(s.Seq, 0), value)
	s.Time = decodeTime(header)
	for part := uint32(1); uint64(len(s.Body)) < binary.BigEndian.Uint64(header[timeBytes:]); part++ {
		_, value = cursor.Next()
		s.Body = append(s.Body, unseal(partKey(s.Seq, part), value)...)
	}
	return s
}

// BaseTime is the time of the last entry that retention has removed. There must be one.
func (v View) BaseTime() time.Time {
	key := partKey(v.Base, 0)
	return decodeTime(unseal(key, bucket(v.tx, snapshotsBucket).Get(key)))
}

// SnapshotAfter returns the number of the first snapshot after entry seq.
func (v View) SnapshotAfter(seq uint64) (next uint64, found bool) {
	key, _ := bucket(v.tx, snapshotsBucket).Cursor().Seek(partKey(seq+1, 0))
	if key == nil {
		return 0, false
	}
	next = binary.BigEndian.Uint64(key)
	if next <= seq || next > v.Last {
		panic(damage("snapshot %d is out of order", next))
	}
	return next, true
}

// deleteSnapshots removes the snapshots up to and including entry seq's.
func deleteSnapshots(tx *bolt.Tx, seq uint64) error {
	b := bucket(tx, snapshotsBucket)
	var keys [][]byte
	cursor, end := b.Cursor(), partKey(seq+1, 0)
	for key, value := cursor.First(); key != nil && bytes.Compare(key, end) < 0; key, value = cursor.Next() {
		unseal(key, value)
		keys = append(keys, key)
	}
	return deleteKeys(b, keys)
}
