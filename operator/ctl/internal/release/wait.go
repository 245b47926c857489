package release

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/status"
	"ballast.sh/ballast/store"
)

const (
	// readTimeout bounds the reads of one poll, so that a request that hangs is tried again.
	readTimeout = 15 * time.Second
	// toleratedErrors is how many failed polls in a row are not yet reported as an outage.
	toleratedErrors = 1
	// livenessInterval is how often a long wait checks that the operator is running.
	livenessInterval = 3 * time.Second
)

// WaitOptions says what to wait for.
type WaitOptions struct {
	// Files, if set, pick the addons in place of Selection. The cluster must have exactly their specs.
	Files     *files.Set
	Selection cluster.Selection
	// Timeout is 0 to check just once. The soak comes on top of it.
	Timeout, Soak time.Duration
	// Strict fails on a contested field, and like Verified on a check that could not be run.
	Strict, Verified bool
	// NeedsOperator refuses a status while no operator holds the Lease, also without a soak.
	NeedsOperator bool
	// Soaks may be shared with a later wait, which then fails if an addon has stopped being Ready between them.
	Soaks     Soaks
	Semaphore cluster.Semaphore
}

// WaitItem is how the wait ended for one addon, or for a cluster with none to show.
type WaitItem struct {
	Context  string `json:"context,omitempty"`
	Name     string `json:"name,omitempty"`
	Ready    bool   `json:"ready"`
	Revision int64  `json:"revision,omitempty"`
	view.Result
	TimedOut bool     `json:"timedOut,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Checks are those of the addon's checks and trials that have a verdict.
	Checks []v1.CheckStatus `json:"checks,omitempty"`
	// Events are the last ones of an addon that is not ready. NoEvents says why there are none, and EventsWarning why they may be out of date.
	Events        []store.Event `json:"events,omitempty"`
	NoEvents      string        `json:"noEvents,omitempty"`
	EventsWarning string        `json:"eventsWarning,omitempty"`

	took time.Duration
}

// Severity is highest for the item that best explains why a wait has ended.
func (i WaitItem) Severity() int {
	return slices.Index([]bool{i.Ready, i.pending(), i.State == view.Deferred, true}, true)
}

// Code is the exit code for this addon alone.
func (i WaitItem) Code() exit.Code {
	if i.TimedOut {
		return exit.TimedOut
	}
	return i.State.Code()
}

// Wait waits on one cluster. It returns as soon as every addon is ready or any has failed.
// Failed reads are retried until the timeout.
func Wait(ctx context.Context, conn *cluster.Conn, options WaitOptions, progress *Progress) ([]WaitItem, error) {
	w := &waiter{cluster: conn, WaitOptions: options, progress: progress, started: time.Now(), readyAfter: map[string]time.Duration{}}
	w.checkedLiveness, w.differences, w.pinged = w.started, map[string]string{}, map[string]string{}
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
			if over = w.poll(deadline); !over && options.Timeout > 0 {
				w.checkLiveness(deadline)
			}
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
	checkedLiveness time.Time
	lease           *coordinationv1.Lease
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
	snapshot, addons, err := w.read(ctx)
	if err != nil {
		if ctx.Err() == nil { // a read that the deadline cuts short says nothing of the server
			w.failures, w.err = w.failures+1, err
		}
		if exit.CodeOf(err) != exit.Unknown {
			return true
		}
		if w.failures > toleratedErrors && ctx.Err() == nil {
			w.progress.outage(err)
		}
		return false
	}
	w.items, w.failures, w.err = nil, 0, nil
	for i := range addons {
		w.items = append(w.items, w.evaluate(ctx, snapshot, &addons[i]))
	}
	over := slices.ContainsFunc(w.items, WaitItem.failed) || !slices.ContainsFunc(w.items, WaitItem.pending)
	if !over {
		w.progress.show(w.items)
	}
	return over
}

func (i WaitItem) pending() bool { return i.State == view.Reconciling }
func (i WaitItem) failed() bool  { return !i.Ready && !i.pending() }

func (i WaitItem) needsExplaining() bool { return i.failed() || i.TimedOut }

func (w *waiter) readinessOf(ctx context.Context, snapshot view.Inputs, addon *v1.Addon) view.Result {
	if differences := w.differences[addon.Name]; differences != "" {
		message := "the cluster does not have the files' version of " + differences
		return view.Result{State: view.Reconciling, Reason: "NotApplied", Message: message}
	}
	v := snapshot.Evaluate(addon)
	deferred := addon.Status.Deferred
	// The status puts first what is wrong with the revision that runs. The change that is waited for may be its fix.
	if deferred != nil && (v.State == view.Stalled || v.Reason == string(rollout.Unhealthy) || v.Reason == string(rollout.Unrepaired)) {
		v = view.Result{State: view.Deferred, Reason: "Deferred", Message: rollout.DescribeDeferral(deferred) + "; meanwhile " + v.Message}
	}
	switch suspended := addon.Status.SuspendedObjects; {
	case v.State == view.Deferred && deferred != nil && deferred.Until != nil && deferred.Until.Time.Before(w.started.Add(w.Timeout)):
		v.State = view.Reconciling
	case v.State == view.Ready && len(suspended) > 0 && (w.Soak > 0 || w.NeedsOperator):
		message := fmt.Sprintf("%s is suspended, so Ready does not show that the spec works", suspended[0].Object)
		return view.Result{State: view.Suspended, Reason: "Suspended", Message: message}
	case w.Strict:
		v = v.Strict(addon)
	case w.Verified:
		v = v.Verified(addon)
	}
	return w.soak(ctx, addon, v)
}

func (w *waiter) evaluate(ctx context.Context, snapshot view.Inputs, addon *v1.Addon) WaitItem {
	v := w.readinessOf(ctx, snapshot, addon)
	item := WaitItem{Name: addon.Name, Ready: v.State == view.Ready, Revision: addon.Status.Revision, Result: v, took: time.Since(w.started)}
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
	for _, fight := range status.Fights(addon.Status) {
		item.Warnings = append(item.Warnings, "a field is contested: "+fight)
	}
	item.Warnings = append(item.Warnings, unverifiedWarnings(addon.Status.Checks)...)
	for _, source := range addon.Status.Sources {
		ref := view.SourceRef(source)
		if _, read := snapshot.Sources[ref]; !read {
			item.Warnings = append(item.Warnings, fmt.Sprintf("you may not read %s, so addonctl cannot tell if its latest change is applied", ref))
		}
	}
	for _, suspended := range addon.Status.SuspendedObjects {
		item.Warnings = append(item.Warnings, suspended.Object.String()+" is suspended, and may differ from the spec")
	}
	if drifted := meta.FindStatusCondition(addon.Status.Conditions, v1.ConditionDrifted); drifted != nil && drifted.Reason == problem.RepairFailed {
		item.Warnings = append(item.Warnings, "a repair keeps failing: "+drifted.Message)
	}
	return item
}

// unverifiedWarnings gives one warning for each cause, because one cause often affects all of an addon's checks.
func unverifiedWarnings(checks []v1.CheckStatus) (warnings []string) {
	titles := map[string][]string{}
	for _, c := range checks {
		if c.Verdict == v1.VerdictUnverified && !c.Optional {
			titles[c.Message] = append(titles[c.Message], check.Title(c))
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(titles)) {
		warnings = append(warnings, strings.TrimSuffix("could not verify "+strings.Join(titles[cause], ", ")+": "+cause, ": "))
	}
	return warnings
}

func (w *waiter) checkLiveness(ctx context.Context) {
	if w.failures == 0 && time.Since(w.checkedLiveness) >= livenessInterval {
		if down := view.OperatorDown(ctx, w.cluster); ctx.Err() == nil {
			w.progress.operator(down)
		}
		w.checkedLiveness = time.Now()
	}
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
			item.TimedOut, item.took = true, time.Since(w.started)
		}
	}
	return w.items, nil
}
