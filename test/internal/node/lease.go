package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"ballast.sh/ballast/test/internal/poll"
)

// LeasePeriod is how often a kubelet renews its node's Lease.
const LeasePeriod = 10 * time.Second

func (p *Pool) keepRenewing(ctx context.Context) {
	for poll.Sleep(ctx, LeasePeriod) == nil {
		_ = p.RenewLeases(ctx) // A kubelet, too, just tries again after an outage.
	}
}

// RenewLeases has each node that is alive renew its Lease now, and not only every LeasePeriod. It is for a test that moves the clock.
func (p *Pool) RenewLeases(ctx context.Context) error {
	var err error
	for _, name := range p.nodesIn(alive, drained) {
		err = errors.Join(err, p.renewLease(ctx, name))
	}
	return err
}

func (p *Pool) renewLease(ctx context.Context, name string) error {
	leases := p.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	now := metav1.NowMicro()
	patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, now.Format(metav1.RFC3339Micro))
	_, err := leases.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	if apierrors.IsNotFound(err) {
		_, err = leases.Create(ctx, &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: &name, LeaseDurationSeconds: new(int32(40)), RenewTime: &now},
		}, metav1.CreateOptions{})
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("renew the Lease of %s: %w", name, err)
	}
	return nil
}
