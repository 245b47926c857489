package simulation

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// An image's name starts with what its pods do.
const (
	// good turns ready, or succeeds.
	good = "good"
	// broken never turns ready, and leaves the old pods. As a Job it fails.
	broken = "broken"
	// fatal takes the old pods down too.
	fatal = "fatal"
	// wrong turns ready, and gives wrong answers.
	wrong = "wrong"
	// hangs is a Job that never ends.
	hangs = "hangs"
)

func imageOf(workload field.Tree) string {
	return imageOfPod(field.At[field.Tree](workload, "spec", "template"))
}

func imageOfPod(pod field.Tree) string {
	for _, container := range field.At[[]any](pod, "spec", "containers") {
		return field.At[string](container, "image")
	}
	return ""
}

func is(image, kind string) bool { return strings.HasPrefix(image, kind) }

func turnsReady(image string) bool { return is(image, good) || is(image, wrong) }

func readyPods(deployment field.Tree) int64 {
	return field.At[int64](deployment, "status", "readyReplicas")
}

func finished(job field.Tree) bool { return field.At[any](job, "status", "conditions") != nil }

// A pod's address says how it answers.
const rightIP, wrongIP = "10.0.0.1", "10.0.0.2"

func isTrial(id object.ID) bool { return strings.Contains(id.Name, "-trial-") }

func podStatus(image string, ready bool, restarts int64) field.Tree {
	container := field.Tree{"name": "main", "ready": true, "restartCount": restarts, "state": field.Tree{"running": field.Tree{}}}
	if !turnsReady(image) {
		container["ready"], container["state"] = false, field.Tree{"terminated": field.Tree{"exitCode": int64(1)}}
	}
	return field.Tree{
		"podIP": map[bool]string{false: rightIP, true: wrongIP}[is(image, wrong)], "containerStatuses": []any{container},
		"conditions": []any{field.Tree{"type": "Ready", "status": map[bool]string{false: "False", true: "True"}[ready]}},
	}
}

// Ask plays the pod network.
func (w *world) Ask(_ context.Context, q check.Question) check.Answer {
	ip, _, _ := strings.Cut(q.Address, ":")
	for _, a := range w.addons {
		if ip == a.serviceIP {
			ip = a.podIP()
		}
	}
	switch {
	case w.podsUnreachable || ip == "":
		return check.Answer{Outcome: check.Silent, Detail: "did not answer"}
	case ip == wrongIP:
		return check.Answer{Outcome: check.Wrong, Detail: "answered 500"}
	}
	return check.Answer{Outcome: check.Right}
}

func (a *addon) podIP() string { return field.At[string](a.get(a.pod), "status", "podIP") }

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
	case turnsReady(image) || wanted == 0:
		ready = wanted
		status["updatedReplicas"] = wanted
		status["conditions"] = []any{field.Tree{"type": "Available", "status": "True"}}
	case is(image, broken):
		ready = min(wanted, readyPods(deployment))
	}
	status["readyReplicas"] = ready
	status["availableReplicas"] = ready
	a.setStatus(a.deployment, status)
}

func (s *server) setStatus(id object.ID, status field.Tree) {
	if !reflect.DeepEqual(s.get(id)["status"], status) {
		s.edit(id, "", func(tree field.Tree) { tree["status"] = status })
	}
}

// runPod keeps one pod in place of all the Deployment's.
func (a *addon) runPod() {
	deployment := a.get(a.deployment)
	switch image := imageOf(deployment); {
	case readyPods(deployment) == 0:
		a.delete(a.pod)
	case is(image, broken):
	case a.get(a.pod)["image"] == image:
		a.setStatus(a.pod, podStatus(image, true, field.At[int64](a.get(a.pod), "restarts")))
	default:
		a.delete(a.pod)
		a.put(a.pod, field.Tree{"metadata": field.Tree{"labels": field.Tree{"app": a.name}}, "image": image, "status": podStatus(image, true, 0)})
	}
}

// runTrials runs the trial pods, and collects the objects of a trial whose Addon has been deleted.
func (w *world) runTrials() {
	for _, id := range w.listWhere(isTrial) {
		if w.hasLostItsAddon(w.get(id)) {
			w.delete(id)
		} else if id.Is("Pod") {
			w.edit(id, "", func(pod field.Tree) {
				field.Set(pod, field.Named("spec", "nodeName"), "node")
				pod["status"] = podStatus(imageOfPod(pod), false, 0)
			})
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
