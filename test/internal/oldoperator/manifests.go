package oldoperator

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/render"
	"ballast.sh/ballast/test/internal/tools"
)

// Manifests are what the old operator installs: Ballast's own CoreDNS chart with these JSON values, so that a comparison
// differs only in the operator.
func Manifests(ctx context.Context, values string) ([]*unstructured.Unstructured, error) {
	archive, err := addons.NewFetcher().Fetch(ctx, v1.Chart{Name: "coredns"}, nil)
	if err != nil {
		return nil, err
	}
	return render.Objects(ctx, addons.Input{
		Archive: archive, Values: []byte(values),
		Namespace: metav1.NamespaceSystem, ReleaseName: "coredns", Revision: 1, Cluster: addons.Cluster{Version: "v" + tools.KubeVersion()},
	})
}

// Workload is the Deployment that the loop would run in, with its namespace. As in any kubebuilder project, the container is named manager.
const Workload = `
apiVersion: v1
kind: Namespace
metadata: {name: pf9-addons}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: pf9-addon-operator, namespace: pf9-addons}
spec:
  selector:
    matchLabels: {app: pf9-addon-operator}
  template:
    metadata:
      labels: {app: pf9-addon-operator}
    spec:
      containers: [{name: manager, image: "mirror.example/pf9-addon-operator:8.0.0"}]
`
