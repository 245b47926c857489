package historycopy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

const (
	// wholeLabel, on the leader's Lease, says until when the copy was whole, and with which event: MILLISECONDS.LOGID.SEQ.
	// A settled cluster has no event for days, and only this shows that none was lost meanwhile.
	wholeLabel = "ballast.sh/history-copied"
	// readTimeout bounds each read that a new leader makes before it manages addons.
	readTimeout = 5 * time.Second
)

// watermark says that, at a given time, the copy had every event that is to be copied.
type watermark struct {
	at   time.Time
	last store.Cursor
}

func (w watermark) String() string {
	return fmt.Sprintf("%d.%s.%d", w.at.UnixMilli(), w.last.LogID, w.last.Seq)
}

// watermark is zero if there is no Lease, or it may not be read.
func (o Objects) watermark(ctx context.Context) watermark {
	var lease metav1.PartialObjectMetadata
	request := o.REST.Get().AbsPath("/apis/coordination.k8s.io/v1/namespaces", o.Namespace, "leases", names.Lease)
	_ = doJSON(ctx, request.SetHeader("Accept", "application/json").MaxRetries(0), &lease)
	parts := strings.Split(lease.Labels[wholeLabel], ".")
	if len(parts) != 3 {
		return watermark{}
	}
	milliseconds, err := strconv.ParseInt(parts[0], 10, 64)
	seq, seqErr := strconv.ParseUint(parts[2], 10, 64)
	if err != nil || seqErr != nil {
		return watermark{}
	}
	return watermark{time.UnixMilli(milliseconds).UTC(), store.Cursor{LogID: parts[1], Seq: seq}}
}

// Reader reads the copy. After the first time, it fetches only the segments that have changed.
type Reader struct {
	Objects

	known []stored
}

func (r *Reader) refresh(ctx context.Context) error {
	all, err := r.list(ctx, r.known == nil, "")
	for i := 0; i < len(all) && r.known != nil && err == nil; i++ {
		same := slices.IndexFunc(r.known, func(s stored) bool { return s.name == all[i].name && s.resourceVersion == all[i].resourceVersion })
		if same >= 0 {
			all[i] = r.known[same]
			continue
		}
		// A list by name needs no get permission. A segment that has been deleted meanwhile stays without data, and so becomes a gap.
		var one []stored
		one, err = r.list(ctx, true, "metadata.name="+all[i].name)
		copy(all[i:], one)
	}
	if err == nil {
		r.known = all
	}
	return err
}

// Read returns the whole copy.
func (r *Reader) Read(ctx context.Context) (c *eventlog.Copy, err error) {
	// The watermark is read first, so that it promises no more than the list has.
	mark := r.watermark(ctx)
	if err := r.refresh(ctx); err != nil {
		return nil, err
	}
	segments := make([]eventlog.Segment, len(r.known))
	for i, s := range r.known {
		segments[i] = s.Segment
	}
	// Without the Lease, or if the newest segments are gone, nothing is known of the time after the last event.
	c = eventlog.NewCopy(segments)
	c.WholeUntil = c.Last().Time
	if c.Has(mark.last) {
		c.WholeUntil = mark.at
	}
	return c, nil
}

// Found is what a new leader finds of the copy.
type Found struct {
	// LastRan is a time at which an earlier leader still ran, if one is known.
	LastRan time.Time

	// headers has the segments without their data. It is known only if listed is set.
	headers []stored
	listed  bool
}

// IsAheadOf reports whether the copy's last event is one that a log has not had.
func (f Found) IsAheadOf(has func(store.Cursor) bool) bool {
	for _, s := range slices.Backward(f.headers) {
		if s.Last.LogID != "" {
			return !has(s.Last)
		}
	}
	return false
}

// ReadIfAhead returns the copy, or nil if it is turned off or has nothing that a log lacks.
func (c *Copier) ReadIfAhead(ctx context.Context, objects Objects, has func(store.Cursor) bool) (whole *eventlog.Copy) {
	if c.MaxBytes < 0 {
		return nil
	}
	err := retryRead(ctx, func(ctx context.Context) error {
		headers, err := objects.list(ctx, false, "")
		if err == nil && (Found{headers: headers}).IsAheadOf(has) {
			whole, err = (&Reader{Objects: objects}).Read(ctx)
		}
		if apierrors.IsNotFound(err) {
			return nil // Run creates the CRD.
		}
		return err
	})
	if err != nil {
		c.Logger.Error(err, "Cannot read the copy of history, so this log goes on without it")
	}
	return whole
}

// retryRead retries a read for a few seconds at most, because a new leader repairs nothing until it returns.
func retryRead(ctx context.Context, read func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 6}
	_ = wait.ExponentialBackoffWithContext(ctx, backoff, func(ctx context.Context) (bool, error) {
		err = read(ctx)
		return err == nil || apierrors.IsForbidden(err), nil
	})
	return cmp.Or(err, ctx.Err())
}
