package e2e

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/chartrepo"
)

// chartFiles is a chart, written inline. Chart.yaml may be left out.
type chartFiles = chartrepo.Files

// testAddon is a handle on an Addon.
type testAddon struct {
	h    *harness
	name string
}

// addon returns a handle on an Addon, which need not exist.
func (h *harness) addon(name string) *testAddon { return &testAddon{h: h, name: name} }

// publish puts a chart in the test's repository, as the next version under that name: 1.0.0, 2.0.0 and so on.
func (h *harness) publish(name string, files chartFiles) v1.Chart {
	h.t.Helper()
	chart, err := h.repo.Publish(name, files)
	h.check(err)
	return chart
}

// createAddon creates an Addon for the namespace, and does not wait. Its name, and its chart's, is h.name
// unless withName says otherwise. With nil for the files, an edit such as withChart must give the chart.
func (h *harness) createAddon(files chartFiles, edits ...addonEdit) *testAddon {
	h.t.Helper()
	addon := h.newAddon(edits...)
	if files != nil {
		addon.Spec.Chart = h.publish(addon.Name, files)
	}
	// Discovery may lag behind a CRD that a new operator has just made.
	h.check(retry.OnError(conflictRetries, meta.IsNoMatchError, func() error { return h.Client.Create(h.ctx, addon) }))
	return h.addon(addon.Name)
}

// install is createAddon and waitReady.
func (h *harness) install(files chartFiles, edits ...addonEdit) *testAddon {
	h.t.Helper()
	a := h.createAddon(files, edits...)
	a.waitReady()
	return a
}

func (a *testAddon) read() (*v1.Addon, error) {
	addon := &v1.Addon{}
	return addon, a.h.Client.Get(a.h.ctx, client.ObjectKey{Name: a.name}, addon)
}

func (a *testAddon) get() *v1.Addon {
	a.h.t.Helper()
	addon, err := a.read()
	a.h.check(err)
	return addon
}

// update edits the Addon, and does not wait.
func (a *testAddon) update(edits ...addonEdit) {
	a.h.t.Helper()
	a.h.check(retry.RetryOnConflict(conflictRetries, func() error {
		addon, err := a.read()
		if err != nil {
			return err
		}
		for _, edit := range edits {
			edit(addon)
		}
		return a.h.Client.Update(a.h.ctx, addon)
	}))
}

// setChart publishes the files as the chart's next version and moves the Addon to it. It does not wait.
func (a *testAddon) setChart(files chartFiles, edits ...addonEdit) {
	a.h.t.Helper()
	a.update(append(edits, withChart(a.h.publish(a.name, files)))...)
}

// upgrade is update and waitReady.
func (a *testAddon) upgrade(edits ...addonEdit) *v1.Addon {
	a.h.t.Helper()
	a.update(edits...)
	return a.waitReady()
}

// delete does not wait; waitGone does.
func (a *testAddon) delete() {
	a.h.t.Helper()
	a.h.check(a.h.Client.Delete(a.h.ctx, &v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: a.name}}))
}

func (a *testAddon) waitGone() {
	a.h.t.Helper()
	a.h.object("Addon.ballast.sh", a.name).waitGone()
}

// waitFor waits until the status is that of the current generation, and the condition holds.
func (a *testAddon) waitFor(what string, holds func(*v1.Addon) bool) *v1.Addon {
	a.h.t.Helper()
	var addon *v1.Addon
	a.h.eventually("Addon "+a.name+": "+what, func() (err error) {
		if addon, err = a.read(); err != nil {
			return err
		}
		if addon.Status.ObservedGeneration != addon.Generation || !holds(addon) {
			return fmt.Errorf("not so at generation %d", addon.Generation)
		}
		return nil
	})
	return addon
}

// waitReady waits for Ready at the current generation. After editing a valuesFrom or an annotation,
// which bumps no generation, use waitRevision or waitFor.
func (a *testAddon) waitReady() *v1.Addon {
	a.h.t.Helper()
	return a.waitFor("Ready", addonIsReady)
}

// waitRevision waits until the addon is Ready at this revision.
func (a *testAddon) waitRevision(revision int64) *v1.Addon {
	a.h.t.Helper()
	return a.waitFor(fmt.Sprintf("Ready at revision %d", revision), func(addon *v1.Addon) bool {
		return addonIsReady(addon) && addon.Status.Revision == revision
	})
}

func addonIsReady(addon *v1.Addon) bool {
	return meta.IsStatusConditionTrue(addon.Status.Conditions, v1.ConditionReady)
}

// waitCondition waits until a condition is True, with this reason (if not "") and a message that has each of the texts.
func (a *testAddon) waitCondition(kind, reason string, texts ...string) metav1.Condition {
	a.h.t.Helper()
	var found *metav1.Condition
	a.waitFor(fmt.Sprintf("%s %s %q", kind, reason, texts), func(addon *v1.Addon) bool {
		found = meta.FindStatusCondition(addon.Status.Conditions, kind)
		return found != nil && found.Status == metav1.ConditionTrue &&
			(reason == "" || found.Reason == reason) && len(missingFrom(found.Message, texts)) == 0
	})
	return *found
}

// waitStalled is waitCondition for Stalled.
func (a *testAddon) waitStalled(reason string, texts ...string) metav1.Condition {
	a.h.t.Helper()
	return a.waitCondition(v1.ConditionStalled, reason, texts...)
}

// waitNot waits until a condition is absent or not True.
func (a *testAddon) waitNot(kind string) *v1.Addon {
	a.h.t.Helper()
	return a.waitFor("not "+kind, func(addon *v1.Addon) bool {
		return !meta.IsStatusConditionTrue(addon.Status.Conditions, kind)
	})
}

func (a *testAddon) waitRolledBack() {
	a.h.t.Helper()
	a.waitFor("the rollback to finish", func(addon *v1.Addon) bool {
		return addon.Status.RolledBackTo != nil && addon.Status.Phase == "Complete"
	})
}

// waitYieldedFor waits until the status yields a path for a reason, and returns to whom.
func (a *testAddon) waitYieldedFor(path, reason string) string {
	a.h.t.Helper()
	matches := func(y v1.YieldedField) bool { return y.Path == path && y.Reason == reason }
	yielded := a.waitFor(path+" yielded as "+reason, func(addon *v1.Addon) bool {
		return slices.ContainsFunc(addon.Status.Yielded, matches)
	}).Status.Yielded
	return yielded[slices.IndexFunc(yielded, matches)].To
}

func (a *testAddon) waitFinalizer() {
	a.h.t.Helper()
	a.waitFor("its finalizer", func(addon *v1.Addon) bool { return slices.Contains(addon.Finalizers, v1.Finalizer) })
}

// storedRevisions counts the Secrets that hold the addon's revisions.
func (a *testAddon) storedRevisions() int {
	a.h.t.Helper()
	return len(a.h.in(ballast.Namespace).list("Secret", "ballast.sh/revision-of="+a.name))
}
