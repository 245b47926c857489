package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// checkWrite checks each write that the operator makes for an addon, as it takes effect and before the model has it.
func (a *addon) checkWrite(c change) {
	switch {
	case c.id == a.id:
		a.checkFinalizer(c)
		a.checkLogIsAhead(c)
		return
	case c.creates() && revisionOwner(c.next) != "":
		r := readRevision(c.next)
		a.checkStart(r)
		a.checkRollbackTarget(r)
		return
	case c.id.Namespace == operatorNamespace || isTrial(c.id):
		return
	}
	a.checkPermitted(c)
	a.checkUninstallWaits(c)
	a.checkOwnership(c)
	switch {
	case hookRun(c.old) != "" || hookRun(c.next) != "":
		a.checkHook(c)
	case c.id.IsJob():
	case c.deletes():
		a.checkDeletion(c)
		a.wantInLog(c.id)
	case a.serving.apply:
		a.wantInLog(c.id)
	}
	if c.creates() || c.deletes() {
		return
	}
	switch c.id {
	case a.deployment:
		a.checkDeployment(c)
	case crdID:
		a.checkCRD(c)
	}
}

// checkPermitted wants no write to an addon that has been orphaned or suspended.
func (a *addon) checkPermitted(c change) {
	now := a.clock.Now()
	switch {
	case a.known(a.gone):
		a.failf("it wrote %s, though the Addon is gone", c.id)
	case now.Before(a.suspendedUntil), c.id == a.deployment && now.Before(a.deploymentSuspendedUntil):
		a.failf("it wrote %s, which is suspended", c.id)
	}
}

// checkOwnership wants an object to be taken only from an addon that has let go of it, and only with spec.adopt.
func (a *addon) checkOwnership(c change) {
	holder := a.named(labelOf(c.old))
	switch {
	case holder == nil || holder == a:
	case c.deletes():
		a.failf("it deleted %s, which is %s's", c.id, holder.name)
	case holder.installed() && holder.newest().lists(c.id):
		a.failf("it took %s from %s, whose newest revision has it", c.id, holder.name)
	case c.id != crdID && !a.spec.Adopt:
		a.failf("it took %s from %s without spec.adopt", c.id, holder.name)
	}
}

func (a *addon) checkDeletion(c change) {
	uninstalling := isDeleting(a.get(a.id))
	newest := a.newest()
	image := imageOf(newest.object(a.deployment))
	switch {
	case c.id == crdID:
		a.failf("it deleted a CRD")
	case !a.listed[c.id]:
		a.failf("it deleted %s, which no revision has listed", c.id)
	case c.id == sharedID && slices.ContainsFunc(a.others(), (*addon).isAdopting):
		a.failf("it deleted %s, which another Addon is to adopt", c.id)
	case uninstalling && a.restrained() && !newest.lists(c.id):
		// While the uninstall is deferred, a revision may go on to prune.
	case uninstalling:
		if c.id != a.widget && a.listed[a.widget] && a.get(a.widget) != nil {
			a.failf("it deleted %s before its custom resource", c.id)
		}
	case a.mayBePrunedByPrevious(c.id):
	case newest.lists(c.id):
		a.failf("it deleted %s, which revision %d has", c.id, newest.Number)
	case newest.isRollback() && a.adopted == uidOf(c.old):
		a.failf("it deleted %s in a rollback, though that was there before the upgrade", c.id)
	case image != "" && !a.rolledOut[image]:
		a.failf("it pruned %s before the image %s had rolled out", c.id, image)
	}
}

// mayBePrunedByPrevious reports whether the revision before the newest was free to prune an object. If the answer to storing the newest is
// lost, the operator goes on with that one until its watch has told it.
func (a *addon) mayBePrunedByPrevious(id object.ID) bool {
	newest := a.newest()
	if a.known(newest.stored) || newest.isRollback() {
		return false
	}
	for _, r := range a.revisions {
		if r.Number == newest.Number-1 {
			return r.Number > 0 && !r.lists(id) && a.rolledOut[imageOf(r.object(a.deployment))]
		}
	}
	return false
}

// isAdopting reports whether the operator knows that an addon asks for the shared ConfigMap. A rollback sets the spec aside.
func (a *addon) isAdopting() bool {
	return a.known(a.adopting) && !a.newest().isRollback() && !a.rollbackIsPending()
}

func (a *addon) checkDeployment(c change) {
	from, to := field.At[int64](c.old, "spec", "replicas"), field.At[int64](c.next, "spec", "replicas")
	if a.autoscaled && from != to {
		a.failf("it moved the autoscaler's count from %d to %d", from, to)
	}
	for _, id := range a.runningHooks() {
		if a.holdsWrites(a.get(id)) {
			a.failf("it wrote %s while the hook %s runs", c.id, id)
		}
	}
	switch image := imageOf(c.next); {
	case image == imageOf(c.old):
	case image == a.untried:
		a.failf("it wrote the image %s, which has passed no trial", image)
	case image == a.inadmissible:
		a.failf("it wrote the image %s, whose pods admission refuses", image)
	case a.onlyImage != "" && image != a.onlyImage:
		a.failf("it wrote the image %s, where only %s is right", image, a.onlyImage)
	}
}

// holdsWrites reports whether a running hook is the newest revision's, and that revision cannot have timed out yet.
func (a *addon) holdsWrites(hook field.Tree) bool {
	newest := a.newest()
	if !strings.HasPrefix(hookRun(hook), fmt.Sprintf("%s/%d/", newest.UID, newest.Number)) {
		return false
	}
	// After a lost log, the status may be from before the post-hooks, and the revision is applied again.
	if strings.Contains(hookRun(hook), "/post-") && !a.forgottenAt.Before(createdAt(hook)) {
		return false
	}
	return a.clock.Since(newest.Created.Truncate(time.Second)) < timeout // The server keeps a Job's age in seconds.
}

// checkCRD wants no version to be taken away that another addon's chart has.
func (a *addon) checkCRD(c change) {
	for _, other := range a.others() {
		used := min(crdVersions(c.old), crdVersions(other.newest().object(crdID)))
		if other.installed() && crdVersions(c.next) < used {
			a.failf("it took a version out of the CRD, which %s has", other.name)
		}
	}
}

func hookRun(job field.Tree) string {
	return field.At[string](job, "metadata", "annotations", "ballast.sh/hook-run")
}

func (a *addon) runningHooks() []object.ID {
	return slices.DeleteFunc(a.list("Job"), func(id object.ID) bool {
		job := a.get(id)
		return labelOf(job) != a.name || hookRun(job) == "" || finished(job)
	})
}

// checkHook wants hooks to run once each, one at a time, and to their end or their timeout.
func (a *addon) checkHook(c change) {
	switch run := hookRun(c.next); {
	case c.creates():
		if a.hookRuns[run] {
			a.failf("it ran the hook %s again, as %s", c.id, run)
		}
		a.hookRuns[run] = true
		for _, other := range a.runningHooks() {
			if other != c.id {
				a.failf("it started the hook %s while %s runs", c.id, other)
			}
		}
	case c.deletes() && !finished(c.old) && a.clock.Since(createdAt(c.old)) < timeout:
		a.failf("it deleted the hook %s, which was running", c.id)
	}
}

// checkStart wants a revision to wait for its window, the end of a freeze and its dependencies. A rollback waits for nothing.
func (a *addon) checkStart(r *revision) {
	if r.isRollback() || r.Spec == nil {
		return
	}
	now := a.clock.Now()
	outsideWindows := len(r.Spec.Windows) > 0 && now.Sub(now.Truncate(windowPeriod)) >= time.Minute
	freshInstall := r.Number == 1 && !r.Spec.Adopt
	switch {
	case a.mayOverride():
	case now.Before(a.frozenUntil):
		a.failf("it started revision %d in a freeze", r.Number)
	case outsideWindows && !freshInstall:
		a.failf("it started revision %d outside a window", r.Number)
	}
	for _, named := range r.Spec.DependsOn {
		dependency := a.named(named.Name)
		// A change that overrides a freeze goes ahead of a dependency that works, and whose own change is deferred.
		overtakes := a.mayOverride() && dependency.reason() == "Deferred"
		// So does one that lets go of an object without which the dependency cannot become Ready.
		handsOver := labelOf(a.get(sharedID)) == a.name && !r.lists(sharedID) && dependency.needsSharedObject()
		if a.known(dependency.unready) && !overtakes && !handsOver {
			a.failf("it started revision %d, though %s is not Ready at its spec", r.Number, dependency.name)
		}
	}
}

// needsSharedObject reports whether the addon, or one that it depends on, asks to adopt the shared ConfigMap.
func (a *addon) needsSharedObject() bool {
	return a.adopting.since != 0 || slices.ContainsFunc(a.spec.DependsOn, func(d v1.Dependency) bool { return a.named(d.Name).needsSharedObject() })
}

// checkFinalizer wants an Addon with deletionPolicy Delete to outlast its objects and its revisions.
func (a *addon) checkFinalizer(c change) {
	released := isDeleting(c.old) && hasFinalizers(c.old) && !hasFinalizers(c.next)
	if !released || a.spec.DeletionPolicy != v1.DeletionDelete {
		return
	}
	if len(a.revisions) > 0 {
		a.failf("it let the Addon go, and left %d revisions", len(a.revisions))
	}
	for _, id := range a.labelled() {
		if a.listed[id] && !a.mayKeep(id) {
			a.failf("it let the Addon go, and left %s", id)
		}
	}
}

// labelled lists the objects that have the addon's label.
func (a *addon) labelled() []object.ID {
	return a.listWhere(func(id object.ID) bool { return labelOf(a.get(id)) == a.name })
}

// mayKeep reports whether an object may stay after the addon has dropped it: a CRD, what was left for another Addon to adopt,
// and what a rollback found adopted, or could not tell from that.
func (a *addon) mayKeep(id object.ID) bool {
	offered := id == sharedID && slices.ContainsFunc(a.others(), func(other *addon) bool { return other.spec.Adopt })
	return id == crdID || offered || a.unread[id] || a.adopted == uidOf(a.get(id))
}
