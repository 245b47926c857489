package main

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/tools"
)

const (
	oldOperatorUser = "old-operator"
	// oldOperatorManager is the field manager of any operator whose program has kubebuilder's default name.
	oldOperatorManager = "manager"
)

// oldOperator takes any change to CoreDNS's Deployment for drift, and undoes it by sending the whole object.
type oldOperator struct {
	deployments dynamic.ResourceInterface
	manifest    *unstructured.Unstructured
	sentVersion string
}

func installOldOperator(ctx context.Context, c *cluster.Cluster) (*oldOperator, error) {
	clients, err := c.Connect(oldOperatorUser)
	if err != nil {
		return nil, err
	}
	objects, err := renderCoreDNS(ctx)
	if err != nil {
		return nil, err
	}
	old := &oldOperator{}
	for _, object := range objects {
		manifest := &unstructured.Unstructured{}
		if err := manifest.UnmarshalJSON(object.JSON); err != nil {
			return nil, err
		}
		resource, err := clients.ResourceOf(manifest, namespace)
		if err != nil {
			return nil, err
		}
		created, err := resource.Create(ctx, manifest, metav1.CreateOptions{FieldManager: oldOperatorManager})
		if err != nil {
			return nil, fmt.Errorf("create %v: %w", object.Ref, err)
		}
		if object.Ref.Kind == "Deployment" && object.Ref.Name == "coredns" {
			*old = oldOperator{resource, manifest, created.GetResourceVersion()}
		}
	}
	return old, nil
}

// renderCoreDNS uses Ballast's own chart, so that the two acts differ only in the operator.
func renderCoreDNS(ctx context.Context) ([]addons.Object, error) {
	archive, err := addons.NewFetcher().Fetch(ctx, v1.Chart{Name: "coredns"}, nil)
	if err != nil {
		return nil, err
	}
	renderer := addons.NewRenderer()
	defer renderer.Close()
	output, err := renderer.Render(ctx, addons.Input{
		Archive: archive, Values: []byte(`{"replicas": 1, "clusterIP": "10.96.0.10"}`),
		Namespace: namespace, ReleaseName: "coredns", Revision: 1, Cluster: addons.Cluster{Version: "v" + tools.KubeVersion()},
	})
	return output.Objects, err
}

func (o *oldOperator) reconcile(ctx context.Context) error {
	live, err := o.deployments.Get(ctx, o.manifest.GetName(), metav1.GetOptions{})
	if err != nil || live.GetResourceVersion() == o.sentVersion {
		return err
	}
	sent, err := o.deployments.Update(ctx, o.manifest, metav1.UpdateOptions{FieldManager: oldOperatorManager})
	if err == nil {
		o.sentVersion = sent.GetResourceVersion()
	}
	return err
}
