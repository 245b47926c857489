// Package oldoperator stands in for the loop of the operator that Ballast replaces.
package oldoperator

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"ballast.sh/ballast/test/internal/cluster"
)

const (
	// User is who it signs in as.
	User = "old-operator"
	// Manager is the field manager of any operator whose program has kubebuilder's default name.
	Manager = "manager"
)

// Loop takes any change to CoreDNS's Deployment for drift, and undoes it by sending the whole object.
type Loop struct {
	deployments dynamic.ResourceInterface
	manifest    *unstructured.Unstructured
	sentVersion string
}

// Install creates objects in kube-system. To use the Loop, one must be the Deployment coredns.
func Install(ctx context.Context, c *cluster.Cluster, manifests []*unstructured.Unstructured) (*Loop, error) {
	clients, err := c.Connect(User)
	if err != nil {
		return nil, err
	}
	loop := &Loop{}
	for _, manifest := range manifests {
		resource, err := clients.ResourceOf(manifest, metav1.NamespaceSystem)
		if err != nil {
			return nil, err
		}
		created, err := resource.Create(ctx, manifest, metav1.CreateOptions{FieldManager: Manager})
		if err != nil {
			return nil, fmt.Errorf("create %s %s: %w", manifest.GetKind(), manifest.GetName(), err)
		}
		if manifest.GetKind() == "Deployment" && manifest.GetName() == "coredns" {
			*loop = Loop{resource, manifest, created.GetResourceVersion()}
		}
	}
	return loop, nil
}

// Reconcile is one turn of the loop.
func (l *Loop) Reconcile(ctx context.Context) error {
	live, err := l.deployments.Get(ctx, l.manifest.GetName(), metav1.GetOptions{})
	if err != nil || live.GetResourceVersion() == l.sentVersion {
		return err
	}
	sent, err := l.deployments.Update(ctx, l.manifest, metav1.UpdateOptions{FieldManager: Manager})
	if err == nil {
		l.sentVersion = sent.GetResourceVersion()
	}
	return err
}
