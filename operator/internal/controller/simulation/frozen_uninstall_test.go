package simulation

import (
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// checkUninstallWaits wants the pods to stay while the freeze lasts, if the Addon was Ready when it was deleted in one.
func (a *addon) checkUninstallWaits(c change) {
	if !a.deletedInFreeze || a.overridden || !a.clock.Now().Before(a.frozenUntil) {
		return
	}
	if c.deletes() && c.id == a.deployment {
		a.failf("it deleted %s in a freeze", c.id)
	}
}

// uninstallInFreeze is an action.
func (a *addon) uninstallInFreeze() {
	if !a.installed() {
		return
	}
	a.setDeletionPolicy(v1.DeletionDelete)
	a.freeze(pick(a.world, aWhile, forEver))
	a.drain()
	a.deleteAddon()
}

func (a *addon) deleteWhileHeld(hold func(*addon)) {
	a.setDeletionPolicy(v1.DeletionDelete)
	hold(a)
	a.wait(5 * time.Second)
	a.deleteAddon()
	a.wait(5 * time.Second)
	a.wantReason("Deferred")
}

func (a *addon) wantUninstalled() {
	if a.exists() || a.image() != "" {
		a.failf("the Addon exists: %t; the image is %q", a.exists(), a.image())
	}
}

func freezeForEver(a *addon) { a.freeze(forEver) }

func TestAnUninstallWaitsLikeAnUpgradeAndTheAddonIsLookedAfterMeanwhile(t *testing.T) {
	for name, hold := range map[string]func(*addon){"window": (*addon).switchWindows, "freeze": func(web *addon) { web.freeze(8 * time.Minute) }} {
		t.Run(name, func(t *testing.T) {
			tells(t, func(web *addon) {
				web.deleteWhileHeld(hold)
				if web.count(store.Deferred) != 1 || !web.says(v1.ConditionAvailable) {
					web.failf("there are %d deferrals, and the condition is %v", web.count(store.Deferred), web.condition(v1.ConditionAvailable))
				}
				web.restarts()
				web.wantRepair()
				web.askForRollback(1)
				web.wait(time.Minute)
				web.wantImage(good + "-1")

				web.wait(windowPeriod)
				web.wantUninstalled()
			})
		})
	}
}

func TestThereAreWaysOutOfADeferredUninstall(t *testing.T) {
	for name, letGo := range map[string]func(*addon){
		"unfreeze":    func(web *addon) { web.freeze(0) },
		"retry --now": (*addon).retryNow,
		"retry --now, with a spec that is invalid": func(web *addon) {
			web.editSpec(func(spec *v1.AddonSpec) { spec.Ignore = []v1.IgnoreRule{{Paths: []string{"[["}}} })
			web.wait(5 * time.Second)
			web.retryNow()
		},
	} {
		t.Run(name, func(t *testing.T) {
			tells(t, func(web *addon) {
				web.deleteWhileHeld(freezeForEver)
				letGo(web)
				web.wait(time.Minute)
				web.wantUninstalled()
			})
		})
	}
}

func TestAFrozenAddonCanBeOrphaned(t *testing.T) {
	tells(t, func(web *addon) {
		web.deleteWhileHeld(freezeForEver)
		web.setDeletionPolicy(v1.DeletionOrphan)
		web.wait(5 * time.Second)
		if web.exists() {
			web.failf("the Addon is still there")
		}
		web.wantImage(good + "-2")
	})
}

func TestAnUninstallThatHasBegunGoesOnInAFreeze(t *testing.T) {
	tells(t, func(web *addon) {
		web.setDeletionPolicy(v1.DeletionDelete)
		web.setValues(values{Image: good, Colour: "red", Hook: good})
		web.wait(timeout)
		web.deleteAddon()
		web.drain()
		if len(web.runningHooks()) != 1 {
			web.failf("the hook has not started")
		}

		web.freeze(forEver)
		web.loseLog()
		web.wait(timeout)
		web.wantUninstalled()
	})
}

func TestAnUpgradeThatFailsIsRolledBackWhileTheUninstallWaits(t *testing.T) {
	tells(t, func(web *addon) {
		web.setValues(values{Image: broken, Colour: "red"})
		web.wait(5 * time.Second)
		web.deleteWhileHeld(freezeForEver)
		web.wait(2 * timeout)
		web.wantImage(good + "-2")
	})
}
