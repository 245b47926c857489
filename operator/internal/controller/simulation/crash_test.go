package simulation

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// outline is the cluster without what may differ between two sound runs: versions, UIDs, addresses and times.
func (w *world) outline() (outline map[string]field.Tree, hookRuns int) {
	outline = map[string]field.Tree{}
	for _, id := range w.list("") {
		tree := w.copyOf(id)
		if id.Namespace == operatorNamespace || isTrial(id) {
			tree = nil
		} else {
			tree["metadata"] = field.Tree{"labels": field.At[any](tree, "metadata", "labels"), "owners": field.At[any](tree, "metadata", "managedFields")}
		}
		for _, condition := range field.At[[]any](tree, "status", "conditions") {
			delete(condition.(field.Tree), "lastTransitionTime")
			// After a restart, pods that are down may have been stopped by a hook. So the timeout ends the revision, and not the outage.
			condition.(field.Tree)["message"], _, _ = strings.Cut(field.At[string](condition, "message"), " failed: ")
		}
		delete(field.At[field.Tree](tree, "status"), "podIP")
		for _, check := range field.At[[]any](tree, "status", "checks") {
			delete(check.(field.Tree), "digest") // Its key is random.
		}
		outline[id.String()] = tree
	}
	for _, a := range w.addons {
		hookRuns += len(a.hookRuns)
	}
	return outline, hookRuns
}

func TestACrashAtAnyWriteEndsAsTheCleanRunDoes(t *testing.T) {
	first, second := values{Image: good, Colour: "red", Extra: "extra-a", Hook: good, Job: good}, values{Image: good + "-2", Colour: "blue", Hook: good, Job: good + "-2"}
	crashAtEachWrite(t, 1, []step{
		{"install", func(web *addon) {
			web.setValues(first)
			web.setDeletionPolicy(v1.DeletionDelete)
		}},
		{"upgrade", func(web *addon) { web.setValues(second) }},
		{"rollback", func(web *addon) { web.askForRollback(1) }},
		{"failed upgrade", func(web *addon) { web.setValues(values{Image: fatal, Colour: "green", Extra: "extra-b", Hook: good}) }},
		{"uninstall", func(web *addon) { web.deleteAddon() }},
	})
}

func TestACrashAtAnyWriteOfATrialLeavesNothingBehind(t *testing.T) {
	checked := func(image string) values {
		return values{Image: image, Colour: image, Checks: true, Trial: true, Soak: true}
	}
	crashAtEachWrite(t, 1, []step{
		{"install", func(web *addon) { web.setValues(checked(good)) }},
		{"upgrade", func(web *addon) { web.setValues(checked(good + "-2")) }},
		{"failed trial", func(web *addon) {
			web.setValues(checked(wrong))
			web.onlyImage = good + "-2"
		}},
		{"failed check", func(web *addon) {
			web.setValues(values{Image: wrong + "-2", Colour: "red", Checks: true})
		}},
	})
}

func TestACrashAtAnyWriteOfAMoveDeletesNothing(t *testing.T) {
	crashAtEachWrite(t, 2, []step{
		{"install", func(web *addon) {
			web.named("dns").setValues(values{Image: good, Colour: "red", CRDVersions: 1, Shared: true})
			web.setValues(values{Image: good, Colour: "red", CRDVersions: 1})
			web.setDependencies(web.named("dns"))
		}},
		{"move", func(web *addon) {
			web.named("dns").dropSharedObject()
			web.adoptSharedObject()
		}},
	})
}

// If the lost answer is the one for the new revision's Secret, the old revision goes on for a moment, and starts its next hook.
func TestALostAnswerStartsNoHookBesideAnother(t *testing.T) {
	for at, writes := 1, 1; at <= writes; at++ {
		web := newWorld(0, 1).named("web")
		if failure := web.play(func() {
			web.setValues(values{Image: good, Colour: "red"})
			web.wait(timeout)
			web.setValues(values{Image: good + "-2", Colour: "green", Hook: good})
			web.drain()
			before := web.writes
			web.loseAnswerAt = before + at
			web.setValues(values{Image: good + "-3", Colour: "blue", Hook: good})
			web.wait(timeout)
			writes = web.writes - before
			web.wantImage(good + "-3")
		}); failure != "" {
			t.Fatalf("with no answer to write %d: %s\n%s", at, failure, strings.Join(web.trace, "\n"))
		}
	}
}

type step struct {
	name string
	do   func(web *addon)
}

func crashAtEachWrite(t *testing.T, addons int, steps []step) {
	for i, step := range steps {
		t.Run(step.name, func(t *testing.T) {
			t.Parallel()
			// run makes the operator die at a write of this step, counted from 1, and returns the world and how many writes the step took.
			run := func(crashAt int, afterEffect, loseLog bool) (w *world, writes int) {
				w = newWorld(0, addons)
				if failure := w.play(func() {
					for _, earlier := range steps[:i] {
						earlier.do(w.named("web"))
						w.wait(3 * timeout)
					}
					before := w.writes
					w.faults = faults{crashAt: before + crashAt, crashAfter: afterEffect, crashLosesLog: loseLog}
					step.do(w.named("web"))
					w.wait(3 * timeout)
					writes = w.writes - before
					w.settle()
				}); failure != "" {
					t.Fatalf("%s, with a crash at write %d: %s\n%s", step.name, crashAt, failure, strings.Join(w.trace, "\n"))
				}
				return w, writes
			}
			clean, writes := run(0, false, false)
			want, wantRuns := clean.outline()
			if t.Logf("the %s takes %d writes", step.name, writes); writes == 0 {
				t.Fatal("so nothing is tested")
			}
			for crashAt := 1; crashAt <= writes; crashAt++ {
				for _, how := range []struct{ afterEffect, loseLog bool }{{false, false}, {true, false}, {true, true}} {
					w, _ := run(crashAt, how.afterEffect, how.loseLog)
					got, runs := w.outline()
					if diff := cmp.Diff(want, got); diff != "" || runs != wantRuns {
						t.Fatalf("%s, with a crash at write %d (%+v): %d runs of hooks, want %d; the cluster (-clean +crashed):\n%s\n%s",
							step.name, crashAt, how, runs, wantRuns, diff, strings.Join(w.trace, "\n"))
					}
				}
			}
		})
	}
}
