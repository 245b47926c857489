package simulation

import (
	"reflect"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

func readyPods(deployment field.Tree) int64 {
	return field.At[int64](deployment, "status", "readyReplicas")
}

func finished(job field.Tree) bool { return field.At[any](job, "status", "conditions") != nil }

func isTrial(id object.ID) bool { return strings.Contains(id.Name, "-trial-") }

// runWorkloads plays the controller manager and the nodes for one step.
func (w *world) runWorkloads() {
	if w.workloadsRanAt == w.version {
		return
	}
	w.workloadsRanAt = w.version
	w.establishCRD()
	for _, a := range w.addons {
		a.runDeployment()
		a.runPod()
		a.runStuckPod()
	}
	w.runTrials()
	w.runJobs()
}

func (s *server) establishCRD() {
	s.setStatus(crdID, field.Tree{"conditions": []any{field.Tree{"type": "Established", "status": "True"}}})
}

func (a *addon) runDeployment() {
	deployment := a.get(a.deployment)
	wanted, ready := field.At[int64](deployment, "spec", "replicas"), int64(0)
	status := field.Tree{"observedGeneration": field.At[int64](deployment, "metadata", "generation"), "replicas": wanted}
	switch image := imageOf(deployment); {
	case wanted > 0 && a.behaviour(image) == evicted:
	case turnsReady(image) || wanted == 0:
		ready = wanted
		status["updatedReplicas"] = wanted
		status["conditions"] = []any{field.Tree{"type": "Available", "status": "True"}}
	case leavesOldPods(image) && a.behaviour(a.liveImage()) != evicted:
		ready = min(wanted, readyPods(deployment))
	}
	status["readyReplicas"] = ready
	status["availableReplicas"] = ready
	a.setStatus(a.deployment, status)
}

func (s *server) setStatus(id object.ID, status field.Tree) {
	if s.get(id) != nil && !reflect.DeepEqual(s.get(id)["status"], status) {
		s.edit(id, "", func(tree field.Tree) { tree["status"] = status })
	}
}

// runPod keeps one pod in place of all the Deployment's ready ones.
func (a *addon) runPod() {
	switch image := a.image(); {
	case readyPods(a.get(a.deployment)) == 0:
		a.delete(a.pod)
	case turnsReady(image):
		a.keepPod(a.pod, image)
	}
}

// runStuckPod keeps one pod in place of all those that do not turn ready.
func (a *addon) runStuckPod() {
	image := a.image()
	wanted := field.At[int64](a.get(a.deployment), "spec", "replicas")
	if wanted == 0 || turnsReady(image) || is(image, privileged) {
		a.delete(a.stuckPod)
	} else {
		a.keepPod(a.stuckPod, image)
	}
}

// keepPod replaces a pod of the Deployment, unless it has the image.
func (a *addon) keepPod(id object.ID, image string) {
	if imageOfPod(a.get(id)) == image {
		return
	}
	a.delete(id)
	pod := field.At[field.Tree](a.renderWorkload(image), "spec", "template")
	a.start(pod, !is(image, huge), turnsReady(image))
	a.put(id, pod)
}

// runTrials runs the trial pods, and collects the objects of a trial whose Addon has been deleted.
func (w *world) runTrials() {
	for _, id := range w.listWhere(isTrial) {
		switch tree := w.get(id); {
		case w.hasLostItsAddon(tree):
			w.delete(id)
		case id.Is("Pod") && !hasNode(tree):
			hasRoom := w.shortage != noNode && !is(imageOfPod(tree), huge)
			w.edit(id, "", func(pod field.Tree) { w.start(pod, hasRoom, false) })
		}
	}
}

func (w *world) hasLostItsAddon(tree field.Tree) bool {
	return slices.ContainsFunc(field.At[[]any](tree, "metadata", "ownerReferences"), func(owner any) bool {
		addon := w.get(addonID(field.At[string](owner, "name")))
		return field.At[string](owner, "kind") == "Addon" && field.At[string](owner, "uid") != uidOf(addon)
	})
}

func (w *world) runJobs() {
	for _, id := range w.list("Job") {
		if image := imageOf(w.get(id)); !finished(w.get(id)) && !is(image, hangs) {
			outcome := map[bool]string{true: "Complete", false: "Failed"}[is(image, good)]
			w.setStatus(id, field.Tree{"conditions": []any{field.Tree{"type": outcome, "status": "True"}}})
		}
		if job := w.get(id); finished(job) && field.Has(job, object.TTL) {
			w.delete(id)
		}
	}
}
