package controller

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/admission"
	"ballast.sh/ballast/operator/internal/core/canary"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
)

// canaryRunner writes what the newest revision's canaries need.
type canaryRunner struct {
	scope

	objects applier
}

// hold applies the DaemonSet like any other object, so that ownership and history are kept as usual.
func (r canaryRunner) hold(ctx context.Context, c rollout.HoldDaemonSet) (result rollout.HeldDaemonSet) {
	planned := r.head.Canaries[c.Index]
	for _, manifest := range planned.Copies {
		if _, err := ensureTemporary(ctx, r.scope, manifest, nil); err != nil {
			return rollout.HeldDaemonSet{Obstacle: failure(err)}
		}
	}
	held := planned.With(r.head.Objects[object.Index(r.head.Objects, planned.DaemonSet.ObjectRef)], c.Template)
	result.Obstacle = r.objects.converge(ctx, r.head, []object.Manifest{held}, plan.Roll, apply.Strict).Obstacle
	if seen := r.session.Look(ctx, held.ID); seen.Presence == object.Present {
		result.Observed = canary.Observe(seen.Object)
	}
	return result
}

func (r canaryRunner) awaitWebhooks(ctx context.Context, c rollout.AwaitWebhooks) error {
	id := r.head.Canaries[c.Index].DaemonSet
	live, err := r.session.Find(ctx, id, true)
	if live == nil {
		return err
	}
	err = r.session.Client.DryRunCreate(ctx, object.Core("Pod", id.Namespace, ""), admission.PodOf(live, live.Tree()))
	if err == nil || admission.UnreachableWebhook(err) == "" {
		return nil
	}
	return problem.Request(r.head.Mask(), "create the pods of", id.ObjectRef, err)
}

func (r canaryRunner) deletePod(ctx context.Context, c rollout.DeletePod) error {
	id := object.Core("Pod", r.head.Canaries[c.Index].DaemonSet.Namespace, c.Name)
	if r.session.Suspended() {
		return problem.New(problem.Transient, problem.Retrying, "the addon has been suspended")
	}
	r.session.Intend(ctx, "delete", []object.ID{id})
	if err := r.session.Client.Delete(ctx, id, c.UID, metav1.DeletePropagationBackground); err != nil {
		r.session.Unconfirmed = true
		return problem.Request(mask.Masker{}, "delete", id.ObjectRef, err)
	}
	r.session.Log.Append(store.Event{Type: store.Progressed, Message: fmt.Sprintf("Deleted %s.", id), Cause: c.Why})
	return nil
}

// checkNodeSelector refuses a revision whose canary no node could ever take, before anything is written.
func checkNodeSelector(ctx context.Context, s scope, watches *watcher, next *rollout.Revision) error {
	selector := rollout.CanaryNodeSelector(s.addon)
	if len(selector) == 0 || s.addon.Spec.Canary.Skip {
		return nil
	}
	for _, planned := range next.Canaries {
		nodes := watches.nodes(ctx, s)
		pods, current := watches.ofWorkload(ctx, s, planned.DaemonSet)
		if !current || !nodes.None() {
			return problem.ReadFailed("cannot read the nodes and the pods of %s", planned.DaemonSet)
		}
		matches := func(n *cluster.Node) bool {
			hasPod := func(p *health.Pod) bool { return p.Node == n.Name }
			return labels.SelectorFromValidatedSet(selector).Matches(n.Labels) && slices.ContainsFunc(pods, hasPod)
		}
		if !slices.ContainsFunc(nodes.Nodes, matches) {
			// It is not tried again by itself, since each try would run a probe pod.
			return problem.New(problem.Terminal, problem.InvalidSpec, "spec.canary.nodeSelector is %s, which matches no node that runs %s, "+
				"so nothing was changed. Change it, or label a node and run addonctl retry %s", selector, planned.DaemonSet, s.addon.Name)
		}
	}
	return nil
}
