package preview

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// retired has the node labels that Kubernetes has deprecated or no longer sets, from which minor version on, and their successors.
var retired = []struct {
	label, successor string
	since            int
}{
	{"node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane", 24},
	{"beta.kubernetes.io/os", corev1.LabelOSStable, 14},
	{"beta.kubernetes.io/arch", corev1.LabelArchStable, 14},
	{corev1.LabelInstanceType, corev1.LabelInstanceTypeStable, 17},
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone, 17},
	{corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion, 17},
}

func retiredLabels(m object.Manifest, minor int) (risks []risk) {
	for _, r := range retired {
		if minor >= r.since && !m.IsCRD() && bytes.Contains(m.JSON, []byte(r.label)) && selects(m.Tree(), r.label) {
			risks = append(risks, risk{reason: "RetiredNodeLabel", summary: fmt.Sprintf(
				"selects nodes by %s, which Kubernetes 1.%d retired; use %s", r.label, r.since, r.successor)})
		}
	}
	return risks
}

// selects looks in any field that is named like a selector, since a CNI's custom resources have them too, some as expressions.
// Of the terms of a node affinity, one that does without the label is enough.
func selects(node any, label string) bool {
	has := func(part any) bool { return strings.Contains(string(field.JSON(part)), label) }
	lacks := func(part any) bool { return !has(part) }
	for key, inner := range field.At[field.Tree](node) {
		isSelector := strings.HasSuffix(strings.ToLower(key), "selector") || key == "topologyKey"
		switch {
		case key == "nodeSelectorTerms":
			if terms := field.At[[]any](inner); len(terms) > 0 && !slices.ContainsFunc(terms, lacks) {
				return true
			}
		case isSelector && has(inner), selects(inner, label):
			return true
		}
	}
	return slices.ContainsFunc(field.At[[]any](node), func(item any) bool { return selects(item, label) })
}

func (c *Cluster) kubeProxySkew(ctx context.Context, m object.Manifest, server int) []risk {
	proxy, runs := kubeProxy.minorIn(m)
	if !runs || !m.IsDaemonSet() {
		return nil
	}
	nodes, err := c.Client.Lookup(ctx, "v1", "Node", "", "")
	if err != nil {
		return []risk{{reason: "NotCompared", summary: "runs kube-proxy, and the nodes' versions cannot be read: " + err.Error()}}
	}
	kubelets := map[int]int{}
	for _, node := range decode[corev1.NodeList](nodes).Items {
		if v, err := version.ParseGeneric(node.Status.NodeInfo.KubeletVersion); err == nil {
			kubelets[int(v.Minor())]++
		}
	}
	return riskIf(skews(proxy, server, kubelets), "KubeProxySkew", "runs a kube-proxy that is outside the supported skew")
}

// skews follows Kubernetes's version skew policy. kubelets counts the nodes of each minor version.
func skews(proxy, server int, kubelets map[int]int) (faults []string) {
	if !kubeProxy.fits(proxy, server) {
		faults = append(faults, fmt.Sprintf("1.%d against the API server's 1.%d", proxy, server))
	}
	for _, kubelet := range slices.Sorted(maps.Keys(kubelets)) {
		if max(kubelet-proxy, proxy-kubelet) > kubeProxy.lag(proxy) {
			faults = append(faults, fmt.Sprintf("1.%d against 1.%d on %d of the nodes", proxy, kubelet, kubelets[kubelet]))
		}
	}
	return faults
}
