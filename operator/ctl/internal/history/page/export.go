package page

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store"
)

// Export reads each cluster once, and writes a page that needs nothing else. It returns what could not be read, which the page shows too.
// For a name that no cluster knows, or a log file that cannot be read, it writes nothing.
func Export(
	ctx context.Context, out io.Writer, fleet *cluster.FleetFlags, where *history.Flags, query store.Query, labelled cluster.Selection,
) error {
	feeds, err := feedsOf(ctx, fleet, where, query)
	if err != nil {
		return err
	}
	failures := make([]error, len(feeds))
	mayKnow := make([]bool, len(feeds))
	var group sync.WaitGroup
	for i, f := range feeds {
		group.Go(func() {
			defer f.log.close()
			f.narrow(ctx, labelled)
			failures[i] = f.readOnce(ctx)
			mayKnow[i] = failures[i] != nil || !f.lacks(ctx, query.Addon)
			if failures[i] == nil {
				failures[i] = f.log.uncovered()
			}
		})
	}
	group.Wait()
	if where.Offline() && feeds[0].update(0).History.Read == 0 {
		return failures[0]
	}
	if !slices.Contains(mayKnow, true) {
		return exit.Usage.Errorf("there is no Addon named %q, and history has no event of one", query.Addon)
	}
	d := document{Time: time.Now().UnixMilli(), Scope: scopeOf(query, labelled.Labels)}
	if ends := feeds[0].log.ends; where.Offline() && !ends.IsZero() {
		d.Time = ends.UnixMilli()
	}
	for _, f := range feeds {
		d.Clusters = append(d.Clusters, f.update(0))
	}
	return errors.Join(append(failures, d.write(out))...)
}

// narrow limits the feed to the addon that its query names, or to those that have the labels now.
func (f *feed) narrow(ctx context.Context, labelled cluster.Selection) {
	switch {
	case f.log.query.Addon != "":
		f.names = []string{f.log.query.Addon}
	case f.unusable == nil:
		f.names, f.unusable = labelled.NamesIn(ctx, f.conn)
		f.log.query.Addons = f.names
	}
}

func (f *feed) readOnce(ctx context.Context) error {
	if f.conn == nil && f.unusable == nil {
		// A log file's states come from its history. A gap at its end leaves them unknown, which the page says and which is no failure.
		err := f.readHistory(ctx)
		if err == nil {
			_ = f.readStates(ctx)
		}
		return err
	}
	var historyErr error
	var group sync.WaitGroup
	group.Go(func() { historyErr = f.readHistory(ctx) })
	err := f.readStates(ctx)
	group.Wait()
	return cmp.Or(err, historyErr)
}

// lacks reports whether it is certain that neither the cluster nor its history has the addon that was named.
func (f *feed) lacks(ctx context.Context, name string) bool {
	if name == "" || len(f.update(0).States.Addons) > 0 {
		return false
	}
	known, err := history.Knows(ctx, f.log.source, name)
	return err == nil && !known
}
