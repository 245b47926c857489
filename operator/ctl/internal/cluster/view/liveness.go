package view

import (
	"context"
	"fmt"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/core/names"
)

const checkTimeout = 5 * time.Second

// OperatorDown says why the operator seems not to be running. It is "" if it runs, or if there is no
// telling: the reads may be forbidden, and an operator outside the cluster holds no Lease.
func OperatorDown(ctx context.Context, conn *cluster.Conn) string {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	var (
		lease    *coordinationv1.Lease
		leaseErr error
		group    sync.WaitGroup
	)
	group.Go(func() { lease, leaseErr = conn.Lease(ctx) })
	deployment, deploymentErr := conn.Operator(ctx)
	group.Wait()

	switch {
	case deployment != nil && deployment.Status.AvailableReplicas == 0:
		return fmt.Sprintf("the operator's Deployment %s/%s has no available pod", conn.Namespace, names.Operator)
	case lease != nil:
		return Lapsed(lease, time.Now())
	case leaseErr == nil && deploymentErr == nil && deployment == nil && neverRan(ctx, conn):
		return fmt.Sprintf("there is no operator in namespace %s (see --operator-namespace)", conn.Namespace)
	}
	return ""
}

// Lapsed says why a Lease shows no running leader, and is "" while it does.
func Lapsed(lease *coordinationv1.Lease, now time.Time) string {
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
func neverRan(ctx context.Context, conn *cluster.Conn) bool {
	secrets := conn.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("secrets"))
	_, err := secrets.Namespace(conn.Namespace).Get(ctx, names.HistorySecret, metav1.GetOptions{})
	return apierrors.IsNotFound(err)
}
