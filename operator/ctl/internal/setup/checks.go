package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	kubeversion "k8s.io/apimachinery/pkg/util/version"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// oldestKubernetes is also in the chart's kubeVersion, for Helm.
const oldestKubernetes = "1.24"

func checkVersion(gitVersion string) error {
	server, err := kubeversion.ParseGeneric(gitVersion)
	if err != nil {
		return fmt.Errorf("reading the server's version: %w", err)
	}
	if server.LessThan(kubeversion.MustParseGeneric(oldestKubernetes)) {
		return exit.No.Errorf("the cluster runs Kubernetes %s, and Ballast needs %s or newer", gitVersion, oldestKubernetes)
	}
	return nil
}

// candidateNodes returns the nodes that the operator's selector allows.
func candidateNodes(ctx context.Context, conn *cluster.Conn, pod corev1.PodSpec) ([]corev1.Node, error) {
	const sample = 200 // enough to tell what a cluster is made of
	list, err := conn.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: labels.Set(pod.NodeSelector).String(), Limit: sample})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// replaceable says why a node may be replaced along with its disk, or returns "".
func replaceable(node corev1.Node) string {
	provider, _, _ := strings.Cut(node.Spec.ProviderID, ":")
	switch {
	case node.Annotations["cluster.x-k8s.io/machine"] != "":
		return "is a Cluster API machine"
	case provider != "" && !slices.Contains([]string{"kind", "k3s", "rke2"}, provider):
		return "is a cloud machine (" + provider + ")"
	// A cloud's controller is often an addon, and until it runs the node has no provider.
	case slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == "node.cloudprovider.kubernetes.io/uninitialized" }):
		return "is a cloud machine"
	}
	return ""
}

// storageWarning is "" unless the log could be lost with one of these nodes.
func storageWarning(hostPath string, nodes []corev1.Node) string {
	for _, node := range nodes {
		if why := replaceable(node); why != "" && hostPath != "" {
			return fmt.Sprintf("node %s %s. If the operator's node is replaced, addons keep running but the history in %s is lost.",
				node.Name, why, hostPath)
		}
	}
	return ""
}
