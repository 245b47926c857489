package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/node"
)

func TestARolloutDeletesOnlyOnceItHasPassedAndThenWaveByWave(t *testing.T) {
	f := startSlicedFleet(t, "canary", "us")
	const needsBase = `dependsOn: [{name: "{context}-base"}]`
	prune := []string{"--wave=canary", "--wave=us", "--prune"}
	quick := append(prune[:3:3], "--no-review", "--undo")
	f.rollOut(specs{"web": firstInstall, "base": "deletionPolicy: Delete", "top": "{deletionPolicy: Delete, " + needsBase + "}", "orphan": "{}"}, quick...).wantCode(0)
	wantThere := func(context string) {
		t.Helper()
		for _, addon := range []string{"base", "top", "orphan"} {
			if live := f.addonIn(context, addon).get(); live.DeletionTimestamp != nil {
				f.fail("%s is being deleted", live.Name)
			}
		}
	}
	upgrade := specs{"web": soundUpgrade}

	f.rollOut(upgrade, append(prune, "--dry-run")...).wantCode(0).wantOutput("Deployment "+f.namespace+"/"+f.nameOf("us", "top"), "Yet to be deleted")
	f.rollOut(specs{"web": needsBase}, quick...).wantCode(1).wantOutput("wrote nothing", "spec.dependsOn")
	f.rollOut(upgrade, append(quick, "typo")...).wantCode(2).wantOutput(`named "typo"`)
	nothing := f.writeFiles(map[string]string{"other.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: x}}"})
	f.addonctl(f.args(nothing, quick)...).wantCode(2).wantOutput("would delete every one")
	f.rollOut(specs{"web": soundUpgrade, "us/web": brokenUpgrade}, quick...).wantCode(1).wantOutput("Stopped in wave 2")
	wantThere("canary")

	// A freeze holds back even an Addon whose objects would stay.
	f.addonctl("freeze", f.nameOf("us", "orphan")).wantCode(0)
	junit := filepath.Join(t.TempDir(), "junit.xml")
	r := f.rollOut(upgrade, append(quick, "--retry", "--junit", junit, "--soak=1s")...).wantCode(1).wantOutput("Deferred", "is frozen")
	top, base := strings.Index(r.Stderr, "Deleted Addon "+f.nameOf("canary", "top")), strings.Index(r.Stderr, "Deleted Addon "+f.nameOf("canary", "base"))
	if top < strings.Index(r.Stderr, "[us] Passed") || base < top || !strings.Contains(r.Stderr[base:], "[canary] Waiting for") {
		f.fail("want every upgrade, then the dependent, then its dependency, and then a soak:\n%s", r.Stderr)
	}
	wantSame(f.harness, "the failures in the report", f.readJUnit(junit).Failures, 1)
	wantThere("us")
	f.wantImage("web", "web:2", f.contexts...)

	f.addonctl("unfreeze", f.nameOf("us", "orphan")).wantCode(0)
	var report struct{ Items []struct{ Deleted []string } }
	f.rollOut(upgrade, append(quick, "-o", "json")...).wantCode(0).decode(&report)
	wantSame(f.harness, "the deletions", []int{len(report.Items[0].Deleted), len(report.Items[1].Deleted)}, []int{0, 3})
	for _, context := range f.contexts {
		f.addonIn(context, "orphan").waitGone()
		f.wantImage("orphan", "web:1", context)
		f.object("Deployment", f.nameOf(context, "base")).waitGone()
	}
}

func TestADeletionThatHarmsAnotherAddonReachesNoLaterWave(t *testing.T) {
	f := startSlicedFleet(t, "canary", "us")
	args := []string{"--wave=canary", "--wave=us", "--prune", "--no-review"}
	f.rollOut(specs{"web": firstInstall, "needed": "deletionPolicy: Delete"}, args...).wantCode(0)

	// With only the deletion named, no addon of the files is selected.
	args = append(args, f.nameOf("canary", "needed"), f.nameOf("us", "needed"), "--soak=1h")
	p := f.background(f.command("addonctl", f.args(f.files(specs{"web": firstInstall}), args)...))
	f.waitPrinted(p, "[canary] Waiting for "+f.nameOf("canary", "web")+": soaking")
	f.rulePods(allPods(node.Hold))
	f.wantExit(p, 1, "SoakFailed", "Stopped in wave 1")
	f.addonIn("us", "needed").get()
}

func TestAFreezeHoldsBackAnUninstallUntilSomeoneLetsItThrough(t *testing.T) {
	h := shared(t)
	a := h.install(namedChart(), withSpec("deletionPolicy: Delete"))
	h.addonctl("freeze", a.name).wantCode(0)
	a.delete()
	h.addonctlWait(a.name).wantCode(1).wantOutput("Deferred", "its objects stay for now")
	a.waitCondition(v1.ConditionAvailable, v1.ReasonServing)
	settings := h.object("ConfigMap", a.name)
	settings.patch("kubectl-edit", "data: {colour: red}")
	settings.waitField(".data.colour", "blue")
	h.wantNoRequests(h.settle())

	h.addonctl("retry", a.name, "--now", "--reason=it must go").wantCode(0)
	a.waitGone()
	settings.waitGone()
}

func TestDeletingTheCRDEndsAFrozenUninstallAndLeavesItsObjects(t *testing.T) {
	h := isolated(t)
	h.startOperator()
	a := h.install(namedChart(), withSpec("deletionPolicy: Delete"))
	h.addonctl("freeze", a.name).wantCode(0)
	a.delete()
	a.waitCondition(v1.ConditionReconciling, "Deferred")
	h.kubectl("delete", "crd/addons.ballast.sh", "--timeout="+patience.String())
	h.object("Deployment", a.name).get()
}
