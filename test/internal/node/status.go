package node

import (
	"fmt"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// IPAnnotation gives a pod a loopback address, at which a test answers in its place.
const IPAnnotation = "test.ballast.sh/ip"

// SetStatus gives a pod the status that a kubelet, or the scheduler, settles on for that fate.
// The pod gets no IP, so that nothing ever dials one, unless it has IPAnnotation.
func SetStatus(pod *corev1.Pod, fate Fate, now metav1.Time) {
	status := &pod.Status
	set := func(kind corev1.PodConditionType, whyNot string) { setCondition(status, kind, whyNot, now) }
	if pod.Spec.NodeName == "" {
		status.Phase = corev1.PodPending
		set(corev1.PodScheduled, corev1.PodReasonUnschedulable)
		condition(status, corev1.PodScheduled).Message = "0/1 nodes are available: 1 Insufficient cpu."
		return
	}
	if status.StartTime == nil {
		status.StartTime = &now
	}
	if ip := net.ParseIP(pod.Annotations[IPAnnotation]); ip.IsLoopback() {
		status.PodIP, status.PodIPs = ip.String(), []corev1.PodIP{{IP: ip.String()}}
	}
	initialized := setContainerStatuses(pod, fate)
	status.Phase = phase(pod, initialized)

	notInitialized, notReady := "", ""
	if !initialized {
		notInitialized = "ContainersNotInitialized"
	}
	switch {
	case status.Phase == corev1.PodSucceeded:
		notReady = "PodCompleted"
	case status.Phase == corev1.PodFailed:
		notReady = "PodFailed"
	case slices.ContainsFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !c.Ready }):
		notReady = "ContainersNotReady"
	}
	if fate == GetNoNetwork {
		set(corev1.PodReadyToStartContainers, "PodSandboxNotReady")
	} else if condition(status, corev1.PodReadyToStartContainers) != nil {
		set(corev1.PodReadyToStartContainers, "")
	}
	set(corev1.PodScheduled, "")
	set(corev1.PodInitialized, notInitialized)
	set(corev1.ContainersReady, notReady)
	if notReady == "" && !gatesOpen(pod) {
		notReady = "ReadinessGatesNotReady"
	}
	set(corev1.PodReady, notReady)
}

// setContainerStatuses starts no container after an init container that has not succeeded, and reports whether they all have.
func setContainerStatuses(pod *corev1.Pod, fate Fate) (initialized bool) {
	status, restarts := &pod.Status, pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
	initialized = true
	next := func(container corev1.Container, fate Fate, finishes bool) corev1.ContainerStatus {
		c := corev1.ContainerStatus{Name: container.Name, Image: container.Image, Started: new(false)}
		if initialized {
			setState(&c, fate.of(container), finishes, restarts, *status.StartTime)
		} else {
			c.State.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
		}
		return c
	}
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, container := range pod.Spec.InitContainers {
		sidecar := container.RestartPolicy != nil
		c := next(container, ByImage, !sidecar)
		c.Ready = c.Ready || succeeded(c)
		status.InitContainerStatuses, initialized = append(status.InitContainerStatuses, c), c.Ready
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, next(container, fate, !restarts && pod.Spec.ReadinessGates == nil))
	}
	return initialized
}

func setState(c *corev1.ContainerStatus, fate Fate, finishes, restarts bool, started metav1.Time) {
	exit := func(code int32, reason string) *corev1.ContainerStateTerminated {
		return &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: started, FinishedAt: started}
	}
	switch {
	case fate == KeepCrashing:
		setState(c, Break, finishes, restarts, started)
		c.RestartCount *= 3
	case fate == GetNoNetwork:
		c.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	case fate == FailToPull:
		c.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q", c.Image)}
	case fate == Break && restarts:
		c.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "back-off 10s restarting failed container=" + c.Name}
		c.LastTerminationState.Terminated, c.RestartCount = exit(1, "Error"), 1
	case fate == Break:
		c.State.Terminated = exit(1, "Error")
	case fate == Work && finishes:
		c.State.Terminated = exit(0, "Completed")
	default:
		c.State.Running, c.Started, c.Ready = &corev1.ContainerStateRunning{StartedAt: started}, new(true), fate == Work
	}
}

func succeeded(c corev1.ContainerStatus) bool {
	return c.State.Terminated != nil && c.State.Terminated.ExitCode == 0
}

func phase(pod *corev1.Pod, initialized bool) corev1.PodPhase {
	failed := func(c corev1.ContainerStatus) bool { return c.State.Terminated != nil && !succeeded(c) }
	containers := pod.Status.ContainerStatuses
	switch {
	case slices.ContainsFunc(pod.Status.InitContainerStatuses, failed):
		return corev1.PodFailed
	case !initialized, slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil && c.RestartCount == 0 }):
		return corev1.PodPending
	case slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil }):
		return corev1.PodRunning
	case slices.ContainsFunc(containers, failed):
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}

// gatesOpen reports whether someone has set the condition of each readiness gate to True.
func gatesOpen(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		found := condition(&pod.Status, gate.ConditionType)
		return found == nil || found.Status != corev1.ConditionTrue
	})
}

func condition(status *corev1.PodStatus, kind corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return &status.Conditions[i]
	}
	return nil
}

// setCondition makes a condition True, or False if there is a reason why not.
func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, whyNot string, now metav1.Time) {
	next := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, Reason: whyNot, LastTransitionTime: now}
	if whyNot != "" {
		next.Status = corev1.ConditionFalse
	}
	switch old := condition(status, kind); {
	case old == nil:
		status.Conditions = append(status.Conditions, next)
	case old.Status != next.Status:
		*old = next
	default:
		old.Reason = whyNot
	}
}
