package health

import (
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// TemplateGenerationLabel is on each pod of a DaemonSet.
const TemplateGenerationLabel = "pod-template-generation"

// Pod is what is kept of a pod while it is watched.
type Pod struct {
	Name, UID, IP, Node string
	// TemplateHash and TemplateGeneration say which of a DaemonSet's templates the pod was made from.
	TemplateHash       string
	TemplateGeneration int64
	// Ports has the containers' ports by name.
	Ports map[string]int32
	// Ready is not set for a pod that is being deleted.
	Ready, Deleting, HostNetwork bool
	Restarts                     int32
	Started                      time.Time
	// GracePeriod is how long a pod that is being deleted may take to stop.
	GracePeriod time.Duration
	// ContainersReady is the kubelet's own last word. The node controller takes only Ready away, from the pods of a node that is lost.
	ContainersReady bool
	// NeverReady is set if it has not been ready since it started.
	NeverReady bool
	// Failing is nil for a pod that runs, only needs time, or is being deleted.
	Failing *FailingPod
}

// PodOf keeps the parts of a pod that Ballast needs.
func PodOf(pod *corev1.Pod) *Pod {
	p := &Pod{Name: pod.Name, UID: string(pod.UID), IP: pod.Status.PodIP, Deleting: pod.DeletionTimestamp != nil, HostNetwork: pod.Spec.HostNetwork}
	p.Ready = !p.Deleting && PodHas(pod.Status, corev1.PodReady)
	p.Failing = failing(pod)
	p.ContainersReady = PodHas(pod.Status, corev1.ContainersReady)
	p.Node = pod.Spec.NodeName
	p.TemplateHash = pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
	p.TemplateGeneration, _ = strconv.ParseInt(pod.Labels[TemplateGenerationLabel], 10, 64) // Other pods have none.
	if seconds := pod.DeletionGracePeriodSeconds; seconds != nil {
		p.GracePeriod = time.Duration(*seconds) * time.Second
	}
	if pod.Status.StartTime != nil {
		p.Started = pod.Status.StartTime.UTC()
	}
	// The kubelet first sets the condition as it starts the pod. Both times are in whole seconds.
	p.NeverReady = !p.Ready && !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.LastTransitionTime.After(p.Started.Add(time.Second))
	})
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		p.Restarts += container.RestartCount
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, port := range container.Ports {
			if p.Ports == nil {
				p.Ports = map[string]int32{}
			}
			p.Ports[port.Name] = port.ContainerPort
		}
	}
	return p
}

// PodHas reports whether a pod's condition is True.
func PodHas(status corev1.PodStatus, kind corev1.PodConditionType) bool {
	return slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind && c.Status == corev1.ConditionTrue })
}
