package apply

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/admission"
	"ballast.sh/ballast/operator/internal/core/canary"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/store"
)

// WithdrawCanaries puts back each DaemonSet that is held for one of a revision's canaries, and reports whether there was any.
func (s *Session) WithdrawCanaries(ctx context.Context, rev *rollout.Revision) (withdrew bool, err error) {
	all, err := FindHeld(rev, func(id object.ID) (*object.Live, error) { return s.Find(ctx, id, false) })
	if err != nil {
		return false, err
	}
	for _, held := range all {
		id := held.DaemonSet
		s.Intend(ctx, "write", []object.ID{id})
		live, err := held.Withdraw(ctx, s.Client, s.Log.State().Progress.Canaries)
		if err != nil {
			return withdrew, s.failed(rev.Mask(), "withdraw the canary of", id, err)
		}
		s.Saw(id, live)
		withdrew = true
		// The record has no digest, so that whatever is applied next counts as a revision's doing, and not as a repair.
		s.Log.Append(store.Event{
			Type: store.Applied, Object: store.Object(id.ObjectRef), Message: fmt.Sprintf("Withdrew the canary of %s.", id),
			Cause: "Its node gets the old pod back.",
			Memo:  store.Memo{Record: &store.Record{Object: store.Object(id.ObjectRef), UID: live.UID, Revision: rev.Number}},
		})
	}
	return withdrew, nil
}

// Held is a DaemonSet that is under OnDelete for a canary.
type Held struct {
	canary.Plan

	Live *object.Live
}

// FindHeld lists the DaemonSets that are held for a revision's canaries. read returns nil for one that is absent.
func FindHeld(rev *rollout.Revision, read func(object.ID) (*object.Live, error)) (all []Held, err error) {
	for _, planned := range rev.AllCanaries() {
		live, err := read(planned.DaemonSet)
		if err != nil {
			return nil, err
		}
		if live != nil && canary.TemplateOf(live.Tree()) != "" {
			all = append(all, Held{Plan: planned, Live: live})
		}
	}
	return all, nil
}

// Withdraw puts the DaemonSet back. It needs no Addon, so it serves once that or the operator has gone.
// The hold ends last, so that a withdrawal which is cut short is found and made again.
func (h Held) Withdraw(ctx context.Context, client *kube.Client, known []v1.CanaryStatus) (live *object.Live, err error) {
	edit := func(edits []field.Edit) (*object.Live, error) {
		data, err := client.Edit(ctx, h.DaemonSet, edits)
		if err != nil {
			return nil, err
		}
		return object.Read(h.DaemonSet, data)
	}
	if canary.TemplateOf(h.Live.Tree()) == canary.NewTemplate {
		if h.Live, err = edit(h.RestoreTemplate()); err != nil {
			return nil, err
		}
	}
	// A refusal holds nothing up, since the rolling update comes to those pods in the end.
	if err := h.deleteNewPods(ctx, client, known); err != nil && MayPass(problem.Request(mask.Masker{}, "delete", h.DaemonSet.ObjectRef, err)) {
		return nil, err
	}
	return edit(canary.Release())
}

// deleteNewPods does what the rolling update does not, for as long as nodes that are down use up maxUnavailable.
func (h Held) deleteNewPods(ctx context.Context, client *kube.Client, known []v1.CanaryStatus) error {
	pods, err := client.List(ctx, object.Core("Pod", h.Live.Namespace, ""), h.LaterPods(h.Live))
	for _, pod := range pods {
		if h.IsWithdrawn(health.PodOf(new(trial.Decode(pod.JSON))), h.Live, known) {
			err = cmp.Or(err, client.Delete(ctx, pod.ID, pod.UID, metav1.DeletePropagationBackground))
		}
	}
	return err
}

// MayPass reports whether a withdrawal that has met a problem is worth waiting for. A dead webhook may be what the next revision removes.
func MayPass(p *problem.Problem) bool {
	return p.Unanswered && admission.UnreachableWebhook(p) == ""
}
