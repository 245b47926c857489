package cluster

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/internal/core/names"
)

// Operator returns the operator's Deployment, or nil if there is none.
func (c *Conn) Operator(ctx context.Context) (*appsv1.Deployment, error) {
	deployment, err := c.Kube.AppsV1().Deployments(c.Namespace).Get(ctx, names.Operator, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the operator's Deployment: %w", err)
	}
	return deployment, nil
}

// OperatorPods lists the operator's pods.
func (c *Conn) OperatorPods(ctx context.Context) ([]corev1.Pod, error) {
	list, err := c.Kube.CoreV1().Pods(c.Namespace).List(ctx, metav1.ListOptions{LabelSelector: names.Pods})
	if err != nil {
		return nil, fmt.Errorf("listing the operator's pods: %w", err)
	}
	return list.Items, nil
}

// Lease returns the leader's Lease, or nil if no operator has stood for election.
func (c *Conn) Lease(ctx context.Context) (*coordinationv1.Lease, error) {
	lease, err := c.Kube.CoordinationV1().Leases(c.Namespace).Get(ctx, names.Lease, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the operator's Lease: %w", err)
	}
	return lease, nil
}
