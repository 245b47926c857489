package e2e

import (
	"fmt"
	"slices"

	"ballast.sh/ballast/store"
)

// events returns what h.operator's log answers to a query, oldest first.
func (h *harness) events(query store.Query) []store.Event {
	h.t.Helper()
	var events []store.Event
	h.eventually("the operator's history", func() (err error) {
		events, err = h.readEvents(query)
		return err
	})
	return events
}

func (h *harness) readEvents(query store.Query) ([]store.Event, error) {
	reader, err := h.operator.History(h.ctx)
	if err != nil {
		return nil, err
	}
	page, err := store.ReadAll(h.ctx, reader, query)
	return page.Items, err
}

// history returns the addon's events of these types, or with none its whole story, oldest first.
func (a *testAddon) history(types ...store.Type) []store.Event {
	a.h.t.Helper()
	return a.h.events(store.Query{Addon: a.name, Types: types})
}

// waitEvents waits until the history has at least n events of a type, and returns all of that type.
func (a *testAddon) waitEvents(kind store.Type, n int) []store.Event {
	a.h.t.Helper()
	var events []store.Event
	a.h.eventually(fmt.Sprintf("%d %s events of %s", n, kind, a.name), func() (err error) {
		if events, err = a.h.readEvents(store.Query{Addon: a.name, Types: []store.Type{kind}}); err == nil && len(events) < n {
			return fmt.Errorf("there are %d", len(events))
		}
		return err
	})
	return events
}

// waitChange waits for an event of a type that lists a change to a path, and returns the first such change.
func (a *testAddon) waitChange(kind store.Type, path string) store.Change {
	a.h.t.Helper()
	var changes []store.Change
	atPath := func(c store.Change) bool { return c.Path == path }
	a.h.eventually(fmt.Sprintf("a %s event of %s for %s", kind, a.name, path), func() error {
		changes = nil
		for _, event := range a.history(kind) {
			changes = append(changes, event.Changes...)
		}
		if !slices.ContainsFunc(changes, atPath) {
			return fmt.Errorf("the changes are %s", changes)
		}
		return nil
	})
	return changes[slices.IndexFunc(changes, atPath)]
}
