package e2e

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
)

func (h *harness) copyClient() dynamic.ResourceInterface {
	return h.Dynamic.Resource(v1.GroupVersion.WithResource("addonhistories")).Namespace(ballast.Namespace)
}

// removeCopy deletes the copy of history, which the next operator would otherwise carry on from.
func (h *harness) removeCopy(ctx context.Context) error {
	return client.IgnoreNotFound(h.copyClient().DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
}

// segments lists the AddonHistory objects, oldest first.
func (h *harness) segments() []unstructured.Unstructured {
	h.t.Helper()
	list, err := h.copyClient().List(h.ctx, metav1.ListOptions{})
	h.check(err)
	return list.Items
}

func (r commandResult) events() []store.Event {
	r.h.t.Helper()
	var list struct{ Items []store.Event }
	r.decode(&list)
	return list.Items
}

func withoutPasses(events []store.Event) []store.Event {
	return slices.DeleteFunc(events, func(e store.Event) bool { return e.Type == store.Suppressed })
}

// waitCopied waits until the copy has the operator's last status and all that is no bookkeeping, and returns those events.
func (h *harness) waitCopied() (events []store.Event) {
	h.t.Helper()
	h.eventually("the copy of history to catch up", func() error {
		events = withoutPasses(h.operator.events(store.Query{}))
		wanted := append(h.operator.logged(store.Reported), events[len(events)-1])
		result := h.run(h.historyUnaided("history", "--copy", "--verbose", "--limit=200", "-o", "json"))
		if result.Code != 0 {
			return fmt.Errorf("it cannot be read: %s", result.Stderr)
		}
		copied := result.events()
		for _, e := range wanted[max(len(wanted)-2, 0):] {
			if last := copied[len(copied)-1]; last.Time.Before(e.Time) {
				return fmt.Errorf("it ends with %s %d, before %s %d", last.Type, last.Seq, e.Type, e.Seq)
			}
		}
		return nil
	})
	return events
}
