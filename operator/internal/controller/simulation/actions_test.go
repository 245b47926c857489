package simulation

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// actions are all that can happen to an addon or around it. One that is listed twice happens twice as often.
var actions = []func(*addon){
	// Users change the spec.
	(*addon).changeValues, (*addon).changeValues, (*addon).changeValues, (*addon).rotatePassword,
	(*addon).switchOnFailure, (*addon).switchSkip, (*addon).switchPolicy, (*addon).switchDeletionPolicy, (*addon).switchDependencies,
	(*addon).upgradeBadly, (*addon).upgradeBadly, (*addon).fixOutage,
	(*addon).changeWithDependency, (*addon).takeSharedObject, (*addon).takeSharedObject,
	// Users make requests.
	(*addon).rollBack, (*addon).retry, (*addon).retryNow, (*addon).askForChecks, (*addon).fixByHand,
	(*addon).switchSuspension, (*addon).suspendForAWhile, (*addon).suspendDeployment, (*addon).switchFreeze, (*addon).switchWindows,
	(*addon).uninstall, (*addon).uninstallInFreeze, (*addon).recreate,
	// Others write to the objects.
	(*addon).editObject, (*addon).editObject, (*addon).editDuringHook, (*addon).autoscale, (*addon).scaleToZero, (*addon).restartPod,
	// Things break.
	(*addon).switchWebhook, (*addon).switchFlakiness, (*addon).switchPodNetwork, (*addon).planCrash, (*addon).planCrash,
	(*addon).switchAilment, (*addon).switchShortage, (*addon).blip,
	(*addon).startOperator, (*addon).loseLog, (*addon).restoreEtcd, (*addon).restoreBackup,
	// Time passes.
	(*addon).runWorkloads, (*addon).pause, (*addon).pause, (*addon).pause, (*addon).rest, (*addon).rest,
}

func pick[T any](w *world, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

// unique returns a name that has not been used yet.
func (w *world) unique(prefix string) string { return fmt.Sprint(prefix, "-", len(w.trace)) }

// act does one thing to an addon, and gives the operator a moment. An Addon that is gone is made again, sooner or later.
func (a *addon) act() {
	if a.exists() {
		pick(a.world, actions...)(a)
	} else {
		pick(a.world, (*addon).makeAgain, (*addon).changeValues, (*addon).editObject, (*addon).pause, (*addon).startOperator)(a)
	}
	a.moment()
}

// moment lets the operator take a few steps on caches that may be behind.
func (w *world) moment() {
	for range w.random.IntN(4 + len(w.addons)) {
		w.watches.deliver(func() bool { return !w.oneIn(4) })
		w.step()
		w.clock.Step(50 * time.Millisecond)
	}
}

func (a *addon) changeValues() {
	w := a.world
	a.setValues(values{
		Image:       a.unique(pick(w, good, good, good, good, good, good, good, broken, huge, fatal, privileged, wrong, erratic, hangs)),
		Colour:      pick(w, "red", "red", "green", "green", "blue", "blue", forbidden),
		Extra:       pick(w, "", "extra-a", "extra-b"),
		Hook:        pick(w, "", "", "", good, good, good, broken, hangs),
		Job:         pick(w, "", "", "", good, good+"-2", broken),
		Checks:      a.oneIn(2),
		Trial:       a.oneIn(2),
		Soak:        a.oneIn(3),
		CRDVersions: pick(w, 0, 0, 1, 2),
		Shared:      a.values().Shared,
	})
}

// upgradeBadly goes from an image that passes its checks to one that answers badly. The old pod may give one wrong answer just before,
// and something else may change before the verdict.
func (a *addon) upgradeBadly() {
	v := values{Image: a.unique(good), Colour: "red", Checks: true, CRDVersions: a.values().CRDVersions, Shared: a.values().Shared}
	if !a.passing || !a.values().Checks {
		a.setValues(v)
		a.wait(20 * time.Second)
	}
	if a.oneIn(2) {
		a.blip()
	}
	v.Image = a.unique(pick(a.world, wrong, wrong, erratic, hangs))
	v.Trial = a.oneIn(4)
	v.Soak = a.oneIn(3) || is(v.Image, erratic)
	a.setValues(v)
	a.wait(pick(a.world, 2*time.Second, 3*time.Second, 4*time.Second))
	pick(a.world, a.rotatePassword, a.rotatePassword, a.rotatePassword, a.startOperator, a.loseLog, a.pause)()
	pick(a.world, a.rest, a.rest, a.rest, a.pause)()
}

// fixOutage has the addon go down, whatever it was doing, and then gives it a good spec. There may be no room for its trial.
func (a *addon) fixOutage() {
	a.fallIll(pick(a.world, evicted, evicted, wrong, hangs))
	if a.oneIn(2) {
		a.switchShortage()
	}
	a.wait(20 * time.Second)
	a.checkAvailable()
	v := a.values()
	a.setValues(values{Image: a.unique(good), Colour: "red", Checks: v.Checks, Trial: true, CRDVersions: v.CRDVersions, Shared: v.Shared})
	a.checkFix()
}

func (a *addon) rotatePassword() {
	a.logf("the password is rotated")
	a.setPassword(a.unique("password"))
}

func (a *addon) switchOnFailure() {
	a.editSpec(func(spec *v1.AddonSpec) { spec.OnFailure = pick(a.world, v1.FailureHold, v1.FailureRollback) })
	a.logf("onFailure becomes %s", a.spec.OnFailure)
}

func (a *addon) switchSkip() {
	a.editSpec(func(spec *v1.AddonSpec) { spec.Checks = pick(a.world, nil, []v1.Check{{Name: "answers", Skip: true}}) })
	a.logf("spec.checks becomes %v", a.spec.Checks)
}

func (a *addon) switchDeletionPolicy() {
	a.setDeletionPolicy(pick(a.world, v1.DeletionDelete, v1.DeletionOrphan))
}

// switchDependencies chooses among the addons that come later in the world's order, so there is no cycle.
func (a *addon) switchDependencies() {
	later := slices.Clone(a.addons[slices.Index(a.addons, a)+1:])
	a.setDependencies(slices.DeleteFunc(later, func(*addon) bool { return a.oneIn(2) })...)
}

// changeWithDependency changes the addon and then one that it depends on, as far apart as the edits of one apply may be.
func (a *addon) changeWithDependency() {
	a.changeValues()
	if len(a.spec.DependsOn) > 0 {
		a.wait(pick(a.world, 0, 1500*time.Millisecond))
		a.named(pick(a.world, a.spec.DependsOn...).Name).changeValues()
		a.pause()
	}
}

// takeSharedObject moves the shared ConfigMap to this addon, as the manual says to. The edits arrive in either order, or the others
// forget to drop it.
func (a *addon) takeSharedObject() {
	edits := []func(){a.adoptSharedObject}
	for _, other := range a.others() {
		if other.installed() && other.values().Shared && !a.oneIn(5) {
			edits = append(edits, other.dropSharedObject)
		}
	}
	a.random.Shuffle(len(edits), func(i, j int) { edits[i], edits[j] = edits[j], edits[i] })
	for _, edit := range edits {
		edit()
		a.moment()
	}
}

func (a *addon) adoptSharedObject() {
	a.editSpec(func(spec *v1.AddonSpec) { spec.Adopt = true })
	a.editValues(func(v *values) { v.Shared = true })
}

func (a *addon) dropSharedObject() { a.editValues(func(v *values) { v.Shared = false }) }

func (a *addon) rollBack() { a.askForRollback(a.random.Int64N(a.newest().Number + 1)) }

// retry breaks the operator, if it can, between its acknowledgement of the retry and the revision that this calls for.
func (a *addon) retry() {
	a.onlyImage = ""
	a.drain()
	before, token := a.newest(), a.unique("token")
	a.annotate(v1.RetryAnnotation, token)
	a.watches.deliverAll()
	a.step()
	if before.isRollback() && a.status().Acknowledged.Retry == token && a.newest() == before {
		a.owedRevision = before.Number
		pick(a.world, a.startOperator, a.loseLog, a.drain)()
	}
}

func (a *addon) askForChecks() { a.annotate(v1.CheckAnnotation, a.unique("token")) }

func (a *addon) switchSuspension() {
	a.annotate(v1.SuspendAnnotation, fmt.Sprint(!a.resource().Suspended()))
}

// fixByHand sets an image on a suspended addon, puts the same in its spec, and resumes it.
func (a *addon) fixByHand() {
	a.annotate(v1.SuspendUntilAnnotation, "")
	a.annotate(v1.SuspendAnnotation, "true")
	a.settle()
	if !a.installed() || a.get(a.deployment) == nil || a.rollbackIsPending() {
		return
	}
	v := values{Image: a.unique(good), Colour: "red", Hook: pick(a.world, "", good), Shared: a.values().Shared}
	a.setImageAs("kubectl", v.Image)
	a.setValues(v)
	a.editSpec(func(spec *v1.AddonSpec) { spec.OnFailure = v1.FailureHold })
	// If the new spec has to wait, the old revision is repaired meanwhile. That spares only what was edited during the suspension.
	if a.spec.DependsOn != nil || a.wantsWhatIsAnothers() {
		a.drain()
	}
	a.annotate(v1.SuspendAnnotation, "false")
	if !a.newest().isRollback() && !a.restrained() {
		a.onlyImage = v.Image
	}
}

// uninstall deletes the Addon, with either policy. The operator may not have seen that policy yet.
func (a *addon) uninstall() {
	a.switchDeletionPolicy()
	pick(a.world, a.drain, a.drain, a.moment)()
	a.deleteAddon()
}

func (a *addon) deleteAddon() {
	a.logf("the Addon is deleted")
	if a.installed() {
		a.deletedInFreeze = a.clock.Now().Before(a.frozenUntil) && a.says(v1.ConditionReady)
	}
	// Once a restore has dropped the managedFields, only the Addon knows who scales.
	if deployment := a.objects[a.deployment]; deployment != nil && !bytes.Contains(deployment.json, []byte(`"autoscaler"`)) {
		a.autoscaled = false
	}
	a.delete(a.id)
}

// restoreLabel puts back one that a rival has stripped. Nothing else tells a new Addon what is Ballast's.
func (a *addon) restoreLabel() {
	a.edit(a.deployment, "", func(deployment field.Tree) {
		field.Set(deployment, field.Named("metadata", "labels", v1.AddonLabel), a.name)
	})
}

// recreate deletes the Addon and makes it again at once, as a GitOps tool may.
func (a *addon) recreate() {
	a.deleteAddon()
	if a.oneIn(2) {
		a.drain()
	}
	a.makeAgain()
}

func (a *addon) makeAgain() {
	if !a.exists() {
		a.logf("the Addon is made again")
		a.editSpec(func(*v1.AddonSpec) {})
	}
}

func (a *addon) editObject() {
	edit := pick(a.world, "colour", "colour", "image", "label", "delete")
	a.logf("a rival edits an object: %s", edit)
	switch edit {
	case "colour":
		a.setColourAs("rival", "rival")
	case "image":
		a.setImageAs("rival", good+"-rival")
	case "label":
		a.stripLabel()
	case "delete":
		id := pick(a.world, a.settings, a.login, a.deployment, a.widget, sharedID)
		a.logf("it deletes %s", id)
		a.delete(id)
	}
}

// editDuringHook has a slow hook edit the Deployment, as one that migrates data may. Ballast sees that as drift.
func (a *addon) editDuringHook() {
	a.editValues(func(v *values) { v.Hook = hangs })
	a.wait(5 * time.Second)
	a.logf("a hook edits the Deployment")
	a.setImageAs("migration", good+"-read-only")
}

// stripLabel leaves alone a Deployment that nothing but its label shows to be Ballast's, as after a restore.
func (a *addon) stripLabel() {
	deployment := a.objects[a.deployment]
	hasOwnRevision := a.exists() && a.newest().UID == uidOf(a.get(a.id))
	if deployment != nil && hasOwnRevision && bytes.Contains(deployment.json, []byte(`"manager":"ballast"`)) {
		a.edit(a.deployment, "rival", func(deployment field.Tree) { field.Remove(deployment, field.Named("metadata", "labels")) })
	}
}

// autoscale is by an HPA if there is one, and otherwise by a program that Ballast knows only from managedFields.
func (a *addon) autoscale() {
	a.logf("the autoscaler scales")
	a.autoscaled = a.get(a.deployment) != nil
	a.scaleAs("autoscaler", len(a.trace))
}

func (a *addon) scaleToZero() {
	if a.get(a.hpa) != nil {
		a.logf("someone scales to 0")
		a.scaleAs("kubectl", 0)
	}
}

func (a *addon) restartPod() {
	a.logf("the pod restarts")
	a.edit(a.pod, "", func(pod field.Tree) {
		container := field.At[[]any](pod, "status", "containerStatuses")[0].(field.Tree)
		container["restartCount"] = field.At[int64](container, "restartCount") + 1
	})
}

func (w *world) pause() { w.wait(pick(w, time.Second, 5*time.Second, 20*time.Second)) }

// rest lets every limit pass, with the faults as they are.
func (w *world) rest() {
	w.logf("time passes")
	w.wait(3 * timeout)
	for _, a := range w.addons {
		a.checkAvailable()
		if !w.flaky && !a.restrained() {
			a.checkFailingIsShown()
			a.checkRolledBack()
			a.checkReady()
			a.holdRollback()
		}
	}
}

// holdRollback notes that a rollback has undone the values and not the password. A new password must then not bring the undone
// image back. A rollback to what an adoption found has no spec, and ends at any change.
func (a *addon) holdRollback() {
	rolledBack := a.reason() == "RolledBack" && a.saysLive() && a.newest().Spec != nil
	if rolledBack && !a.resource().Suspended() && len(a.status().Contested) == 0 && a.hasCurrentPassword() {
		a.onlyImage = a.image()
	}
}
