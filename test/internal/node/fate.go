package node

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Fate is what a pod's containers pretend to do.
type Fate int

const (
	// ByImage is Break if an image's name contains "broken", and otherwise Work.
	ByImage Fate = iota
	// Work makes the pod Ready, or Succeeded if it runs to completion, as a Job's does.
	Work
	// Break leaves the pod in CrashLoopBackOff, or Failed if it runs to completion.
	Break
	// Hold keeps the pod running, neither Ready nor finished.
	Hold
)

// Rule decides a pod's fate. It is called again whenever the pod changes, from several goroutines.
type Rule func(*corev1.Pod) Fate

func fateByImage(pod *corev1.Pod) Fate {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if strings.Contains(container.Image, "broken") {
			return Break
		}
	}
	return Work
}

// setStatus gives the pod no IP, so that nothing ever dials one.
func setStatus(pod *corev1.Pod, fate Fate, now metav1.Time) {
	status := &pod.Status
	if status.StartTime == nil {
		status.StartTime = &now
	}
	var state corev1.ContainerState
	status.Phase, state = outcome(pod, fate)
	ready := fate == Work && status.Phase == corev1.PodRunning
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses,
			corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: ready, State: state})
	}
	setCondition(status, corev1.PodInitialized, true, now)
	setCondition(status, corev1.ContainersReady, ready, now)
	setCondition(status, corev1.PodReady, ready, now)
}

func outcome(pod *corev1.Pod, fate Fate) (corev1.PodPhase, corev1.ContainerState) {
	finishes := pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
	started := *pod.Status.StartTime
	exit := func(code int32, reason string) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: code, Reason: reason, StartedAt: started, FinishedAt: started,
		}}
	}
	switch {
	case finishes && fate == Work:
		return corev1.PodSucceeded, exit(0, "Completed")
	case finishes && fate == Break:
		return corev1.PodFailed, exit(1, "Error")
	case fate == Break:
		return corev1.PodRunning, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	default:
		return corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
	}
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, now metav1.Time) {
	next := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: now}
	if holds {
		next.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, next)
	} else if status.Conditions[i].Status != next.Status {
		status.Conditions[i] = next
	}
}
