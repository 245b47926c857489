package health

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"ballast.sh/ballast/addons/excerpt"
	"ballast.sh/ballast/operator/internal/core/field"
)

// longestCause bounds what an object's status adds to a message.
const longestCause = 300

// badStatus maps a condition's type to the status that signals a problem. A Deployment's Available is skipped by its reason, since the
// pods explain more.
var badStatus = map[string]string{"Stalled": "True", "Failed": "True", "ReplicaFailure": "True", "Ready": "False", "Available": "False"}

// ownCause returns the message of the condition that says what is wrong with an object, or else that of its status.
func ownCause(tree field.Tree) string {
	for _, condition := range field.At[[]any](tree, "status", "conditions") {
		bad, known := badStatus[field.At[string](condition, "type")]
		message, reason := field.At[string](condition, "message"), field.At[string](condition, "reason")
		if known && bad == field.At[string](condition, "status") && message != "" && reason != "MinimumReplicasUnavailable" {
			return shorten(message)
		}
	}
	return shorten(field.At[string](tree, "status", "message"))
}

func shorten(message string) string { return excerpt.Of(message, longestCause) }

// listedCauses bounds the different faults of pods that one message names.
const listedCauses = 3

// FailingPod is a pod that does not run. Name and Template are set for a StatefulSet's pod that is not ready, even if it has no Cause.
type FailingPod struct{ Cause, Name, Template string }

func failing(pod *corev1.Pod) *FailingPod {
	failing := FailingPod{Cause: PodCause(pod.Status)}
	if pod.Labels[appsv1.StatefulSetPodNameLabel] != "" && !PodHas(pod.Status, corev1.PodReady) {
		failing.Name = pod.Name
		failing.Template = pod.Labels[appsv1.ControllerRevisionHashLabelKey]
	}
	if failing == (FailingPod{}) || pod.DeletionTimestamp != nil {
		return nil
	}
	return &failing
}

// Explain says why a workload's pods do not run. A StatefulSet waits for a pod to be ready before it replaces any, even
// if that pod is from the template that a rollback has undone. It may hold data, so Ballast does not delete it.
func Explain(workload field.Tree, pods []*Pod) string {
	var causes, stuck []string
	inOrder := field.At[string](workload, "spec", "podManagementPolicy") == "OrderedReady" && !onDelete(workload) && observed(workload)
	for _, p := range pods {
		pod := p.Failing
		if pod == nil {
			continue
		}
		if pod.Cause != "" {
			causes = append(causes, pod.Cause)
		}
		if inOrder && pod.Name != "" && pod.Template != field.At[string](workload, "status", "updateRevision") {
			stuck = append(stuck, pod.Name)
		}
	}
	slices.Sort(causes)
	causes = slices.Compact(causes)
	causes = causes[:min(len(causes), listedCauses)]
	if stuck != nil {
		causes = append(causes, "delete pod "+slices.Min(stuck)+" if it cannot recover: Kubernetes does not replace it until it is ready")
	}
	return strings.Join(causes, "; ")
}

// PodCause says why a pod does not run, or is empty if it only needs time. It has no name, count or time of the pod's,
// and it stays the same while a crash loop goes through its states. It quotes nothing from the pod's spec but a container's name.
func PodCause(status corev1.PodStatus) string {
	for _, condition := range status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return shorten("a pod is " + condition.Reason + ": " + condition.Message)
		}
	}
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		if cause := containerCause(c, status.Phase); cause != "" && !c.Ready {
			return "container " + c.Name + " " + cause
		}
	}
	return ""
}

func containerCause(c corev1.ContainerStatus, phase corev1.PodPhase) string {
	exit := c.State.Terminated
	if exit == nil {
		exit = c.LastTerminationState.Terminated
	}
	var waiting string
	if c.State.Waiting != nil {
		waiting = c.State.Waiting.Reason
	}
	switch {
	case waiting == "ErrImagePull":
		return "is in ImagePullBackOff"
	case !slices.Contains([]string{"", "ContainerCreating", "PodInitializing", "CrashLoopBackOff"}, waiting):
		return "is in " + waiting
	case exit == nil, exit.ExitCode == 0 && c.RestartCount == 0:
		return ""
	case phase == corev1.PodFailed:
		return fmt.Sprintf("ended with exit code %d (%s)", exit.ExitCode, exit.Reason)
	}
	return fmt.Sprintf("is in CrashLoopBackOff, after exit code %d (%s)", exit.ExitCode, exit.Reason)
}
