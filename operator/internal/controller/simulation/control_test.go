package simulation

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

func TestWindowsAndFreezesDelayOnlyTheStartOfARevision(t *testing.T) {
	for name, restrain := range map[string]func(*addon){"window": (*addon).switchWindows, "freeze": func(web *addon) { web.freeze(8*time.Minute + 50*time.Second) }} {
		t.Run(name, func(t *testing.T) {
			tells(t, func(web *addon) {
				restrain(web)
				web.setValues(values{Image: good + "-3", Colour: "red"})
				web.wait(5 * time.Second)
				web.wantReason("Deferred")
				if until := web.status().Deferred.Until; until.Minute() != 10 || web.count(store.Deferred) != 1 {
					web.failf("it is deferred until %s, in %d events", until, web.count(store.Deferred))
				}
				web.restarts()
				web.wantRepair()
				web.wantImage(good + "-2")

				web.askForRollback(1)
				web.wait(5 * time.Second)
				web.wantImage(good + "-1")

				// A change that is let through is rolled back by itself, and lets no other through.
				web.setValues(values{Image: fatal, Colour: "red"})
				web.retryNow()
				web.wait(2 * timeout)
				web.wantReason("RolledBack")
				web.wantImage(good + "-1")
				web.overridden = false
				web.setValues(values{Image: good + "-4", Colour: "red"})
				web.wait(time.Minute)
				web.wantReason("Deferred")
				web.wait(windowPeriod)
				web.wantImage(good + "-4")
				web.wantReason("Healthy")
			})
		})
	}
}

func TestAnOverrideWithNothingToStartLetsNoLaterChangeThrough(t *testing.T) {
	tells(t, func(web *addon) {
		web.freeze(forEver)
		web.retryNow()
		web.wait(time.Second)
		web.overridden = false
		web.setPassword("password-1")
		web.wait(time.Minute)
		web.wantReason("Deferred")
	})
}

func TestATimedSuspensionWarnsOnceAndEndsByItself(t *testing.T) {
	for name, suspend := range map[string]func(*addon){"addon": (*addon).suspendForAWhile, "object": (*addon).suspendDeployment} {
		t.Run(name, func(t *testing.T) {
			tells(t, func(web *addon) {
				suspend(web)
				web.setImageAs("kubectl", good+"-by-hand")
				web.wait(5 * time.Second)
				web.startOperator()
				web.wait(5 * time.Second)
				drifted := web.condition(v1.ConditionDrifted)
				if web.count(store.Expiring) != 1 || drifted.Reason != "EditsWillBeUndone" {
					web.failf("there are %d warnings, and the condition is %v", web.count(store.Expiring), drifted)
				}
				if web.loseLog(); name == "object" {
					web.wantRepair()
				}
				web.wait(aWhile - 20*time.Second)
				web.wantImage(good + "-by-hand")
				web.wait(20 * time.Second)
				web.wantImage(good + "-2")
				web.wantReason("Healthy")
			})
		})
	}
}

func TestASuspensionThatEndsWhileTheSpecIsStalledStopsNoOtherRepair(t *testing.T) {
	tells(t, func(web *addon) {
		web.suspendDeployment()
		web.editSpec(func(spec *v1.AddonSpec) {
			spec.DependsOn = []v1.Dependency{{Name: "absent"}}
			spec.ValuesYAML = "extra: extra-a"
		})
		web.wait(2 * aWhile)
		if !web.says(v1.ConditionStalled) {
			web.failf("the spec has not stalled")
		}
		web.wantRepair()
	})
}

func TestEachEndOfASuspensionIsAnnouncedInTimeAlsoWhileARollbackWaits(t *testing.T) {
	tells(t, func(web *addon) {
		ends := []any{web.later(20 * time.Minute).Format(time.RFC3339), web.later(21 * time.Minute).Format(time.RFC3339)}
		web.tell(v1.SuspendObjectsAnnotation, fmt.Sprintf(`[{"name": "web", "until": %q}, {"name": "web-settings", "until": %q}]`, ends...))
		web.setImageAs("kubectl", good+"-by-hand")
		web.setColourAs("kubectl", "by-hand")
		web.wait(5 * time.Second)
		web.askForRollback(1)
		if web.wait(7 * time.Minute); web.count(store.Expiring) != 2 {
			web.failf("there are %d warnings", web.count(store.Expiring))
		}
	})
}

func TestAFixByHandOutlastsItsSuspensionWhileItsSpecIsDeferred(t *testing.T) {
	tells(t, func(web *addon) {
		web.suspendDeployment()
		web.setImageAs("kubectl", good+"-fix")
		web.setValues(values{Image: good + "-2", Colour: "red", Extra: "extra-a"})
		web.wait(5 * time.Second)
		web.wantReason("Drifted") // A change to the other objects goes ahead.

		web.setValues(values{Image: good + "-fix", Colour: "red"})
		web.wait(5 * time.Second)
		web.wantReason("Deferred")
		web.switchWindows()
		web.onlyImage = good + "-fix"
		web.wait(2 * aWhile)
		web.wantRepair()
		web.wait(windowPeriod)
		web.wantReason("Healthy")
	})
}

func TestAnEditIsSeenInASuspensionThoughTheLabelHasGone(t *testing.T) {
	tells(t, func(web *addon) {
		web.switchSuspension()
		web.stripLabel()
		web.wait(time.Minute)
		reports := web.count(store.Drifted)

		web.setImageAs("kubectl", good+"-by-hand")
		web.wait(time.Minute)
		if web.count(store.Drifted) == reports {
			web.failf("the edit was not reported")
		}
	})
}

func TestAFixByHandOutlastsALostLogWhileItsSpecIsDeferred(t *testing.T) {
	tells(t, func(web *addon) {
		web.switchWindows()
		web.switchSuspension()
		web.setImageAs("kubectl", good+"-fix")
		web.setValues(values{Image: good + "-fix", Colour: "red"})
		web.wait(5 * time.Second)
		web.switchSuspension()
		web.wait(5 * time.Second)

		web.loseLog()
		web.wait(5 * time.Second)
		web.wantImage(good + "-fix")
		web.wantRepair()
	})
}

func TestARestoredAddonTakesItsFieldsBackAtOnceWhileItsResumedSpecWaits(t *testing.T) {
	tells(t, func(web *addon) {
		web.switchSuspension()
		web.setDependencies(web.named("dns")) // There is no such Addon.
		web.setValues(values{Image: good + "-3", Colour: "red"})
		web.wait(5 * time.Second)

		web.restoreBackup()
		web.wait(5 * time.Second)
		if !bytes.Contains(web.objects[web.settings].json, []byte(`"manager":"ballast"`)) {
			web.failf("the settings are not Ballast's again")
		}
	})
}

func TestAFixByHandOutlastsARestoreOfEtcdWhileItsSpecIsDeferred(t *testing.T) {
	tells(t, func(web *addon) {
		web.freeze(forEver)
		web.switchSuspension()
		web.setImageAs("kubectl", good+"-fix")
		web.setValues(values{Image: good + "-fix", Colour: "red"})
		web.wait(5 * time.Second)
		web.switchSuspension()
		web.wait(5 * time.Second)
		restore := web.saveEtcd()
		web.freeze(0)
		web.wait(timeout)

		restore()
		web.wait(5 * time.Second)
		web.wantImage(good + "-fix")
		web.wantRepair()
	})
}

func TestAFixByHandOutlastsARestoreOfEtcdThoughTheLogHasItRepaired(t *testing.T) {
	tells(t, func(web *addon) {
		web.freeze(forEver)
		web.switchSuspension()
		web.setImageAs("kubectl", good+"-fix")
		web.setValues(values{Image: good + "-fix", Colour: "red"})
		web.wait(5 * time.Second)
		web.switchSuspension()
		web.wait(5 * time.Second)
		restore := web.saveEtcd()
		web.setValues(values{Image: good + "-2", Colour: "red"})
		web.wait(timeout)
		web.wantImage(good + "-2")

		restore()
		web.wait(5 * time.Second)
		web.wantImage(good + "-fix")
		web.wantRepair()
	})
}

func TestARevisionDoesNotBecomeHealthyOnPodsThatWereFixedByHand(t *testing.T) {
	for name, suspend := range map[string]func(*addon){"object": (*addon).suspendDeployment, "addon": (*addon).switchSuspension} {
		t.Run(name, func(t *testing.T) {
			tells(t, func(web *addon) {
				web.setValues(values{Image: broken, Colour: "red"})
				web.wait(5 * time.Second)
				web.freeze(forEver)
				suspend(web)
				web.setImageAs("kubectl", good+"-fix")
				web.setValues(values{Image: good + "-fix", Colour: "red"})
				web.wait(5 * time.Second)
				web.resumeAll()
				web.wait(timeout)
				if healthy := *web.status().HealthyRevision; healthy != 2 {
					web.failf("revision %d is healthy", healthy)
				}
			})
		})
	}
}

// wantFixByHandKept fixes a suspended and frozen addon by hand and in its spec, resumes it, and wants the fix to last until it is unfrozen.
func (a *addon) wantFixByHandKept() {
	a.setImageAs("kubectl", good+"-fix")
	a.setValues(values{Image: good + "-fix", Colour: "red"})
	a.wait(5 * time.Second)

	a.switchSuspension()
	a.settle()
	a.wantImage(good + "-fix")
	a.freeze(0)
	a.wait(timeout)
	a.wantReason("Healthy")
}

func TestAHalfAppliedRevisionDoesNotUndoAFixByHandWhileItsSpecIsDeferred(t *testing.T) {
	tells(t, func(web *addon) {
		web.switchWebhook()
		web.setValues(values{Image: good + "-3", Colour: "blue"})
		web.wait(10 * time.Second)
		web.switchSuspension()
		web.freeze(forEver)
		web.switchWebhook()
		web.wantFixByHandKept()
	})
}

func TestARevisionThatHasWrittenNothingDoesNotUndoAFixByHandWhileItsSpecIsDeferred(t *testing.T) {
	for name, tried := range map[string]values{
		"in its trial": {Image: good + "-3", Colour: "blue", Checks: true, Trial: true},
		"in a hook":    {Image: good + "-3", Colour: "blue", Hook: good},
	} {
		t.Run(name, func(t *testing.T) {
			tells(t, func(web *addon) {
				web.setValues(tried)
				web.clock.Step(3 * time.Second)
				web.drain()
				web.clock.Step(3 * time.Second)
				web.drain()
				if imageOf(web.newest().object(web.deployment)) != tried.Image || web.image() == tried.Image {
					web.failf("it has the image %s, and says %s", web.image(), web.reason())
				}
				web.switchSuspension()
				web.freeze(forEver)
				web.wantFixByHandKept()
			})
		})
	}
}

func TestAnAddonWhoseBaselineWaitsForAFixedSpecIsStillAsked(t *testing.T) {
	tells(t, func(web *addon) {
		web.setValues(values{Image: good + "-3", Colour: "red", Checks: true})
		web.wait(35 * time.Second)
		web.blip()
		web.setValues(values{Image: good + "-4", Colour: "red", Checks: true})
		web.wait(2500 * time.Millisecond)
		web.wantImage(good + "-3")
		web.switchSuspension()
		web.freeze(forEver)
		web.setValues(values{Image: good + "-fix", Colour: "red", Checks: true})
		web.wait(5 * time.Second)
		web.switchSuspension()
		web.wait(5 * time.Second)

		web.deleteAddon()
		web.makeAgain()
		web.freeze(forEver)
		web.wait(timeout)
		if available := web.condition(v1.ConditionAvailable); available.Reason != v1.ReasonServing {
			web.failf("the condition Available has the reason %s", available.Reason)
		}
	})
}

func TestAFixByHandOutlastsAVersionLabelThatCannotBeWritten(t *testing.T) {
	tells(t, func(web *addon) {
		web.switchSuspension()
		web.setImageAs("kubectl", good+"-fix")
		web.setValues(values{Image: good + "-fix", Colour: "red"})
		web.wait(5 * time.Second)

		web.switchWebhook()
		web.switchSuspension()
		web.onlyImage = good + "-fix"
		web.wait(20 * time.Second)
		web.wantImage(good + "-fix")
	})
}
