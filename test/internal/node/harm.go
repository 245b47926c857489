package node

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A running pod does one of these harms if an image's name contains it. The pod itself stays Ready, and the harm ends when it is gone.
const (
	// BreaksNode makes its node NotReady.
	BreaksNode = "breaks-node"
	// BreaksPods takes readiness from the other pods on its node.
	BreaksPods = "breaks-pods"
	// BreaksNetwork gives the fate GetNoNetwork to new pods on its node, unless they are on the host's network.
	BreaksNetwork = "breaks-network"
	// BreaksServices gives the fate ReachNoService to Ballast's probe pods on its node.
	BreaksServices = "breaks-services"
	// BreaksDNS takes readiness from every pod that is labelled k8s-app=kube-dns, and gives ResolveNoName to every probe pod.
	BreaksDNS = "breaks-dns"
	// KillsNode has its node die, as Pool.Kill does. So this pod never goes.
	KillsNode = "kills-node"
)

// ProbeLabel is on Ballast's probe pods.
const ProbeLabel = "ballast.sh/probe"

// harmsOf lists what a pod does, both by itself and as HARM/NODE.
func harmsOf(pod *corev1.Pod) (harms []string) {
	if pod.Status.Phase != corev1.PodRunning {
		return nil
	}
	for _, container := range pod.Spec.Containers {
		for _, harm := range []string{BreaksNode, BreaksPods, BreaksNetwork, BreaksServices, BreaksDNS, KillsNode} {
			if strings.Contains(container.Image, harm) {
				harms = append(harms, harm, harm+"/"+pod.Spec.NodeName)
			}
		}
	}
	return harms
}

// suffers reports whether a pod on the node does that harm.
func (p *Pool) suffers(node, harm string) bool { return len(p.indexed(byHarm, harm+"/"+node)) > 0 }

// harmTo returns the fate that other pods force on this one, or ByImage if they leave it alone.
func (p *Pool) harmTo(pod *corev1.Pod) Fate {
	node := pod.Spec.NodeName
	_, isProbe := pod.Labels[ProbeLabel]
	dnsIsBroken := len(p.indexed(byHarm, BreaksDNS)) > 0
	switch {
	case node == "", len(harmsOf(pod)) > 0:
		return ByImage
	case pod.Status.Phase == corev1.PodPending && !pod.Spec.HostNetwork && p.suffers(node, BreaksNetwork):
		return GetNoNetwork
	case p.suffers(node, BreaksPods), dnsIsBroken && pod.Labels["k8s-app"] == "kube-dns":
		return Hold
	case isProbe && p.suffers(node, BreaksServices):
		return ReachNoService
	case isProbe && dnsIsBroken:
		return ResolveNoName
	}
	return ByImage
}
