package observe

import (
	"fmt"
	"time"

	"ballast.sh/ballast/store"
)

// longestPodsDelay is how far apart the counts of a workload that keeps flapping are.
const longestPodsDelay = time.Minute

// countPods logs a loss of ready pods, and the recovery, as an Availability event. Any other change of the count is an Observed event,
// since pods that are starting or were scaled down are not a loss.
func (o *Observer) countPods(f Facts, logged store.Observation) (*store.Event, time.Time) {
	if !f.Live.IsWorkload() {
		return nil, time.Time{}
	}
	ready, desired := f.Live.Health.Ready, f.Live.Health.Desired
	was := logged.Pods
	if was == nil {
		o.lowest = nil // A dip from before a prune was another workload's.
	}
	isNewLow := o.lowest == nil || ready < *o.lowest
	if was != nil && ready < min(was.Ready, desired) && isNewLow {
		o.lowest = &ready
	}
	if was != nil && was.Ready == ready && was.Desired == desired && o.lowest == nil {
		return nil, time.Time{}
	}
	wasShort := was != nil && was.Short
	short := o.lowest != nil || wasShort
	// A workload that has just lost its last ready pod is logged at once, with no backoff.
	lostLastPod := short && ready == 0 && was.Ready != 0 && was.Lowest != 0
	if short && !lostLastPod {
		if due := o.pods.take(f.Now, longestPodsDelay); !due.IsZero() {
			return nil, due
		}
	}
	logged.Pods = &store.Pods{Ready: ready, Desired: desired, Lowest: ready, Short: short && ready < desired}
	event := &store.Event{
		Type: store.Observed, Message: fmt.Sprintf("%s has %d of %d pods ready.", f.Live, ready, desired), Memo: store.Memo{Observation: &logged},
	}
	if ready > desired {
		event.Message = fmt.Sprintf("%s has %d pods ready, and wants %d.", f.Live, ready, desired)
	}
	if short {
		event.Type = store.Availability
	}
	if o.lowest != nil && *o.lowest < ready {
		logged.Pods.Lowest = *o.lowest
		event.Message += fmt.Sprintf(" Since the last count, it was down to %d.", *o.lowest)
	}
	o.lowest = nil
	return event, time.Time{}
}
