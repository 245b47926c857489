package simulation

import (
	"maps"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

func (w *world) switchWebhook() {
	w.webhookDown = !w.webhookDown
	w.logf("the webhook is down: %t", w.webhookDown)
}

func (w *world) switchFlakiness() {
	w.flaky = !w.flaky
	w.logf("requests fail now and then: %t", w.flaky)
}

func (w *world) switchPodNetwork() {
	w.podsUnreachable = !w.podsUnreachable
	for _, a := range w.addons {
		a.passing = false
	}
	w.logf("pods are unreachable: %t", w.podsUnreachable)
}

func (w *world) switchShortage() {
	w.shortage = pick(w, "", noNode, noNode, noQuota)
	w.workloadsRanAt = 0
	w.logf("the cluster's shortage becomes %q", w.shortage)
}

func (a *addon) switchAilment() {
	if a.ailment == (ailment{}) {
		a.fallIll(pick(a.world, evicted, wrong, erratic, hangs))
	} else {
		a.logf("its pods are cured")
		a.cure()
	}
}

func (a *addon) fallIll(behaviour string) {
	a.ailment = ailment{image: a.liveImage(), behaviour: behaviour}
	a.passing = false
	a.workloadsRanAt = 0
	a.logf("its pods have the ailment %+v", a.ailment)
}

func (a *addon) cure() {
	a.ailment = ailment{}
	a.workloadsRanAt = 0
}

func (a *addon) blip() {
	a.logf("its next answer is wrong, through the Service and directly")
	a.blips[a.serviceIP] = true
	a.blips[ipOf(a.get(a.pod))] = true
}

func (w *world) planCrash() {
	w.crashAt = w.writes + 1 + w.random.IntN(6)
	w.crashAfter = w.oneIn(2)
	w.crashLosesLog = w.oneIn(3)
}

// restoreEtcd takes a snapshot, lets an upgrade get some way, and goes back to the snapshot. The log stays as it is.
func (a *addon) restoreEtcd() {
	restore := a.saveEtcd()
	a.changeValues()
	a.wait(pick(a.world, time.Second, 3*timeout))
	restore()
}

func (w *world) saveEtcd() (restore func()) {
	w.logf("etcd is saved")
	objects, version := maps.Clone(w.objects), w.version
	var models []model
	for _, a := range w.addons {
		models = append(models, a.clone())
	}
	return func() {
		w.logf("etcd is restored")
		w.objects = objects
		w.version = version
		w.workloadsRanAt = 0
		for i, a := range w.addons {
			models[i].unlogged = a.unlogged
			models[i].passing = models[i].passing && a.passing // The pods' faults go on.
			a.model = models[i]
			a.forgottenAt = w.clock.Now()
		}
		w.startOperator()
	}
}

// restoreBackup makes every object anew, with no status and no managedFields, in a cluster with a new operator. The Addons come last.
func (w *world) restoreBackup() {
	w.resumeAll()
	w.settle()
	w.logf("a backup is restored")
	for _, a := range w.addons {
		a.restoreLabel()
		a.autoscaled = a.autoscaled && len(a.status().Yielded) > 0 // If Ballast has not looked, the only evidence is lost.
	}
	adopters := slices.DeleteFunc(slices.Clone(w.addons), func(a *addon) bool { return a.adopted != uidOf(w.get(sharedID)) })
	backup, ids := w.objects, w.list("")
	w.objects = map[object.ID]*stored{}
	isAddon := func(id object.ID) bool { return id.Kind == "Addon" }
	for _, id := range slices.DeleteFunc(slices.Clone(ids), isAddon) {
		switch tree := backup[id].tree; {
		case id.IsJob(): // Jobs and pods are left out of the backup.
			delete(w.named(labelOf(tree)).hookRuns, hookRun(tree))
		case !id.Is("Pod"):
			w.restore(id, backup[id])
		}
	}
	for _, a := range adopters {
		a.adopted = uidOf(w.get(sharedID))
	}
	w.establishCRD()
	w.loseLog()
	w.drain()
	for _, id := range ids {
		if isAddon(id) {
			w.restore(id, backup[id])
		}
	}
	w.drain()
}

func (w *world) restore(id object.ID, saved *stored) {
	tree := decode(saved.json)
	delete(tree, "status")
	tree["metadata"] = field.Tree{"labels": field.At[any](tree, "metadata", "labels"), "annotations": field.At[any](tree, "metadata", "annotations")}
	w.put(id, w.track(id, nil, tree, "velero"))
}

func (w *world) resumeAll() {
	for _, a := range w.addons {
		if a.exists() {
			a.annotate(v1.SuspendAnnotation, "false")
		}
	}
}
