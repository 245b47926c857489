package eventlog

import (
	"context"
	"errors"
	"time"

	"ballast.sh/ballast/store"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

// maxWait is how long Query.Wait holds back an empty page.
const maxWait = 30 * time.Second

// Query returns the first page of an answer. It first logs the no-op passes counted so far, unless
// it goes on from a cursor: following a log must not make it grow.
func (l *Log) Query(ctx context.Context, query store.Query) (store.Page, error) {
	if query.After == (store.Cursor{}) {
		l.flushFor(query.Addon)
		l.awaitWriter(ctx)
	}
	timeout := time.NewTimer(maxWait)
	defer timeout.Stop()
	for {
		l.mu.RLock()
		progress := l.progress
		l.mu.RUnlock()
		page, err := l.page(ctx, query)
		if err != nil || len(page.Items) > 0 || !query.Wait {
			return page, err
		}
		query.After = page.Next
		select {
		case <-progress:
		case <-timeout.C:
			return page, nil
		case <-ctx.Done():
			return store.Page{}, ctx.Err()
		}
	}
}

// page shows an event that is not on the disk only while the log is degraded, and then says so.
func (l *Log) page(ctx context.Context, query store.Query) (page store.Page, err error) {
	if l.closing.Err() != nil {
		return store.Page{}, errClosed
	}
	l.awaitRestore(ctx)
	l.mu.RLock()
	file, problem := l.file, l.problem
	s := search{Query: query, end: store.Cursor{LogID: l.id, Seq: l.last, Time: l.lastTime}, unwritten: l.queue.events}
	l.mu.RUnlock()
	switch {
	case file == nil:
		page, err = s.page(ctx)
	case problem == nil:
		err = l.view(ctx, file, func(v journal.View) (err error) {
			page, err = searchFile(ctx, v, query)
			return err
		})
	default:
		err = l.view(ctx, file, func(v journal.View) (err error) {
			s.view = &v
			page, err = s.page(ctx)
			return err
		})
	}
	if problem != nil {
		page.Problem = problem.Error()
	}
	return page, err
}

// At returns the state as it was at a time.
func (l *Log) At(ctx context.Context, t time.Time) (moment store.Moment, err error) {
	file, problem := l.synced(ctx)
	if file == nil {
		return store.Moment{Unknown: problem.Error()}, nil
	}
	err = l.view(ctx, file, func(v journal.View) (err error) {
		if problem != nil && !t.Before(v.Time) {
			moment.Unknown = problem.Error()
			return nil
		}
		moment, err = momentAt(v, t)
		return err
	})
	return moment, err
}

func (l *Log) awaitRestore(ctx context.Context) {
	for ctx.Err() == nil {
		l.mu.RLock()
		restoring, progress := l.restoring, l.progress
		l.mu.RUnlock()
		if !restoring {
			return
		}
		select {
		case <-progress:
		case <-ctx.Done():
		}
	}
}

// awaitWriter waits for the file to have all that it can get. A log that cannot sync says so in its answers.
func (l *Log) awaitWriter(ctx context.Context) {
	l.awaitRestore(ctx)
	_ = l.Sync(ctx)
}

// synced returns the file, and why it lacks events if it does. With no file there is always a problem.
func (l *Log) synced(ctx context.Context) (file *journal.File, problem error) {
	l.awaitWriter(ctx)
	l.mu.RLock()
	defer l.mu.RUnlock()
	if l.file == nil && l.problem == nil {
		return nil, errors.New("the log's file is being replaced")
	}
	return l.file, l.problem
}
