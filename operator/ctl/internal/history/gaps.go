package history

import (
	"context"
	"slices"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store"
)

// maxLag is how far the copy may be behind before that is worth saying.
const maxLag = time.Minute

// ErrUncovered means that history has no record of a time range. The copy may still have one, if the leader could not import it.
var ErrUncovered = exit.Unknown.Errorf("history does not cover that time, so it cannot tell what happened; " +
	"the operator's log and its copy (--copy) may cover different times")

// Gap is a time range for which history has no record. A zero Since or Until leaves that end open.
type Gap struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	Why   string    `json:"why"`
	// Context is set in a fleet's answer.
	Context string `json:"context,omitempty"`
	// Event is the Gap event that reports it, if there is one.
	Event *store.Event `json:"-"`
}

// Gaps lists the gaps that overlap a range, in order. A Gap event is logged when the gap ends, which may be long after the range.
func Gaps(ctx context.Context, log store.Reader, since, until time.Time) ([]Gap, error) {
	page, err := store.ReadAll(ctx, log, store.Query{Since: since, Types: []store.Type{store.Gap, store.Started}})
	return gapsIn(page, since, until), err
}

func gapsIn(page store.Page, since, until time.Time) (gaps []Gap) {
	if !page.Begins.IsZero() {
		gaps = append(gaps, Gap{Until: page.Begins, Why: "The log keeps nothing older."})
	}
	for _, e := range page.Items {
		switch {
		case e.Type == store.Gap && e.Addon == "":
			gaps = append(gaps, Gap{Since: e.Memo.Since, Until: e.Time, Why: e.Message, Event: &e})
		case e.EndsOutage():
			gaps = append(gaps, Gap{Since: e.Memo.Since, Until: e.Time, Why: "No operator is known to have run then."})
		}
	}
	pastTheEnd := until.Sub(page.Ends) >= maxLag || since.After(page.Ends)
	if !page.Ends.IsZero() && pastTheEnd {
		gaps = append(gaps, Gap{Since: page.Ends, Why: "This copy of the log ends there."})
	}
	return slices.DeleteFunc(gaps, func(g Gap) bool {
		endedBefore := !g.Until.IsZero() && g.Until.Before(since)
		return endedBefore || g.Since.After(until)
	})
}

// Coverage is what history lacks of the range that a query asks for. It is zero for a query without one.
type Coverage struct {
	Gaps []Gap

	query store.Query
	// none is set while it seems that history has nothing of the range.
	none bool
}

// CoverageOf finds the gaps in a query's range.
func CoverageOf(ctx context.Context, log store.Reader, query store.Query) (c Coverage, err error) {
	if query.Since.IsZero() && query.Until.IsZero() {
		return c, nil
	}
	until := OrNow(query.Until)
	c.Gaps, err = Gaps(ctx, log, query.Since, until)
	if query.Since.After(until) {
		c.Gaps = []Gap{{Since: until, Why: "That time is in the future."}}
	}
	c.query = query
	c.none = Cover(c.Gaps, query.Since, until)
	return c, err
}

// Complete must be called with each page of the answer. To the last, it adds the Gap events that overlap the range but were logged after it.
func (c *Coverage) Complete(page store.Page) store.Page {
	c.none = c.none && !slices.ContainsFunc(page.Items, func(e store.Event) bool { return e.Type != store.Gap })
	for _, g := range c.Gaps {
		if !page.More && c.listsGaps() && g.Event != nil && !c.query.Until.IsZero() && g.Until.After(c.query.Until) {
			page.Items = append(page.Items, *g.Event)
		}
	}
	return page
}

func (c *Coverage) listsGaps() bool {
	return len(c.query.Types) == 0 || slices.Contains(c.query.Types, store.Gap)
}

// Print prints the gaps that were not already printed as Gap events.
func (c *Coverage) Print(p *output.Printer) {
	for _, g := range c.Gaps {
		if g.Event != nil && c.listsGaps() {
			continue
		}
		text := "Gap: history has nothing"
		if !g.Since.IsZero() {
			text += " from " + g.Since.Local().Format(time.DateTime)
		}
		if !g.Until.IsZero() {
			text += " until " + g.Until.Local().Format(time.DateTime)
		}
		p.Paragraph(0, output.Yellow, text+". "+g.Why)
	}
}

// Err returns ErrUncovered if history has no record of the range.
func (c *Coverage) Err() error {
	if c.none {
		return ErrUncovered
	}
	return nil
}

// Cover reports whether the gaps cover all of a range.
func Cover(gaps []Gap, since, until time.Time) bool {
	for _, g := range slices.SortedFunc(slices.Values(gaps), func(a, b Gap) int { return a.Since.Compare(b.Since) }) {
		switch {
		case g.Since.After(since):
			return false
		case g.Until.IsZero() || !g.Until.Before(until):
			return true
		case g.Until.After(since):
			since = g.Until
		}
	}
	return false
}
