package journal

import (
	"errors"

	bolt "go.etcd.io/bbolt"
)

// Batch is what one commit adds.
type Batch struct {
	// ID and Incomplete replace the head's.
	ID         string
	Incomplete bool
	Entries    []Entry
	// Snapshot, if there is one, is the state after the last entry.
	Snapshot []byte
}

// Append commits a batch, and syncs it. It may be repeated after an error: a commit whose
// last sync failed can be in the file all the same.
func (f *File) Append(batch Batch) error {
	return f.update(func(v *View) error {
		v.ID = batch.ID
		v.Incomplete = batch.Incomplete
		events, index := bucket(v.tx, eventsBucket), bucket(v.tx, indexBucket)
		for _, entry := range batch.Entries {
			if entry.Seq <= v.Last {
				continue
			}
			if err := errors.Join(events.Put(entry.Encode()), index.Put(indexKey(entry.Addon, entry.Seq), nil)); err != nil {
				return damage("adding event %d: %v", entry.Seq, err)
			}
			v.add(entry)
		}
		if batch.Snapshot == nil {
			return nil
		}
		return putSnapshot(v.tx, Snapshot{Seq: v.Last, Time: v.Time, Body: batch.Snapshot})
	})
}

// Trim replaces everything up to and including entry base.Seq with that snapshot.
func (f *File) Trim(base Snapshot) error {
	return f.update(func(v *View) error {
		var events, index [][]byte
		for entry := range v.Entries(Range{To: base.Seq}) {
			events = append(events, seqKey(entry.Seq))
			index = append(index, indexKey(entry.Addon, entry.Seq))
		}
		v.Base = base.Seq
		v.Count -= int64(len(events))
		return errors.Join(
			deleteKeys(bucket(v.tx, eventsBucket), events),
			deleteKeys(bucket(v.tx, indexBucket), index),
			deleteSnapshots(v.tx, base.Seq),
			putSnapshot(v.tx, base),
		)
	})
}

// MarkIncomplete makes whoever next writes to the log begin with a Gap.
func (f *File) MarkIncomplete() error {
	return f.update(func(v *View) error {
		v.Incomplete = true
		return nil
	})
}

func (f *File) update(change func(*View) error) error {
	return f.transact(f.db.Update, func(tx *bolt.Tx) error {
		// bbolt would grow the file 16 MiB at a time, which is more than most logs ever hold.
		f.db.AllocSize = int(tx.Size() / 32)
		view := View{getHead(tx), tx}
		if err := change(&view); err != nil {
			return err
		}
		return putHead(tx, view.Head)
	})
}

func deleteKeys(b *bolt.Bucket, keys [][]byte) error {
	for _, key := range keys {
		if err := b.Delete(key); err != nil {
			return damage("removing record %x: %v", key, err)
		}
	}
	return nil
}
