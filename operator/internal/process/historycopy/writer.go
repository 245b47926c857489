package historycopy

import (
	"context"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/internal/process/bootstrap"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

const (
	// fullBytes is when a segment is left as it is. Until then it is written again with each new event, which keeps the objects few.
	fullBytes = 64 << 10
	// statesPerCopy is how many segments of a full copy carry the state. Before the first of them, status --at cannot answer.
	statesPerCopy = 16
	// eventBytes is at least what an event takes. It bounds how far back the first copy of an old log goes.
	eventBytes = 64
)

// writer brings the objects up to date with a log.
type writer struct {
	log      *eventlog.Log
	maxBytes int64
	// segments has the headers of the objects, if listed is set.
	segments []stored
	listed   bool
	// open is set while the last of them is this writer's, and has room.
	open bool
	// lostSegments is set when segments are found to have been deleted by someone else, until the copy is whole again.
	lostSegments bool
	// trimmed has the names of the objects that this writer has deleted, until the watch reports them.
	trimmed sync.Map
}

func (w *writer) list(ctx context.Context, objects Objects) error {
	w.listed = false
	w.open = false
	segments, err := objects.list(ctx, false, "")
	if apierrors.IsNotFound(err) {
		_, err = bootstrap.EnsureCRD(ctx, objects.Config, charts.HistoryCRD())
	}
	if err != nil {
		return err
	}
	for _, known := range w.segments {
		if !slices.ContainsFunc(segments, func(s stored) bool { return s.name == known.name }) {
			w.lostSegments = true
		}
	}
	w.segments = segments
	w.listed = true
	return nil
}

func (w *writer) last() store.Cursor { return w.lastOf(w.segments) }

// lastOf is the newest event of some segments that the log has had. They may end with others, from a leader that was replaced while
// it wrote.
func (w *writer) lastOf(segments []stored) store.Cursor {
	for _, s := range slices.Backward(segments) {
		if s.Last.LogID != "" && w.log.Has(s.Last) {
			return s.Last
		}
	}
	return store.Cursor{}
}

// isCurrent reports whether the copy is known to lack no event that calls for a write.
func (w *writer) isCurrent(ctx context.Context) bool {
	if missing, _, err := w.nextMissing(ctx); err != nil || missing.Events > 0 {
		return false
	}
	// A query from a cursor would not wait for the Gap that the term has just begun with.
	newest, err := w.log.Query(ctx, store.Query{Types: triggerTypes(), Limit: 1})
	starts, startsErr := w.log.Query(ctx, store.Query{Types: []store.Type{store.Started}, Since: w.last().Time})
	if !w.listed || err != nil || startsErr != nil {
		return false
	}
	outages := slices.DeleteFunc(starts.Items, func(e store.Event) bool { return !e.EndsOutage() })
	last := w.last()
	isMissing := func(e store.Event) bool { return e.Seq > last.Seq || e.Time.After(last.Time) }
	return !slices.ContainsFunc(append(newest.Items, outages...), isMissing)
}

// catchUp writes all that the copy lacks. After any error it lists again, since the write may have happened.
func (w *writer) catchUp(ctx context.Context, objects Objects) (err error) {
	defer func() { w.listed = err == nil }()
	if !w.listed {
		if err := w.list(ctx, objects); err != nil {
			return err
		}
	}
	if err := w.fillHoles(ctx, objects); err != nil {
		return err
	}
	for more := true; more && err == nil; {
		more, err = w.writeNext(ctx, objects)
		if err == nil {
			err = w.trim(ctx, objects)
		}
	}
	return err
}

func (w *writer) writeNext(ctx context.Context, objects Objects) (more bool, err error) {
	options := eventlog.ExportOptions{After: w.last(), Limit: int(w.maxBytes / eventBytes)}
	full := w.segments
	target := stored{header: header{Segment: eventlog.Segment{Number: 1}}}
	if last := len(w.segments) - 1; w.open {
		full = w.segments[:last]
		target = w.segments[last]
		options.After = target.After
	} else if last >= 0 {
		target.Number = w.segments[last].Number + 1
	}
	options.State = bytesSinceState(full) >= w.maxBytes/statesPerCopy
	segment, more, err := w.log.Export(ctx, options)
	if err != nil || segment.Events == 0 {
		return false, err
	}
	if w.open && segment.Last.LogID != target.Last.LogID {
		w.open = false // The log's file has been replaced, so this segment may be all that is left of its events.
		return true, nil
	}
	if w.open && segment.Events <= target.Events {
		w.open = segment.Last == target.Last && !more // Otherwise it has no room for the next event, and stays as it is.
		return !w.open, nil
	}
	segment.Number = target.Number
	written, err := objects.put(ctx, segment, target.resourceVersion)
	if err != nil {
		return false, err
	}
	w.segments = append(full, written)
	w.open = !more && !segment.HasState && written.Bytes < fullBytes
	return more, nil
}

func bytesSinceState(segments []stored) (bytes int64) {
	for _, s := range slices.Backward(segments) {
		if s.HasState {
			break
		}
		bytes += s.Bytes + overheadBytes
	}
	return bytes
}

func totalBytes(segments []stored) (bytes int64) {
	for _, s := range segments {
		bytes += s.Bytes + overheadBytes
	}
	return bytes
}

// trim deletes the oldest segments until the rest fit.
func (w *writer) trim(ctx context.Context, objects Objects) error {
	for totalBytes(w.segments) > w.maxBytes && len(w.segments) > 1 {
		oldest := w.segments[0]
		w.segments = w.segments[1:]
		w.trimmed.Store(oldest.name, true)
		if err := objects.delete(ctx, oldest); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
