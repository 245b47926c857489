// Package presence finds out whether the operator is running, and so whether a status can be stale.
package presence

import (
	"context"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"ballast.sh/ballast/operator/ctl/internal/connect"
	"ballast.sh/ballast/operator/internal/bootstrap"
	"ballast.sh/ballast/operator/internal/election"
)

const (
	// OperatorName names the operator's Deployment.
	OperatorName = "ballast"
	checkTimeout = 5 * time.Second
)

// Down says why the operator seems not to be running. It is "" if it runs, or if there is no
// telling: the reads may be forbidden, and an operator outside the cluster holds no Lease.
func Down(ctx context.Context, cluster *connect.Cluster) string {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var (
		lease                   *coordinationv1.Lease
		leaseErr, deploymentErr error
		group                   sync.WaitGroup
	)
	group.Go(func() {
		lease, leaseErr = cluster.Kube.CoordinationV1().Leases(cluster.Namespace).Get(ctx, election.LeaseName, metav1.GetOptions{})
	})
	deployment, deploymentErr := cluster.Kube.AppsV1().Deployments(cluster.Namespace).Get(ctx, OperatorName, metav1.GetOptions{})
	group.Wait()

	switch {
	case deploymentErr == nil && unavailable(deployment):
		return fmt.Sprintf("the operator's Deployment %s/%s has no available pod", cluster.Namespace, OperatorName)
	case leaseErr == nil:
		return lapsed(lease, time.Now())
	case apierrors.IsNotFound(leaseErr) && apierrors.IsNotFound(deploymentErr) && neverRan(ctx, cluster):
		return fmt.Sprintf("there is no operator in namespace %s (see --operator-namespace)", cluster.Namespace)
	}
	return ""
}

func unavailable(deployment *appsv1.Deployment) bool {
	return deployment.Status.AvailableReplicas == 0
}

func lapsed(lease *coordinationv1.Lease, now time.Time) string {
	spec := lease.Spec
	if ptr.Deref(spec.HolderIdentity, "") == "" || spec.RenewTime == nil {
		return "no operator holds the Lease"
	}
	if age := now.Sub(spec.RenewTime.Time); age > time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0))*time.Second {
		return fmt.Sprintf("the operator last renewed its Lease %s ago", duration.HumanDuration(age))
	}
	return ""
}

// neverRan looks for the one thing that every operator leaves, wherever it runs.
func neverRan(ctx context.Context, cluster *connect.Cluster) bool {
	secrets := cluster.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets"))
	_, err := secrets.Namespace(cluster.Namespace).Get(ctx, bootstrap.HistorySecret, metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}
