package simulation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// An image's name starts with what its pods do.
const (
	// good turns ready and answers rightly, or as a Job succeeds.
	good = "good"

	// These turn ready. wrong then gives wrong answers, and erratic three wrong ones in four. hangs gives none, and as a Job never ends.
	wrong, erratic, hangs = "wrong", "erratic", "hangs"

	// These leave the old pods running. broken keeps crashing, and as a Job fails. huge fits on no node.
	broken, huge = "broken", "huge"

	// These take the old pods down too. fatal keeps crashing, and admission refuses privileged.
	fatal, privileged = "fatal", "privileged"
)

// evicted is the ailment of pods that have lost their nodes.
const evicted = "evicted"

// ailment makes the pods of an image behave as another's do, or be evicted. A new image cures it.
type ailment struct{ image, behaviour string }

// shortage is what keeps a trial pod from running. A Deployment's new pods take the place of its old ones, so they lack nothing.
type shortage string

const (
	noNode  shortage = "no node"
	noQuota shortage = "no quota"
)

func is(image, kind string) bool { return strings.HasPrefix(image, kind) }

func answersBadly(image string) bool {
	return is(image, wrong) || is(image, erratic) || is(image, hangs)
}

func turnsReady(image string) bool { return is(image, good) || answersBadly(image) }

func leavesOldPods(image string) bool { return is(image, broken) || is(image, huge) }

func imageOf(workload field.Tree) string {
	return imageOfPod(field.At[field.Tree](workload, "spec", "template"))
}

func imageOfPod(pod field.Tree) string {
	for _, container := range field.At[[]any](pod, "spec", "containers") {
		return field.At[string](container, "image")
	}
	return ""
}

func hasNode(pod field.Tree) bool { return field.At[string](pod, "spec", "nodeName") != "" }

// liveImage is that of the addon's ready pods, or is empty if it has none.
func (a *addon) liveImage() string { return imageOfPod(a.get(a.pod)) }

// behaviour returns the image that the pods of an image act like just now.
func (a *addon) behaviour(image string) string {
	if a.isAiling(image) {
		return a.ailment.behaviour
	}
	return image
}

func (a *addon) isAiling(image string) bool { return image != "" && image == a.ailment.image }

// start plays the scheduler and the kubelet for a new pod. No two pods get the same address.
func (w *world) start(pod field.Tree, hasRoom, ready bool) {
	if !hasRoom {
		unschedulable := field.Tree{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/1 nodes are available"}
		pod["status"] = field.Tree{"conditions": []any{unschedulable}}
		return
	}
	container := field.Tree{"name": "main", "ready": true, "restartCount": int64(0), "state": field.Tree{"running": field.Tree{}}}
	if !turnsReady(imageOfPod(pod)) {
		container["ready"] = false
		container["restartCount"] = int64(3)
		container["state"] = field.Tree{"terminated": field.Tree{"exitCode": int64(1)}}
	}
	readiness := field.Tree{"type": "Ready", "status": "False"}
	if ready {
		readiness["status"] = "True"
	}
	field.Set(pod, field.Named("spec", "nodeName"), "node")
	pod["status"] = field.Tree{
		"podIP": fmt.Sprintf("10.0.%d.%d", w.version/256, w.version%256), "containerStatuses": []any{container}, "conditions": []any{readiness},
	}
}

func (w *world) admitPod(id object.ID, pod field.Tree) error {
	pods := schema.GroupResource{Resource: "pods"}
	switch {
	case is(imageOfPod(pod), privileged):
		return apierrors.NewForbidden(pods, id.Name, errors.New(`violates PodSecurity "baseline:latest": privileged`))
	case w.shortage == noQuota:
		return apierrors.NewForbidden(pods, id.Name, errors.New("exceeded quota: pods, requested: pods=1, used: pods=6, limited: pods=6"))
	}
	return nil
}

// Ask plays the pod network.
func (w *world) Ask(_ context.Context, q check.Question) check.Answer {
	a := w.working
	ip, _, _ := strings.Cut(q.Address, ":")
	behaviour := a.behaviour(a.imageAt(ip))
	a.asked[ip]++
	slips := is(behaviour, erratic) && a.asked[ip]%4 != 0
	switch {
	case w.podsUnreachable, !turnsReady(behaviour), is(behaviour, hangs):
		return check.Answer{Outcome: check.Silent, Detail: "did not answer"}
	case a.blips[ip]:
		delete(a.blips, ip)
		return check.Answer{Outcome: check.Wrong, Detail: "answered 503"}
	case is(behaviour, wrong), slips:
		return check.Answer{Outcome: check.Wrong, Detail: "answered 500"}
	}
	return check.Answer{Outcome: check.Right}
}

// imageAt is empty if no pod is at the address.
func (a *addon) imageAt(ip string) string {
	if ip == a.serviceIP {
		return a.liveImage()
	}
	for id, o := range a.objects {
		if id.Kind == "Pod" && ipOf(o.tree) == ip {
			return imageOfPod(o.tree)
		}
	}
	return ""
}

func ipOf(pod field.Tree) string { return field.At[string](pod, "status", "podIP") }
