package trial

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ballast.sh/ballast/addons/excerpt"
	"ballast.sh/ballast/operator/internal/core/health"
)

// Stage is how far a trial pod has come.
type Stage int

const (
	// NotCreated means that the API server refuses the pod, or still has the one before it.
	NotCreated Stage = iota
	// Stopped means that its node has refused or evicted it, or that it has outlived an operator. It has to be made again.
	Stopped
	// NotScheduled lasts while pods that it has preempted stop, or a node autoscaler adds a node.
	NotScheduled
	// Starting lasts until it has its sandbox, its volumes and its images.
	Starting
	// CannotStart means that it names something which does not exist, or that the kubelet rejects a container's settings.
	CannotStart
	// Initializing means that an init container runs.
	Initializing
	// NotReady means that a container runs, and does not pass its probes.
	NotReady
	// Exited means that a container has ended.
	Exited
	// Ready means that its probes pass.
	Ready
)

// WaitsForCluster reports whether a pod at this stage lacks something that the cluster gives it. That says nothing about the revision.
func (s Stage) WaitsForCluster() bool { return s <= Starting }

// doesNotExist matches what the kubelet passes on about a missing image, ConfigMap, Secret or key, for which no status has a reason of
// its own. Any other failure of a pull or a mount may pass, as a registry's rate limit does.
var doesNotExist = regexp.MustCompile(`code = NotFound|manifest unknown|(configmap|secret) "[^"]*" not found|references non-existent`)

// Progress is a trial pod's stage. Detail follows "its pod" in a message.
type Progress struct {
	Stage  Stage
	Detail string
	// Container is the one whose output says most, if any has run.
	Container string
}

// Decode reads a pod that the server has validated.
func Decode(data []byte) (pod corev1.Pod) {
	_ = json.Unmarshal(data, &pod)
	return pod
}

// ProgressOf reads a trial pod's status.
func ProgressOf(pod *corev1.Pod) Progress {
	status := pod.Status
	switch {
	case pod.DeletionTimestamp != nil:
		return Progress{Stage: NotCreated, Detail: "is being deleted"}
	case status.Reason == "DeadlineExceeded":
		return Progress{Stage: Stopped, Detail: "has expired"}
	case status.Phase == corev1.PodFailed && status.Reason != "":
		return Progress{Stage: Stopped, Detail: "was refused or evicted by its node (" + status.Reason + ")"}
	case pod.Spec.NodeName == "" && health.PodCause(status) != "":
		return Progress{Stage: NotScheduled, Detail: "has no node: " + health.PodCause(status)}
	case pod.Spec.NodeName == "":
		return Progress{Stage: NotScheduled, Detail: "has not been seen by the scheduler"}
	}
	progress := Progress{Stage: Ready, Detail: "is ready"}
	for i, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		switch exit, isInit := c.State.Terminated, i < len(status.InitContainerStatuses); {
		case exit != nil && exit.ExitCode != 0, exit != nil && !isInit:
			return Progress{Exited, fmt.Sprintf("has crashed: container %s ended with exit code %d (%s)", c.Name, exit.ExitCode, exit.Reason), c.Name}
		case progress.Stage != Ready || c.Ready:
		case c.State.Running != nil && isInit:
			progress = Progress{Initializing, fmt.Sprintf("still waits for init container %s", c.Name), c.Name}
		case c.State.Running != nil:
			progress = Progress{NotReady, fmt.Sprintf("runs, but container %s does not pass its probes", c.Name), c.Name}
		default:
			progress = Progress{Stage: Starting, Detail: "is starting"}
		}
		progress.Container = cmp.Or(progress.Container, c.Name)
	}
	switch cause := health.PodCause(status); {
	case cause != "" && awaitsImage(status):
		return Progress{Stage: Starting, Detail: "has no image yet: " + cause}
	case cause != "":
		return Progress{Stage: CannotStart, Detail: "cannot start: " + cause}
	case len(status.ContainerStatuses) == 0:
		return Progress{Stage: Starting, Detail: "is starting"}
	}
	return progress
}

// awaitsImage reports whether pulls have failed, and none because its image does not exist.
func awaitsImage(status corev1.PodStatus) (awaits bool) {
	for _, c := range slices.Concat(status.InitContainerStatuses, status.ContainerStatuses) {
		waiting := c.State.Waiting
		if waiting == nil || !slices.Contains([]string{"ErrImagePull", "ImagePullBackOff", "RegistryUnavailable"}, waiting.Reason) {
			continue
		}
		if doesNotExist.MatchString(waiting.Message) {
			return false
		}
		awaits = true
	}
	return awaits
}

const longestEvent = 600

// StartFailure reads the kubelet's last Event about a pod that is still starting, and reports whether it is a failure. A pod's status
// does not tell a slow image pull from a sandbox that cannot be made, or a volume that cannot be mounted. The Event's message is left out
// if it may have a secret.
func StartFailure(events []corev1.Event, masked bool) (progress Progress, failed bool) {
	var last corev1.Event
	for _, event := range events {
		// If a sandbox that failed cannot be removed either, the kubelet goes on reporting only that it has changed.
		if event.Source.Component == "kubelet" && event.Reason != "SandboxChanged" && !event.LastTimestamp.Before(&last.LastTimestamp) {
			last = event
		}
	}
	progress = Progress{Stage: Starting, Detail: "cannot start: " + last.Reason}
	if last.Reason == "FailedMount" && doesNotExist.MatchString(last.Message) {
		progress.Stage = CannotStart
	}
	if !masked {
		progress.Detail += " (" + excerpt.Of(last.Message, longestEvent) + ")"
	}
	return progress, slices.Contains([]string{"FailedCreatePodSandBox", "FailedCreatePodContainer", "FailedMount"}, last.Reason)
}

// Limit is how long a pod may stay at a stage, under the Addon's timeout.
func (p Plan) Limit(stage Stage, timeout time.Duration) (limit time.Duration) {
	switch stage {
	case Exited:
		return 0
	case CannotStart:
		return 20 * time.Second // The kubelet has tried twice by then.
	case NotReady:
		for _, c := range Decode(p.Pod().JSON).Spec.Containers {
			limit = max(limit, probeTime(c.StartupProbe, true)+probeTime(c.ReadinessProbe, false))
		}
		return limit + 30*time.Second
	}
	return timeout
}

// probeTime is how long a probe may take to pass, by its own settings. Only a startup probe says how often it may fail first.
func probeTime(probe *corev1.Probe, mayFail bool) time.Duration {
	if probe == nil {
		return 0
	}
	tries := cmp.Or(probe.SuccessThreshold, 1)
	if mayFail {
		tries = cmp.Or(probe.FailureThreshold, 3)
	}
	return time.Duration(int64(probe.InitialDelaySeconds)+int64(tries)*int64(cmp.Or(probe.PeriodSeconds, 10))) * time.Second
}
