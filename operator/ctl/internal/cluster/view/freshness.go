package view

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/utils/ptr"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/names"
)

const checkTimeout = 5 * time.Second

// Liveness says whether the operator is running.
type Liveness string

// The answers. An operator that runs without leader election holds no Lease, and so is unknown.
const (
	Up      Liveness = "up"
	Down    Liveness = "down"
	Unknown Liveness = "unknown"
)

// Freshness says whether a cluster's statuses are kept up to date. It is zero for a past moment.
type Freshness struct {
	Operator Liveness `json:"operator,omitempty"`
	// Stale says why they may not be, unless the operator is up.
	Stale string `json:"stale,omitempty"`
	// Lease is nil if there is none, or if it could not be read.
	Lease *coordinationv1.Lease `json:"-"`

	// neverRan is set if the namespace has no trace of an operator. It may be the wrong one, so the operator is not known to be down.
	neverRan bool
}

// SeemsDown reports whether there is reason to think that no operator will answer.
func (f Freshness) SeemsDown() bool { return f.Operator == Down || f.neverRan }

// ReadFreshness finds out whether the operator is running. Its error is a failure to read the Lease that may pass, as a lack of
// permission does not. The operator is then unknown.
func ReadFreshness(ctx context.Context, conn *cluster.Conn) (Freshness, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	lease, err := conn.Lease(ctx)
	forbidden := apierrors.IsForbidden(err) && !apierrors.IsUnexpectedServerError(err)
	if err != nil && !forbidden {
		return unknown(err.Error()), err
	}
	if lease != nil && Lapsed(lease, time.Now()) == "" {
		return Freshness{Operator: Up, Lease: lease}, nil
	}
	deployment, deploymentErr := conn.Operator(ctx)
	switch {
	case deployment != nil && deployment.Status.AvailableReplicas == 0:
		why := fmt.Sprintf("the operator's Deployment %s/%s has no available pod", conn.Namespace, names.Operator)
		return Freshness{Operator: Down, Stale: why, Lease: lease}, nil
	case lease != nil:
		return Freshness{Operator: Down, Stale: Lapsed(lease, time.Now()), Lease: lease}, nil
	case forbidden:
		return unknown("you may not read the operator's Lease, which shows whether it is running"), nil
	case deployment == nil && deploymentErr == nil && neverRan(ctx, conn):
		why := fmt.Sprintf("there is no operator in namespace %s (see --operator-namespace)", conn.Namespace)
		return Freshness{Operator: Unknown, Stale: why, neverRan: true}, nil
	}
	return unknown("there is no Lease to show whether the operator is running"), nil
}

func unknown(why string) Freshness { return Freshness{Operator: Unknown, Stale: why} }

// Renewals follows the Lease over several reads. By a clock that is ahead of the operator's, the Lease always seems to have lapsed,
// and only its renewals show that the operator runs.
type Renewals struct {
	// renewed is by the operator's clock. seen is when it was seen to change, by this one.
	renewed, seen time.Time
}

// Correct returns a freshness that is up if the Lease has been seen to be renewed within its duration.
func (r *Renewals) Correct(f Freshness, now time.Time) Freshness {
	if f.Lease == nil || f.Lease.Spec.RenewTime == nil {
		return f
	}
	renewed := f.Lease.Spec.RenewTime.Time
	if !r.renewed.IsZero() && renewed.After(r.renewed) {
		r.seen = now
	}
	r.renewed = renewed
	if !r.seen.IsZero() && Lapsed(f.Lease, renewed.Add(now.Sub(r.seen))) == "" {
		return Freshness{Operator: Up, Lease: f.Lease}
	}
	return f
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

// Warn says so if a cluster's statuses may be out of date. The context is empty unless there are several.
func (f Freshness) Warn(p *output.Printer, context string) {
	switch {
	case f.Stale == "":
	case context == "":
		p.Warnf("this status may be stale: %s.", f.Stale)
	default:
		p.Warnf("the status of %s may be stale: %s.", context, f.Stale)
	}
}
