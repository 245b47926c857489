package page

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// operatorRetry is how long the copy is read before the operator is tried again.
const operatorRetry = 10 * time.Second

// logReader reads one cluster's history, each time from where it stopped. It is not safe for concurrent use.
type logReader struct {
	conn  *cluster.Conn
	where *history.Flags
	query store.Query

	source        *history.Source
	triedOperator time.Time
	counts        eventfmt.Counts
	events        []event
	// logGaps are those of the whole log, and logGapsKnown is cleared when there may be another.
	logGaps      []history.Gap
	logGapsKnown bool
	addonGaps    []history.Gap
	// limitedTo is the time of the oldest event, if the query's limit left any out.
	limitedTo time.Time
	// ends is where a copy or a file ends.
	ends time.Time
}

// read adds the new events to those that it has. After an error, the next read connects afresh.
func (r *logReader) read(ctx context.Context) (state historyState, err error) {
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	if err := r.open(ctx); err != nil {
		return state, err
	}
	last, err := r.readEvents(ctx)
	if err != nil {
		return state, err
	}
	r.ends = last.Ends
	// The copy has a gap at its end, which moves.
	if !r.logGapsKnown || !last.Ends.IsZero() {
		gaps, err := history.Gaps(ctx, r.source, r.query.Since, history.OrNow(r.query.Until))
		if err != nil {
			return state, err
		}
		r.logGaps = gaps
		r.logGapsKnown = true
	}
	state.Read = time.Now().UnixMilli()
	state.Through = cmp.Or(milliseconds(last.Ends), state.Read)
	state.Gaps = omittedBy(r.query, r.limitedTo)
	for _, g := range slices.Concat(r.logGaps, r.addonGaps) {
		state.Gaps = append(state.Gaps, gapOf(g))
	}
	if warning := r.source.Warning(); warning != "" {
		state.Notes = append(state.Notes, problem.Legible(warning))
	}
	if last.Problem != "" {
		state.Notes = append(state.Notes, problem.Legible("The log is degraded, so this history may be incomplete. "+last.Problem))
	}
	return state, nil
}

// open finds the log if it is not open, and goes back from the copy to the operator once that answers.
func (r *logReader) open(ctx context.Context) (err error) {
	switch {
	case r.source == nil:
		r.source, err = r.where.Open(ctx, r.conn)
	case r.source.Fallback != nil && time.Since(r.triedOperator) > operatorRetry:
		operator, unreachable := r.where.OpenOperator(ctx, r.conn)
		r.source.Fallback = unreachable
		if unreachable == nil {
			r.close()
			r.source = operator
		}
	default:
		return nil
	}
	r.triedOperator = time.Now()
	return err
}

// readEvents returns the last page.
func (r *logReader) readEvents(ctx context.Context) (store.Page, error) {
	for {
		query := r.query
		query.Types = r.types()
		page, err := r.source.Query(ctx, query)
		if err != nil {
			return page, err
		}
		if page.Earlier && len(page.Items) > 0 {
			r.limitedTo = page.Items[0].Time
		}
		for _, e := range page.Items {
			r.add(e)
		}
		r.query.After = page.Next
		if !page.More {
			return page, nil
		}
	}
}

// types has what is drawn or listed, and what tells of a gap.
func (r *logReader) types() []store.Type {
	types := append(slices.Clone(r.query.Types), store.Gap)
	if len(r.query.Types) == 0 {
		types = append(history.NotableTypes(), store.Observed)
	}
	if r.logGapsKnown {
		types = append(types, store.Started) // An operator that starts between two reads may end an outage.
	}
	return types
}

func (r *logReader) add(e store.Event) {
	switch {
	case e.Type == store.Gap && e.Addon != "":
		r.addonGaps = append(r.addonGaps, history.Gap{Since: e.Memo.Since, Until: e.Time, Why: e.Message, Event: &e})
	case e.Type == store.Gap, e.Type == store.Started:
		r.logGapsKnown = false
	default:
		r.events = append(r.events, eventOf(e, r.counts.Moves(e)))
	}
}

// uncovered is an error if the query has a range, and what has been read shows nothing of it.
func (r *logReader) uncovered() error {
	ranged := !r.query.Since.IsZero() || !r.query.Until.IsZero()
	if ranged && len(r.events) == 0 && history.Cover(r.logGaps, r.query.Since, history.OrNow(r.query.Until)) {
		return history.ErrUncovered
	}
	return nil
}

func (r *logReader) close() {
	if r.source != nil {
		r.source.Close()
	}
	r.source = nil
	r.logGapsKnown = false
}
