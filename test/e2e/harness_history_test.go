package e2e

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
)

// events returns what the operator's log answers to a query, oldest first.
func (o *testOperator) events(query store.Query) []store.Event {
	o.h.t.Helper()
	var events []store.Event
	o.h.eventually("the operator's history", func() (err error) {
		events, err = o.readEvents(query)
		return err
	})
	return events
}

func (o *testOperator) readEvents(query store.Query) ([]store.Event, error) {
	reader, err := o.History(o.h.ctx)
	if err != nil {
		return nil, err
	}
	page, err := store.ReadAll(o.h.ctx, reader, query)
	return page.Items, err
}

// logged returns the events of these types, or all of them, bookkeeping too.
func (o *testOperator) logged(types ...store.Type) []store.Event {
	o.h.t.Helper()
	return o.events(store.Query{Types: types, Bookkeeping: true})
}

// wantGap wants the operator's newest Gap to have this text in its message or cause.
func (o *testOperator) wantGap(text string) {
	o.h.t.Helper()
	o.h.eventually("a Gap that says "+text, func() error {
		gaps := o.logged(store.Gap)
		if len(gaps) == 0 || !strings.Contains(gaps[len(gaps)-1].Message+gaps[len(gaps)-1].Cause, text) {
			return fmt.Errorf("the Gaps are %+v", gaps)
		}
		return nil
	})
}

// historySecret returns one key of the operator's Secret.
func (h *harness) historySecret(key string) string {
	h.t.Helper()
	secret, err := h.Clientset.CoreV1().Secrets(ballast.Namespace).Get(h.ctx, ballast.HistorySecret, metav1.GetOptions{})
	h.check(err)
	return string(secret.Data[key])
}

// history returns the addon's events of these types, or with none its whole story, oldest first.
func (a *testAddon) history(types ...store.Type) []store.Event {
	a.h.t.Helper()
	return a.h.operator.events(store.Query{Addon: a.name, Types: types})
}

// waitEvents waits until the history has at least n events of a type, and returns all of that type.
func (a *testAddon) waitEvents(kind store.Type, n int) []store.Event {
	a.h.t.Helper()
	var events []store.Event
	a.h.eventually(fmt.Sprintf("%d %s events of %s", n, kind, a.name), func() (err error) {
		if events, err = a.h.operator.readEvents(store.Query{Addon: a.name, Types: []store.Type{kind}}); err == nil && len(events) < n {
			return fmt.Errorf("there are %d", len(events))
		}
		return err
	})
	return events
}

// changesTo returns the changes to a path that the addon's events of a type list, oldest first.
func (a *testAddon) changesTo(kind store.Type, path string) []store.Change {
	a.h.t.Helper()
	var changes []store.Change
	for _, event := range a.history(kind) {
		changes = append(changes, event.Changes...)
	}
	return slices.DeleteFunc(changes, func(c store.Change) bool { return c.Path != path })
}

// waitChange waits for an event of a type that lists a change to a path, and returns the first such change.
func (a *testAddon) waitChange(kind store.Type, path string) store.Change {
	a.h.t.Helper()
	var changes []store.Change
	a.h.eventually(fmt.Sprintf("a %s event of %s for %s", kind, a.name, path), func() error {
		if changes = a.changesTo(kind, path); len(changes) == 0 {
			return fmt.Errorf("the events of that type are %+v", a.history(kind))
		}
		return nil
	})
	return changes[0]
}
