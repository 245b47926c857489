package page

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// operatorRetry is how long a feed reads the copy before it tries the operator again.
const operatorRetry = time.Minute

// Feed reads one cluster, or one log file, for a page.
type Feed struct {
	Context string
	// Cluster is nil for a log file, and if its context is Unusable.
	Cluster  *cluster.Conn
	Unusable error
	Where    *history.Flags
	Query    store.Query

	mu     sync.Mutex
	source *history.Source
	opened time.Time
	counts eventfmt.Counts
	events []event
	// gaps are those that the last read found.
	gaps []history.Gap
}

// read returns the addons, and the events after the first few. Its error is about history, and is among the problems too.
func (f *Feed) read(ctx context.Context, have int) (update, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	u := update{Context: problem.Legible(f.Context), Since: milliseconds(f.Query.Since), Until: milliseconds(f.Query.Until)}
	err := f.Unusable
	if err == nil && f.Cluster != nil {
		err = f.readAddons(ctx, &u)
	}
	if err == nil {
		err = f.readEvents(ctx, &u)
	}
	if err != nil {
		u.Problems = append(u.Problems, problem.Legible(err.Error()))
		f.close()
	}
	for _, h := range f.gaps {
		u.Gaps = append(u.Gaps, gapOf(h))
	}
	u.First = min(max(have, 0), len(f.events))
	u.Time, u.Events = time.Now().UnixMilli(), f.events[u.First:]
	return u, err
}

func (f *Feed) readAddons(ctx context.Context, u *update) error {
	snapshot, err := view.Read(ctx, f.Cluster, cluster.Selection{})
	if snapshot.SeemsDown() {
		u.Notes = append(u.Notes, problem.Legible("These states may be out of date: "+snapshot.Stale+"."))
	}
	f.addAddons(u, snapshot.Addons)
	return err
}

func (f *Feed) addAddons(u *update, addons []v1.Addon) {
	for i := range addons {
		a := &addons[i]
		v := view.Gate{Strict: true}.Judge(view.Of(a, view.Freshness{}))
		row := addon{Name: a.Name, State: string(v.State), Message: problem.Legible(v.Message), Revision: a.Status.Revision}
		if chart := a.Status.Chart; chart != nil {
			row.Chart = problem.Legible(chart.Name + " " + chart.Version)
		}
		if f.Query.Addon == a.Name || slices.Contains(f.Query.Addons, a.Name) || f.Query.Addon == "" && f.Query.Addons == nil {
			u.Addons = append(u.Addons, row)
		}
	}
}

// shownTypes has what is drawn or listed.
func (f *Feed) shownTypes() []store.Type {
	if len(f.Query.Types) > 0 {
		return f.Query.Types
	}
	return append(history.NotableTypes(), store.Observed)
}

func (f *Feed) readEvents(ctx context.Context, u *update) (err error) {
	if f.source != nil && f.source.Fallback != nil && time.Since(f.opened) > operatorRetry {
		f.close()
	}
	first := f.source == nil
	if first {
		if f.source, err = f.Where.Open(ctx, f.Cluster); err != nil {
			return err
		}
		f.opened = time.Now()
	}
	query, newGap := f.Query, false
	query.Types = f.shownTypes()
	page := store.Page{More: true}
	for page.More {
		if page, err = f.source.Query(ctx, query); err != nil {
			return err
		}
		f.add(page.Items)
		query.After, f.Query.After = page.Next, page.Next
		newGap = newGap || slices.ContainsFunc(page.Items, func(e store.Event) bool { return e.Type == store.Gap })
	}
	if f.source.Fallback != nil {
		u.Notes = append(u.Notes, problem.Legible(f.source.Warning()))
	}
	if page.Problem != "" {
		u.Notes = append(u.Notes, problem.Legible("The log is degraded, so this history may be incomplete. "+page.Problem))
	}
	if first || newGap {
		f.gaps, err = history.Gaps(ctx, f.source, query.Since, history.OrNow(query.Until))
	}
	if f.Cluster == nil {
		addons, _ := history.StatusAt(ctx, f.source, page.Ends) // Without them, the addons have only their events.
		f.addAddons(u, addons)
		u.Until = cmp.Or(u.Until, milliseconds(page.Ends))
	}
	return err
}

// uncovered is an error if the query has a range, and what has been read shows nothing of it.
func (f *Feed) uncovered() error {
	ranged := !f.Query.Since.IsZero() || !f.Query.Until.IsZero()
	if ranged && history.Cover(f.gaps, f.Query.Since, history.OrNow(f.Query.Until)) &&
		!slices.ContainsFunc(f.events, func(e event) bool { return e.Type != store.Gap }) {
		return history.ErrUncovered
	}
	return nil
}

func (f *Feed) add(events []store.Event) {
	for _, e := range events {
		f.events = append(f.events, eventOf(e, f.counts.Moves(e)))
	}
}

func (f *Feed) close() {
	if f.source != nil {
		f.source.Close()
		f.source = nil
	}
}
