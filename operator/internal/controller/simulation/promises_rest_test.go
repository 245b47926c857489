package simulation

import (
	"slices"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// checkReady wants an addon that says Ready to be as declared, and to work. Call it when nothing has happened for a while.
func (a *addon) checkReady() {
	if !a.installed() || a.resource().Suspended() || !a.says(v1.ConditionReady) {
		return
	}
	v, status := a.values(), a.status()
	switch {
	case !a.saysReadyAtItsSpec():
		a.failf("it is Ready at an old spec")
	case readyPods(a.get(a.deployment)) == 0:
		a.failf("it is Ready with no pods")
	case !a.hasCurrentPassword():
		a.failf("it is Ready with an old password")
	case (a.spec.Chart.Verify != nil) != (status.Signature.Signer != ""):
		a.failf("it is Ready with the policy %v and the signer %q", a.spec.Chart.Verify, status.Signature.Signer)
	case v.Job != "" && !is(v.Job, good):
		a.failf("it is Ready, and its Job cannot have succeeded")
	case v.CRDVersions > 0 && a.get(a.widget) == nil:
		a.failf("it is Ready without its custom resource")
	case v.Shared && labelOf(a.get(sharedID)) != a.name:
		a.failf("it is Ready without %s", sharedID)
	case len(status.Contested) > 0:
	case a.image() != v.Image || colourOf(a.get(a.settings)) != v.Colour:
		a.failf("it is Ready, with the image %s and the colour %s", a.image(), colourOf(a.get(a.settings)))
	case v.Checks && answersBadly(a.behaviour(v.Image)) && a.spec.Checks == nil && !a.says(v1.ConditionUnverified):
		a.failf("it is Ready, and answers badly")
	}
	for _, id := range a.labelled() {
		if a.listed[id] && !a.newest().lists(id) && !a.mayKeep(id) {
			a.failf("it is Ready, and has not pruned %s", id)
		}
	}
}

// settle ends the faults, and wants each addon to come to rest: as Ready, as gone, or as held up for a cause that users have given.
func (w *world) settle() {
	w.logf("the faults end")
	w.faults = faults{}
	for _, a := range w.addons {
		a.cure()
		clear(a.blips)
	}
	if slices.ContainsFunc(w.addons, (*addon).restrained) {
		w.wait(aWhile)
	}
	for _, a := range w.addons {
		// An addon may miss a window while it waits for another, which has used that one.
		if a.spec.Windows != nil {
			w.wait(windowPeriod)
		}
	}
	w.wait(10 * timeout)
	// A contested field is repaired again only now, and the checks need time to follow.
	if slices.ContainsFunc(w.addons, func(a *addon) bool { return len(a.status().Contested) > 0 }) {
		w.wait(timeout)
	}
	w.checkLog()
	for _, a := range w.addons {
		a.checkAvailable()
		a.checkFailingIsShown()
		a.checkRolledBack()
		a.checkReady()
		a.checkTrialsGone()
		a.checkAtRest()
	}
	w.checkQuiet()
}

func (a *addon) checkTrialsGone() {
	for _, id := range a.listWhere(isTrial) {
		// The output of a trial that has failed stays until the next revision.
		kept := a.exists() && len(a.newest().Trials) > 0 && !a.says(v1.ConditionReady) && strings.HasSuffix(id.Name, "-output")
		if strings.Contains(id.Name, a.name+"-") && !kept {
			a.failf("a trial has left %s behind", id)
		}
	}
}

func (a *addon) checkAtRest() {
	if a.resource().Annotations[v1.SuspendUntilAnnotation] != "" && a.installed() {
		a.failf("a timed suspension has not ended")
	}
	if !a.exists() || a.resource().Suspended() {
		return
	}
	status, ready := a.status(), a.condition(v1.ConditionReady)
	switch {
	case !a.installed() && status.Deferred != nil && a.frozenUntil.After(a.clock.Now()):
	case !a.installed():
		a.failf("it is still being deleted: %s", ready.Message)
	case a.isPending(v1.CheckAnnotation, status.Acknowledged.Check) && a.saysLive() && !status.Pending.Resume:
		a.failf("it has not answered a request to run the checks")
	case ready.Reason == "RevisionLost", ready.Reason == "ObjectHeld" && !a.wantsWhatIsAnothers():
		a.failf("it is stalled by its own records: %s", ready.Message)
	case a.awaitsDependency() || a.wantsWhatIsAnothers():
	case strings.HasPrefix(ready.Reason, "Dependency"):
		a.failf("it blames a dependency that is Ready: %s", ready.Message)
	case slices.Contains([]string{"", "Progressing", "RepairFailed"}, ready.Reason):
		a.failf("it does not come to rest: %s: %s", ready.Reason, ready.Message)
	case status.Deferred != nil && a.frozenUntil.Before(a.clock.Now()) && !a.asksForWhatIsDenied():
		a.failf("it is still deferred: %+v", status.Deferred)
	case a.newest().Number <= a.owedRevision && status.Deferred == nil && ready.Reason != "Refused":
		a.failf("a retry was acknowledged at revision %d, and made none", a.owedRevision)
	}
}

// saysLive reports whether the addon says that it is Ready, or that it is rolled back to a revision which then runs well.
func (a *addon) saysLive() bool {
	runs := a.image() == imageOf(a.newest().object(a.deployment)) && is(a.image(), good) && readyPods(a.get(a.deployment)) > 0
	rolledBack := a.reason() == "RolledBack" && runs
	return rolledBack || a.says(v1.ConditionReady)
}

func (a *addon) awaitsDependency() bool {
	return slices.ContainsFunc(a.spec.DependsOn, func(d v1.Dependency) bool { return !a.named(d.Name).saysReadyAtItsSpec() })
}

// wantsWhatIsAnothers reports whether the addon asks for the shared ConfigMap, and may not have it.
func (a *addon) wantsWhatIsAnothers() bool {
	holder := a.named(labelOf(a.get(sharedID)))
	wanted := a.values().Shared || a.newest().lists(sharedID)
	if !wanted || holder == nil || holder == a {
		return false
	}
	// Until the revision that drops an object is healthy, a rollback may need it.
	// An Addon that has no revision yet is taken at its label.
	mayNeedIt := holder.listed[sharedID] || len(holder.revisions) == 0
	held := holder.exists() && mayNeedIt && !holder.saysLive()
	return held || holder.newest().lists(sharedID) || !a.spec.Adopt
}

// keepsTrying reports whether the addon asks for something that is refused, which is tried again now and then.
func (a *addon) keepsTrying() bool {
	denied := a.asksForWhatIsDenied() || colourOf(a.newest().object(a.settings)) == forbidden
	return denied || a.wantsWhatIsAnothers() || a.followsWindows()
}

// followsWindows reports whether the addon's status changes as a window opens: its own change is tried in each, or a dependency's is.
func (a *addon) followsWindows() bool {
	heldUp := a.awaitsDependency() || a.asksForWhatIsDenied() || a.wantsWhatIsAnothers()
	if a.spec.Windows != nil && heldUp {
		return true
	}
	return slices.ContainsFunc(a.spec.DependsOn, func(d v1.Dependency) bool { return a.named(d.Name).followsWindows() })
}

func (a *addon) asksForWhatIsDenied() bool {
	return a.values().Colour == forbidden || is(a.values().Image, privileged)
}

// checkQuiet wants an addon at rest to cost no requests, and a restart no writes.
func (w *world) checkQuiet() {
	quiet := slices.DeleteFunc(slices.Clone(w.addons), func(a *addon) bool { return !a.installed() || a.keepsTrying() })
	for _, a := range quiet {
		a.requests = 0
		w.woken[a.name] = true
	}
	w.wait(time.Minute)
	for _, a := range quiet {
		if a.requests > 0 {
			a.failf("at rest it makes %d requests", a.requests)
		}
		a.ownWrites = 0
	}
	w.startOperator()
	w.wait(time.Minute)
	for _, a := range quiet {
		if a.ownWrites > 0 {
			a.failf("a restart makes %d writes", a.ownWrites)
		}
	}
}

// checkWayOut wants sound specs to end as Ready, whatever came before. The shared ConfigMap is to go to one of the addons.
// One, which may be the same, gets every gate that a revision can have.
func (w *world) checkWayOut(gated *addon) {
	w.logf("every spec is put right")
	heir := pick(w, w.addons...)
	w.resumeAll()
	for _, a := range w.addons {
		if isDeleting(a.get(a.id)) {
			a.freeze(0)
		}
	}
	if slices.ContainsFunc(w.addons, func(a *addon) bool { return isDeleting(a.get(a.id)) }) {
		w.settle()
	}
	for _, a := range w.addons {
		a.owedRevision = 0
		a.editSpec(func(spec *v1.AddonSpec) { spec.Adopt = spec.Adopt || a == heir })
		v := values{Image: good + "-last", Colour: "last", CRDVersions: a.values().CRDVersions, Shared: a == heir}
		if a == gated {
			v.Hook = good
			v.Checks = true
			v.Trial = true
			v.Soak = true
		}
		a.setValues(v)
		a.setPassword("password-last")
		a.scaleAs("autoscaler", 1000)
	}
	for _, a := range w.addons {
		a.freeze(0)
	}
	w.settle()
	for _, a := range w.addons {
		if ready := a.condition(v1.ConditionReady); !a.says(v1.ConditionReady) {
			a.failf("there is no way out: %s: %s", ready.Reason, ready.Message)
		}
	}
}
