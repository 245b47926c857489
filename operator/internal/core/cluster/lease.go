package cluster

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
)

// Renewal is one version of a node's Lease. It is the zero value if the node has none.
type Renewal struct {
	Version string
	// at is by the node's clock, so it is compared only with another renewal's.
	at       time.Time
	duration time.Duration
}

// RenewalOf keeps the parts of a Lease that Ballast needs.
func RenewalOf(lease *coordinationv1.Lease) *Renewal {
	r := &Renewal{Version: lease.ResourceVersion, duration: time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second}
	if lease.Spec.RenewTime != nil {
		r.at = lease.Spec.RenewTime.Time
	}
	return r
}

// IsLateAfter reports whether the node has missed a renewal since an earlier one. A kubelet renews four times in each duration.
func (r Renewal) IsLateAfter(earlier Renewal) bool {
	return r.duration > 0 && r.at.Sub(earlier.at) > r.duration/2
}
