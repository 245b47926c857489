package eventlog

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/store"

	"pgregory.net/rapid"
)

// model answers a query by looking at every event.
func model(events []store.Event, q store.Query) (matches []store.Event, earlier bool) {
	matches = []store.Event{}
	for _, e := range events {
		switch {
		case q.Addon != "" && e.Addon != "" && e.Addon != q.Addon:
		case e.Time.Before(q.Since), !q.Until.IsZero() && e.Time.After(q.Until):
		case q.Types != nil && !slices.Contains(q.Types, e.Type):
		case q.Types == nil && e.Type.Bookkeeping() && !q.Bookkeeping:
		case e.Type != store.Gap && q.Object.Name != "" && q.Object.Name != e.Object.Name:
		case e.Type != store.Gap && q.Object.Kind != "" && q.Object.Kind != strings.ToLower(e.Object.Kind):
		default:
			matches = append(matches, e)
		}
	}
	if q.Limit > 0 && len(matches) > q.Limit {
		return matches[len(matches)-q.Limit:], true
	}
	return matches, false
}

func TestQueriesAgreeWithAScan(t *testing.T) {
	t.Parallel()
	for name, step := range map[string]func(int) time.Duration{
		"a steady clock":         func(i int) time.Duration { return time.Duration(i%3) * time.Minute },
		"a clock that goes back": func(i int) time.Duration { return time.Minute - time.Duration(i%97/96)*40*time.Minute },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			var events []store.Event
			f.Observe = func(e store.Event) { events = append(events, e) }
			l := f.open()
			for i, e := range rapid.SliceOfN(anyEvent, 300, 300).Example(1) {
				f.advance(step(i))
				l.Append(e)
			}
			f.sync(l)
			client := serve(t, l)
			rapid.Check(t, func(r *rapid.T) {
				query := anyQuery.Draw(r, "query")
				want, earlier := model(events, query)
				page, err := store.ReadAll(t.Context(), client, query)
				f.must(err)
				equal(r, "the events", sequence(want), sequence(page.Items))
				equal(r, "whether there are earlier ones", earlier, page.Earlier)
			})
		})
	}
}

func sequence(events []store.Event) (numbers []uint64) {
	for _, e := range events {
		numbers = append(numbers, e.Seq)
	}
	return numbers
}

var anyQuery = rapid.Custom(func(t *rapid.T) store.Query {
	instant := rapid.OneOf(rapid.Just(time.Time{}), rapid.Map(rapid.IntRange(-5, 310), func(minutes int) time.Time {
		return epoch.Add(time.Duration(minutes) * time.Minute)
	}))
	return store.Query{
		Addon:       rapid.SampledFrom([]string{"", "a", "b", "ab"}).Draw(t, "addon"),
		Since:       instant.Draw(t, "since"),
		Until:       instant.Draw(t, "until"),
		Types:       rapid.SampledFrom([][]store.Type{nil, nil, {store.Gap}, {store.Repaired, store.Reported}}).Draw(t, "types"),
		Object:      rapid.SampledFrom([]store.Object{{}, {}, {Name: "coredns"}, {Kind: "configmap"}}).Draw(t, "object"),
		Bookkeeping: rapid.Bool().Draw(t, "bookkeeping"),
		Limit:       rapid.IntRange(0, 40).Draw(t, "limit"),
	}
})

func TestALongAnswerComesInPages(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	l := f.open()
	f.fill(l, maxPageEvents+100, 1)
	query := store.Query{Addon: "a0", Limit: maxPageEvents + 50}
	page, err := l.Query(t.Context(), query)
	f.must(err)
	if len(page.Items) != maxPageEvents || !page.More {
		t.Errorf("the first page has %d events, and More is %v", len(page.Items), page.More)
	}
	var want []int64
	for n := range int64(query.Limit) {
		want = append(want, 50+n)
	}
	equal(t, "all the pages", want, revisions(f.events(l, query)))
}
