package page

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// feed reads one cluster, or one log file, and keeps what it last read.
// States and history are read apart, since either can be slow or forbidden while the other is not.
type feed struct {
	context string
	// conn is nil for a log file, and if the feed is unusable.
	conn     *cluster.Conn
	unusable error
	// names are those of the addons to show, if not all are.
	names []string
	log   logReader

	readingStates, readingHistory atomic.Bool

	mu   sync.Mutex
	last update
}

// feedsOf returns a feed for each cluster, or one for a log file. It sends no request.
func feedsOf(ctx context.Context, fleet *cluster.FleetFlags, where *history.Flags, query store.Query) ([]*feed, error) {
	if where.Offline() {
		return []*feed{{log: logReader{where: where, query: query}}}, nil
	}
	results, err := fleet.Connect(ctx)
	var feeds []*feed
	for _, result := range results {
		f := &feed{context: result.Context, conn: result.Value, unusable: result.Err, log: logReader{conn: result.Value, where: where, query: query}}
		if f.conn != nil {
			f.context = f.conn.Context
		}
		feeds = append(feeds, f)
	}
	return feeds, err
}

// refresh starts the reads that are not under way already. What fails is in the next update.
func (f *feed) refresh(ctx context.Context, group *sync.WaitGroup) {
	start := func(busy *atomic.Bool, read func(context.Context) error) {
		if busy.CompareAndSwap(false, true) {
			group.Go(func() {
				defer busy.Store(false)
				_ = read(ctx)
			})
		}
	}
	start(&f.readingStates, f.readStates)
	start(&f.readingHistory, f.readHistory)
}

// update returns what was last read, without the events that the page has. It never waits for a cluster.
func (f *feed) update(have int) update {
	f.mu.Lock()
	defer f.mu.Unlock()
	u := f.last
	u.Context = problem.Legible(f.context)
	u.Events = u.Events[min(have, len(u.Events)):]
	return u
}

func (f *feed) readStates(ctx context.Context) error {
	snapshot, at, err := f.snapshot(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil {
		f.last.States.Problem = statesTrouble(f.context, err)
		if f.log.where.Offline() {
			f.last.States.Problem = &trouble{Summary: "This log does not have the addons' last states.", Detail: problem.Legible(err.Error())}
		}
		return err
	}
	f.last.States = states{reading: reading{Read: at.UnixMilli()}, Operator: snapshot.Operator}
	if f.conn != nil {
		f.last.States.Stale = staleTrouble(f.context, f.conn.Namespace, snapshot.Stale)
	}
	for _, v := range snapshot.Views() {
		if f.names == nil || slices.Contains(f.names, v.Name) {
			f.last.States.Addons = append(f.last.States.Addons, legible(v))
		}
	}
	return nil
}

// snapshot returns the addons as they are now, or for a log file as they were at its end. History must have been read for that.
func (f *feed) snapshot(ctx context.Context) (snapshot view.Snapshot, at time.Time, err error) {
	switch {
	case f.unusable != nil:
		return snapshot, at, f.unusable
	case f.conn == nil:
		at = f.log.ends
		snapshot.Addons, err = history.StatusAt(ctx, f.log.source, at)
		return snapshot, at, err
	}
	snapshot, err = view.Read(ctx, f.conn, cluster.Selection{})
	return snapshot, time.Now(), err
}

func (f *feed) readHistory(ctx context.Context) error {
	if f.unusable != nil {
		return nil // The states have that problem.
	}
	state, err := f.log.read(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last.Events = f.log.events
	if err != nil {
		f.last.History.Problem = historyTrouble(f.context, err)
		return err
	}
	f.last.History = state
	return nil
}

// legible spells out whatever could reorder or hide text in a browser.
func legible(v view.View) view.View {
	v.Name = problem.Legible(v.Name)
	v.Message = problem.Legible(v.Message)
	for i := range v.Notes {
		v.Notes[i].Text = problem.Legible(v.Notes[i].Text)
	}
	for _, version := range []*v1.RevisionChart{v.Running, v.Tried} {
		if version != nil {
			chart := &version.Chart
			chart.Name = problem.Legible(chart.Name)
			chart.Version = problem.Legible(chart.Version)
			chart.AppVersion = problem.Legible(chart.AppVersion)
		}
	}
	return v
}
