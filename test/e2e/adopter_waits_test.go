package e2e

import (
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

var movingConfigMap = chartConfigMap("moving", "precious: data")

func withoutAnnotations(a *v1.Addon) { a.Annotations = nil }

func TestAnObjectMovesToAnAddonThatCannotStartYet(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		hold, release addonEdit
		uninstall     bool
	}{
		"suspended":                {hold: withSpec("suspend: true"), release: withSpec("suspend: false")},
		"suspended, uninstall":     {hold: withSpec("suspend: true"), release: withSpec("suspend: false"), uninstall: true},
		"suspended by annotation":  {hold: withAnnotation(v1.SuspendAnnotation, "true"), release: withoutAnnotations},
		"frozen":                   {hold: withAnnotation(v1.FreezeAnnotation, "true"), release: withoutAnnotations},
		"lacking its dependencies": {hold: dependingOn("no-such-addon"), release: dependingOn()},
	} {
		t.Run(name, func(t *testing.T) {
			h := shared(t)
			from := h.install(chartOf(chartSetting, movingConfigMap, chartConfigMap("dropped", "")), withName(h.name+"-from"), withSpec("deletionPolicy: Delete"))
			moving := h.object("ConfigMap", "moving")
			uid := moving.field(".metadata.uid")

			to := h.createAddon(chartOf(movingConfigMap), withName(h.name+"-to"), withSpec("adopt: true"), test.hold)
			if test.uninstall {
				from.delete()
				from.waitGone()
			} else {
				from.setChart(chartOf(chartSetting))
				from.waitReady()
			}
			h.object("ConfigMap", "dropped").waitGone()
			moving.wantField(".metadata.uid", uid)

			to.upgrade(test.release)
			moving.wantField(".metadata.uid", uid)
			moving.wantField(addonLabel, to.name)
		})
	}
}

func TestNothingIsDeletedWhileAnAdopterCannotRender(t *testing.T) {
	h := exclusive(t)
	operator, clock := h.startOperatorWithClock()
	from := h.install(chartOf(chartSetting, movingConfigMap, chartConfigMap("dropped", "")), withName(h.name+"-from"))
	leaving := h.install(chartOf(chartConfigMap("left", "")), withName(h.name+"-leaving"), withSpec("deletionPolicy: Delete"))
	moving := h.object("ConfigMap", "moving")
	uid := moving.field(".metadata.uid")
	to := h.createAddon(chartOf(`{{ required "a site" .Values.site | quote | printf "# %s" }}`, movingConfigMap), withName(h.name+"-to"), withSpec("adopt: true"))
	to.waitStalled("")

	from.setChart(chartOf(chartSetting))
	leaving.delete()
	from.waitCondition(v1.ConditionReconciling, "", "waiting for Addon "+to.name)
	leaving.waitCondition(v1.ConditionReconciling, "", "waiting for Addon "+to.name)
	clock.Step(10 * time.Minute)
	wantSame(h, "status.pending.prune", from.waitReady().Status.Pending.Prune, true)
	leaving.waitGone()
	leaving.waitEvents(store.Stalled, 1)
	h.object("ConfigMap", "left").wantField(".metadata.deletionTimestamp", "")

	// The prune is still owed after a restart and another revision.
	operator.stop()
	operator.start()
	from.update(withValues("setting: new"))
	from.waitCondition(v1.ConditionReconciling, "", "waiting for Addon "+to.name)
	clock.Step(time.Minute)
	from.waitRevision(3)
	h.object("ConfigMap", "dropped").wantField(".metadata.deletionTimestamp", "")

	to.upgrade(withValues("site: here"))
	h.object("ConfigMap", "dropped").waitGone()
	from.waitFor("the prune to be done", func(addon *v1.Addon) bool { return !addon.Status.Pending.Prune })
	moving.wantField(".metadata.uid", uid)
	moving.wantField(addonLabel, to.name)
}

func TestARollbackDoesNotDeleteWhatTheUpgradeAdopted(t *testing.T) {
	h := shared(t)
	h.create("helm", movingConfigMap)
	a := h.install(chartOf(chartSetting), withSpec("adopt: true"))
	a.setChart(chartOf(chartSetting, movingConfigMap, chartConfigMap("added", "")))
	a.waitReady()
	h.addonctl("rollback", a.name).wantCode(0)
	a.waitRolledBack()
	h.object("ConfigMap", "added").waitGone()
	h.object("ConfigMap", "moving").wantField(".data.precious", "data")
}
