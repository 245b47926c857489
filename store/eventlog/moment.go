package eventlog

import (
	"fmt"
	"time"

	"ballast.sh/ballast/store"

	"ballast.sh/ballast/store/eventlog/internal/journal"
)

func momentAt(v journal.View, t time.Time) (store.Moment, error) {
	if unknown, err := gapAt(v, t); unknown != "" || err != nil {
		return store.Moment{Unknown: unknown}, err
	}
	seq := v.Base
	r := v.Span(time.Time{}, t)
	r.Backward = true
	for entry := range v.Entries(r) {
		if !entry.Time.After(t) {
			seq = entry.Seq
			break
		}
	}
	state, err := replay(v, v.SnapshotAt(seq), seq)
	switch {
	case err != nil:
		return store.Moment{}, err
	case seq == 0:
		return store.Moment{Unknown: "the log has no event that early"}, nil
	case state.time.After(t):
		return store.Moment{Unknown: "the log keeps nothing from before " + state.time.Format(time.RFC3339)}, nil
	}
	return state.moment(), nil
}

func (m memory) moment() store.Moment {
	if m.Partial {
		return store.Moment{Unknown: "history has events of that time, but not the earlier ones that are needed to work out the state"}
	}
	return store.Moment{Addons: m.Addons}
}

// gapAt describes the Gap that covers a time, if one does.
func gapAt(v journal.View, t time.Time) (string, error) {
	r := v.Span(t, time.Time{})
	r.Addons = []string{""}
	for entry := range v.Entries(r) {
		if store.Type(entry.Type) != store.Gap || !entry.Time.After(t) {
			continue
		}
		event, err := decodeEvent(v.ID, entry)
		if unknown := hides(event, t); unknown != "" || err != nil {
			return unknown, err
		}
	}
	return "", nil
}

// hides describes a Gap, if it is one of all addons and covers a time.
func hides(e store.Event, t time.Time) string {
	since := e.Memo.Since
	if e.Addon != "" || !e.Time.After(t) || since.After(t) {
		return ""
	}
	until := e.Time.Format(time.RFC3339)
	if since.IsZero() {
		return "the log has a gap until " + until
	}
	return fmt.Sprintf("the log has a gap from %s to %s", since.Format(time.RFC3339), until)
}
