package release

import (
	"context"
	"fmt"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
)

const (
	// readTimeout bounds the reads of one poll, so that a request that hangs is tried again.
	readTimeout = 15 * time.Second
	// toleratedErrors is how many failed polls in a row are not yet reported as an outage.
	toleratedErrors = 1
)

// WaitOptions says what to wait for.
type WaitOptions struct {
	// Files, if set, pick the addons in place of Selection. The cluster must have exactly their specs.
	Files     *files.Set
	Selection cluster.Selection
	// Timeout is 0 to check just once. The soak comes on top of it.
	Timeout, Soak time.Duration
	// SoakAnew counts no time from before the wait towards the soak.
	SoakAnew bool
	view.Gate
	// Rollout asks of every addon what a soak does: that no object is suspended, and that it stays Ready once it has been.
	Rollout bool
	// Soaks may be shared with a later wait, which then fails if an addon has stopped being Ready between them.
	Soaks     Soaks
	Semaphore cluster.Semaphore
}

// WaitItem is how the wait ended for one addon, or for a cluster with none to show.
type WaitItem struct {
	Context string `json:"context,omitempty"`
	Ready   bool   `json:"ready"`
	view.View
	TimedOut bool     `json:"timedOut,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Checks are those of the addon's checks and trials that have a verdict.
	Checks []v1.CheckStatus `json:"checks,omitempty"`
	// Events are the last ones of an addon that is not ready. NoEvents says why there are none, and EventsWarning why they may be out of date.
	Events        []store.Event `json:"events,omitempty"`
	NoEvents      string        `json:"noEvents,omitempty"`
	EventsWarning string        `json:"eventsWarning,omitempty"`

	took time.Duration
	// clusterCode is the exit code of an item that stands for a cluster.
	clusterCode exit.Code
}

// Blame is highest for the item that best explains why a wait has ended.
func (i WaitItem) Blame() int {
	switch {
	case i.Ready:
		return 0
	case i.pending():
		return 1
	case i.State == output.Deferred:
		return 2
	}
	return 3
}

// Code is the exit code for this item alone.
func (i WaitItem) Code() exit.Code {
	switch {
	case i.Name == "":
		return i.clusterCode
	case i.TimedOut && i.State == output.Reconciling:
		return exit.TimedOut
	}
	return i.State.Code()
}

// Wait waits on one cluster. It returns as soon as every addon is ready or any has failed.
// Failed reads are retried until the timeout.
func Wait(ctx context.Context, conn *cluster.Conn, options WaitOptions, progress *Progress) ([]WaitItem, error) {
	w := &waiter{cluster: conn, WaitOptions: options, progress: progress, started: time.Now(), readyAfter: map[string]time.Duration{}}
	w.differences = map[string]string{}
	w.pinged = map[string]string{}
	if w.Soaks == nil {
		w.Soaks = Soaks{}
	}
	deadline, cancel := ctx, context.CancelFunc(func() {})
	if options.Timeout > 0 {
		deadline, cancel = context.WithTimeout(ctx, options.Timeout+options.Soak)
	}
	defer cancel()
	for deadline.Err() == nil {
		over := false
		_ = w.Semaphore.Do(deadline, func() error { // The loop's condition sees the deadline.
			over = w.poll(deadline)
			return nil
		})
		if over {
			return w.items, w.err
		}
		if options.Timeout == 0 {
			break
		}
		conn.AwaitChange(deadline, w.resourceVersion)
	}
	if ctx.Err() != nil {
		return nil, exit.Unknown.Errorf("interrupted before the answer was known")
	}
	return w.timedOut()
}

type waiter struct {
	WaitOptions
	cluster  *cluster.Conn
	progress *Progress
	started  time.Time

	kubeVersion     string // the highest seen
	resourceVersion string
	readyAfter      map[string]time.Duration
	freshness       view.Freshness
	renewals        view.Renewals
	// soakStart is set under SoakAnew.
	soakStart time.Time
	// differences says how each addon differs from the files. pinged has its last acknowledged check request at the time of the ping.
	differences, pinged map[string]string

	// items are from the last poll that worked, and failures counts those since, the last with err.
	items    []WaitItem
	failures int
	err      error
}

// poll reads the cluster once, and reports whether the wait is over.
func (w *waiter) poll(ctx context.Context) bool {
	w.resourceVersion = ""
	inputs, addons, err := w.read(ctx)
	if err != nil {
		if ctx.Err() == nil { // a read that the deadline cuts short says nothing of the server
			w.failures++
			w.err = err
		}
		if exit.CodeOf(err) != exit.Unknown {
			return true
		}
		if w.failures > toleratedErrors && ctx.Err() == nil {
			w.progress.outage(err)
		}
		return false
	}
	w.items = nil
	w.failures = 0
	w.err = nil
	for i := range addons {
		w.items = append(w.items, w.evaluate(ctx, inputs, &addons[i]))
	}
	over := slices.ContainsFunc(w.items, WaitItem.failed) || !slices.ContainsFunc(w.items, WaitItem.pending)
	if !over {
		w.progress.operator(w.freshness)
		w.progress.show(w.items)
	}
	return over
}

// pending includes the time without an operator, since one that restarts leaves its Lease free for some seconds.
func (i WaitItem) pending() bool {
	return i.State == output.Reconciling || i.Reason == view.ReasonNoOperator
}

func (i WaitItem) failed() bool { return !i.Ready && !i.pending() }

func (i WaitItem) needsExplaining() bool { return i.failed() || i.TimedOut }

// judge returns the gate's verdict, once the cluster has the files' version and the soak is over.
func (w *waiter) judge(ctx context.Context, v view.View, addon *v1.Addon) view.Result {
	if differences := w.differences[addon.Name]; differences != "" {
		message := "the cluster does not have the files' version of " + differences
		return view.Result{State: output.Reconciling, Reason: "NotApplied", Message: message}
	}
	deferred, suspended := addon.Status.Deferred, addon.Status.SuspendedObjects
	// The status puts first what is wrong with the revision that runs. The change that is waited for may be its fix.
	isTroubled := v.State == output.Stalled || v.Unwell()
	if deferred != nil && isTroubled {
		v.Result = view.Result{State: output.Deferred, Reason: "Deferred", Message: rollout.DescribeDeferral(deferred) + "; meanwhile " + v.Message}
	}
	if v.State == output.Deferred && deferred != nil && deferred.Until != nil && deferred.Until.Time.Before(w.started.Add(w.Timeout)) {
		v.State = output.Reconciling
	}
	if w.Soak == 0 && !w.Rollout {
		return w.Judge(v)
	}
	if v.State == output.Ready && len(suspended) > 0 {
		message := fmt.Sprintf("%s is suspended, so Ready does not show that the spec works", suspended[0].Object)
		return view.Result{State: output.Suspended, Reason: "Suspended", Message: message}
	}
	return w.soak(ctx, addon, w.Judge(v))
}

func (w *waiter) evaluate(ctx context.Context, inputs view.Inputs, addon *v1.Addon) WaitItem {
	v := inputs.Of(addon, w.freshness)
	v = v.With(w.judge(ctx, v, addon))
	item := WaitItem{Ready: v.State == output.Ready, View: v, took: time.Since(w.started)}
	if !item.pending() {
		item.Checks = slices.DeleteFunc(slices.Clone(addon.Status.Checks), func(c v1.CheckStatus) bool { return c.Verdict == "" })
	}
	if !item.Ready {
		delete(w.readyAfter, addon.Name)
		return item
	}
	if _, known := w.readyAfter[addon.Name]; !known {
		w.readyAfter[addon.Name] = item.took
	}
	item.took = w.readyAfter[addon.Name]
	item.Warnings = v.Warnings()
	for _, source := range addon.Status.Sources {
		ref := view.SourceRef(source)
		if _, read := inputs.Sources[ref]; !read {
			item.Warnings = append(item.Warnings, fmt.Sprintf("you may not read %s, so addonctl cannot tell if its latest change is applied", ref))
		}
	}
	return item
}

// timedOut tells an addon that is known not to be ready from a cluster that cannot be asked.
func (w *waiter) timedOut() ([]WaitItem, error) {
	if w.items == nil && w.err == nil {
		return nil, fmt.Errorf("%s did not answer in %s", w.cluster.Config.Host, w.Timeout)
	}
	if w.items == nil || w.failures > toleratedErrors {
		return nil, w.err
	}
	for i := range w.items {
		if item := &w.items[i]; item.pending() {
			item.TimedOut = true
			item.took = time.Since(w.started)
		}
	}
	return w.items, nil
}
