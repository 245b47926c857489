package cluster

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/trial"
)

// A probe is a new Service and a new pod behind it. The pod has a container for each of the checks Network and DNS, which is ready while
// that check passes. So the answers come through a watch, and the operator needs no route to pods.
// Both objects are new because kube-proxy's rules and a pod's network outlive the agents that made them.

// The ports of the two containers.
const (
	networkPort = 8080
	dnsPort     = 8081
)

// Prober says how probes are run. Without an image there are none.
type Prober struct {
	Namespace   string
	Image       string
	PullSecrets []string
}

// Placement says where a probe pod goes: on Node, or else on any Linux node but Avoid.
type Placement struct{ Node, Avoid string }

// Service returns the Service of an addon's probe. run tells the probe from any other.
func (p Prober) Service(addon, run string) object.Manifest {
	name := names.Temporary("ballast", "probe", addon+" "+run)
	service := corev1.Service{ObjectMeta: p.metadata(name, name), Spec: corev1.ServiceSpec{
		Selector: map[string]string{names.ProbeLabel: name},
		Ports:    []corev1.ServicePort{{Port: networkPort, Protocol: corev1.ProtocolTCP, TargetPort: intstr.FromInt32(networkPort)}},
		// The pod is ready only once it has reached itself through the Service.
		PublishNotReadyAddresses: true,
	}}
	return object.Manifest{ID: object.Core("Service", p.Namespace, name), JSON: field.JSON(service)}
}

// Pod returns the pod behind a probe's Service.
func (p Prober) Pod(service *object.Live, where Placement) object.Manifest {
	// The pod is named by the Service's UID, since it is told that Service's address.
	id := object.Core("Pod", service.Namespace, names.Temporary("ballast", "probe", service.UID))
	address := net.JoinHostPort(field.At[string](service.Tree(), "spec", "clusterIP"), strconv.Itoa(networkPort))
	pod := corev1.Pod{ObjectMeta: p.metadata(id.Name, service.Name)}
	pod.Spec = check.RestrictedPod(p.container(Network, networkPort, address), p.container(DNS, dnsPort))
	pod.Spec.EnableServiceLinks = new(false)
	pod.Spec.TerminationGracePeriodSeconds = new(int64(1))
	pod.Spec.NodeSelector = map[string]string{corev1.LabelOSStable: "linux"}
	pod.Spec.NodeName = where.Node
	// As with cluster DNS, nodes that are kept for addons will do.
	pod.Spec.Tolerations = []corev1.Toleration{
		{Key: "CriticalAddonsOnly", Operator: corev1.TolerationOpExists},
		{Key: "node-role.kubernetes.io/control-plane", Operator: corev1.TolerationOpExists},
	}
	if where.Node != "" {
		pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	if where.Avoid != "" {
		elsewhere := corev1.NodeSelectorRequirement{Key: "metadata.name", Operator: corev1.NodeSelectorOpNotIn, Values: []string{where.Avoid}}
		pod.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{elsewhere}}},
			},
		}}
	}
	for _, name := range p.PullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	return object.Manifest{ID: id, JSON: field.JSON(pod)}
}

func (p Prober) metadata(name, probe string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Namespace: p.Namespace, Labels: map[string]string{names.ProbeLabel: probe}}
}

func containerOf(checkName string) string { return strings.TrimPrefix(checkName, "cluster-") }

func (p Prober) container(checkName string, port int32, args ...string) corev1.Container {
	name := containerOf(checkName)
	return corev1.Container{
		Name: name, Image: p.Image, ImagePullPolicy: corev1.PullIfNotPresent,
		Args: append([]string{names.ProbeCommand, name, fmt.Sprint(":", port)}, args...),
		// It asks for nothing, so that a full node has room for it.
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("128Mi")},
		},
		// On a busy node the program may be slow to listen, which says nothing of the network.
		StartupProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}},
			PeriodSeconds: 1, FailureThreshold: 3600,
		},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/", Port: intstr.FromInt32(port)}},
			PeriodSeconds: 2, TimeoutSeconds: 10, FailureThreshold: 1,
		},
	}
}

// ProbeAnswer reads one check's answer from a probe pod. It is Pending while the pod starts.
func ProbeAnswer(checkName string, pod *corev1.Pod) check.Answer {
	progress := trial.ProgressOf(pod)
	who := "the probe pod on node " + pod.Spec.NodeName
	i := slices.IndexFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == containerOf(checkName) })
	isUnschedulable := func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }
	switch {
	case strings.HasPrefix(pod.Status.Reason, "OutOf"):
		// A canary must not pass unprobed because its node is full.
		return check.Answer{Running: true, Detail: who + " " + progress.Detail}
	case progress.Stage == trial.Stopped, slices.ContainsFunc(pod.Status.Conditions, isUnschedulable):
		return check.Answer{Outcome: check.CannotAsk, Detail: "the probe pod " + progress.Detail}
	case i < 0, !hasStarted(pod.Status.ContainerStatuses[i]), pod.DeletionTimestamp != nil:
		return check.Answer{Running: true, Detail: "the probe pod has not started: it " + progress.Detail}
	case pod.Status.ContainerStatuses[i].Ready:
		return check.Answer{Outcome: check.Right}
	case checkName == DNS:
		return check.Answer{Outcome: check.Silent, Detail: who + " cannot resolve kubernetes.default.svc"}
	}
	return check.Answer{Outcome: check.Silent, Detail: who + " cannot reach the API server, or a Service that is new"}
}

func hasStarted(c corev1.ContainerStatus) bool {
	return c.State.Running != nil && ptr.Deref(c.Started, true)
}

// SandboxAnswer is the answer of a probe pod that has not started, given its Events. Only they tell a pod with no network from a slow pull.
func SandboxAnswer(checkName string, pod *corev1.Pod, events []corev1.Event, pending check.Answer) check.Answer {
	progress, failed := trial.StartFailure(events, false)
	if !failed {
		return pending
	}
	answer := check.Answer{Outcome: check.Wrong, Detail: "the probe pod on node " + pod.Spec.NodeName + " " + progress.Detail}
	if checkName == DNS {
		answer.Outcome = check.CannotAsk
	}
	return answer
}

// PlainPod is the pod whose dry run shows that admission answers. Most webhooks leave out kube-system, so it is in the namespace default.
func PlainPod() object.Manifest {
	id := object.Core("Pod", metav1.NamespaceDefault, "ballast-dry-run")
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: id.Name, Namespace: id.Namespace}}
	pod.Spec = check.RestrictedPod(corev1.Container{Name: "plain", Image: "plain:1"})
	return object.Manifest{ID: id, JSON: field.JSON(pod)}
}
