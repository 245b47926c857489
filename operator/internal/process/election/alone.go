package election

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"ballast.sh/ballast/operator/internal/core/names"
)

// leasePoll is how often CheckNoLeader reads a lease that may be in use.
const leasePoll = 250 * time.Millisecond

// CheckNoLeader is for an operator that holds no election, and so would write beside an elected one. It fails if it sees the lease being
// renewed, and waits while a leader that has died may still seem alive. A lease that cannot be read stops nothing, since such an operator
// needs no right to it.
func CheckNoLeader(ctx context.Context, config *rest.Config, namespace string) error {
	client, err := coordination.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("making a client for the lease: %w", err)
	}
	leases := client.Leases(namespace)
	first, err := leases.Get(ctx, names.Lease, metav1.GetOptions{})
	if err != nil || holder(first) == "" || first.Spec.RenewTime == nil {
		return nil
	}
	duration := time.Duration(ptr.Deref(first.Spec.LeaseDurationSeconds, 0)) * time.Second
	// A holder whose clock is ahead must not make the wait any longer.
	ctx, cancel := context.WithTimeout(ctx, min(duration, time.Until(first.Spec.RenewTime.Add(duration))))
	defer cancel()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(leasePoll):
		}
		lease, err := leases.Get(ctx, names.Lease, metav1.GetOptions{})
		if err == nil && holder(lease) != "" && !lease.Spec.RenewTime.Equal(first.Spec.RenewTime) {
			return fmt.Errorf("another operator, %q, holds the Lease %s/%s; stop it, or give --leader-elect to stand by",
				holder(lease), namespace, names.Lease)
		}
	}
}

func holder(lease *coordinationv1.Lease) string { return ptr.Deref(lease.Spec.HolderIdentity, "") }
