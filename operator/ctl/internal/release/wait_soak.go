package release

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

// Soaks has, by the addon's name, what was last seen to be Ready.
type Soaks map[string]readyPeriod

// readyPeriod records when one revision of one spec became Ready.
type readyPeriod struct {
	version string
	since   time.Time
}

func periodOf(addon *v1.Addon) readyPeriod {
	period := readyPeriod{version: fmt.Sprint(addon.UID, addon.Generation, addon.Status.Revision, addon.Status.Sources, addon.Status.KubeVersion)}
	if ready := meta.FindStatusCondition(addon.Status.Conditions, v1.ConditionReady); ready != nil {
		period.since = ready.LastTransitionTime.Add(time.Second) // The status has only whole seconds.
	}
	return period
}

// evaluate fails an addon that has been Ready and then was not, even if it recovered between two polls.
func (s Soaks) evaluate(addon *v1.Addon, v view.Result) view.Result {
	period, last := periodOf(addon), s[addon.Name]
	broken := func(why string) view.Result {
		return view.Result{State: output.Stalled, Reason: "SoakFailed", Message: "it stopped being Ready during the soak" + why}
	}
	switch same := period.version == last.version; {
	case same && v.Unwell():
		return broken(": " + v.Message)
	case same && v.State == output.Ready && !period.since.Equal(last.since):
		return broken(", and has recovered since")
	case v.State == output.Ready:
		s[addon.Name] = period
	}
	return v
}

func soaking(format string, args ...any) view.Result {
	return view.Result{State: output.Reconciling, Reason: "Soaking", Message: fmt.Sprintf(format, args...)}
}

// soakUnderLease counts only the time in which an operator has held the Lease without a break, since a status that nobody
// updates proves nothing. Both ends of that time are by the operator's clock, as Ready's is.
func soakUnderLease(since time.Time, soak time.Duration, lease *coordinationv1.Lease) view.Result {
	if acquired := lease.Spec.AcquireTime; acquired != nil && acquired.After(since) {
		since = acquired.Time
	}
	if end := since.Add(soak); soak > 0 && lease.Spec.RenewTime.Time.Before(end) {
		return soaking("soaking until %s", end.Local().Format(time.TimeOnly))
	}
	return view.Result{State: output.Ready}
}

// soak reports a Ready addon as Reconciling until it has been Ready for the whole soak.
func (w *waiter) soak(ctx context.Context, addon *v1.Addon, v view.Result) view.Result {
	v = w.Soaks.evaluate(addon, v)
	if v.State != output.Ready {
		return v
	}
	since := w.Soaks[addon.Name].since
	if w.SoakAnew {
		w.soakStart = cmp.Or(w.soakStart, w.operatorTime())
		since = slices.MaxFunc([]time.Time{since, w.soakStart}, time.Time.Compare)
	}
	switch end := since.Add(w.Soak); {
	case w.freshness.Operator == view.Up:
		return soakUnderLease(since, w.Soak, w.freshness.Lease)
	case w.Soak == 0:
		return v
	case time.Now().Before(end):
		return soaking("soaking until %s", end.Local().Format(time.TimeOnly))
	}
	return w.ping(ctx, addon, v)
}

// operatorTime is the present by the clock that a soak is measured with.
func (w *waiter) operatorTime() time.Time {
	if w.freshness.Operator == view.Up {
		return w.freshness.Lease.Spec.RenewTime.Time
	}
	return time.Now()
}

// ping has an operator that holds no Lease show that it is alive, by running the addon's checks.
func (w *waiter) ping(ctx context.Context, addon *v1.Addon, ready view.Result) view.Result {
	before, asked := w.pinged[addon.Name]
	if asked && before != addon.Status.Acknowledged.Check {
		return ready
	}
	if !asked {
		check, err := Check(addon)
		if err == nil {
			_, err = check.Send(ctx, w.cluster, addon, 0, output.New(io.Discard))
		}
		if err != nil {
			return soaking("the operator holds no Lease, and the request to see if it is running failed: %v", err)
		}
		w.pinged[addon.Name] = addon.Status.Acknowledged.Check
	}
	return soaking("the operator holds no Lease, so addonctl has requested the checks, to see if it is running")
}
