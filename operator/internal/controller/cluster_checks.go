package controller

import (
	"context"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/admission"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// clusterReader answers the cluster's own checks, from watches that last only while a critical upgrade does.
type clusterReader struct {
	scope

	watches *watcher
	addons  *addonCache
	probes  *probeRunner
}

// census fails if any part cannot be read, since it would then excuse any harm to that.
func (r clusterReader) census(ctx context.Context) (cluster.Census, error) {
	nodes := r.watches.nodes(ctx, r.scope)
	apis, current := r.watches.apiServices(ctx)
	if !nodes.None() || !current || !r.addons.table.Current(ctx) {
		return cluster.Census{}, problem.ReadFailed("cannot read the cluster's nodes, APIServices and Addons, which a critical upgrade must not harm")
	}
	return cluster.TakeCensus(nodes.Nodes, apis, r.addons.table.Values()), nil
}

// prepareTry returns what makes one try at a check, or else the answer that is known without one.
func (r clusterReader) prepareTry(ctx context.Context, c rollout.Ask, last check.Answer,
) (try func(context.Context) check.Answer, known check.Answer) {
	switch name := c.Probe.Name; {
	case name == cluster.Admission:
		return r.askAdmission, known
	case cluster.NeedsProbePod(name):
		return nil, r.probes.answer(ctx, r.scope, c, last)
	}
	return nil, r.compare(ctx, c.Probe.Name)
}

// compare is Pending while something cannot be read.
func (r clusterReader) compare(ctx context.Context, name string) (answer check.Answer) {
	before := r.head.Critical.Before
	node, neighbours := r.head.CanaryNode(r.state)
	nodes := r.watches.nodes(ctx, r.scope)
	current := nodes.None()
	switch name {
	case cluster.Nodes:
		answer = before.CheckNodes(nodes.Nodes, node)
	case cluster.Pods:
		var listed rollout.NeighbourList
		if node != "" {
			listed = r.watches.neighbours(ctx, r.scope, node)
		}
		if len(neighbours) == 0 { // Only the log has them, and it may have been lost.
			neighbours = cluster.ReadyAt(listed.Pods, r.head.Created)
		}
		current = listed.None()
		answer = cluster.CheckPods(node, neighbours, listed.Pods)
	case cluster.APIs:
		var apis []*cluster.APIService
		apis, current = r.watches.apiServices(ctx)
		// The addon's own are judged by their health, and may be away while it rolls.
		isOwn := func(api *cluster.APIService) bool {
			return r.head.Has(object.Named("apiregistration.k8s.io/v1", "APIService", "", api.Name).ObjectRef)
		}
		answer = before.CheckAPIs(slices.DeleteFunc(apis, isOwn))
	case cluster.Addons:
		current = r.addons.table.Current(ctx)
		answer = before.CheckAddons(slices.DeleteFunc(r.addons.table.Values(), func(a *v1.Addon) bool { return a.Name == r.addon.Name }))
	}
	if !current {
		return check.Answer{}
	}
	answer.AfterNodeLoss = name != cluster.Nodes && before.LostNodes(nodes.Nodes) != nil
	return answer
}

// askAdmission takes a denial for an answer.
func (r clusterReader) askAdmission(ctx context.Context) check.Answer {
	pod := cluster.PlainPod()
	err := r.session.Client.DryRunCreate(ctx, pod.ID, pod.Tree())
	if err == nil {
		return check.Answer{Outcome: check.Right}
	}
	if webhook := admission.UnreachableWebhook(err); webhook != "" {
		return check.Answer{Outcome: check.Wrong, Detail: "no pod can be created, since the API server cannot call the webhook " + webhook}
	}
	if problem.Request(mask.Masker{}, "create", pod.ObjectRef, err).Unanswered {
		return check.Answer{}
	}
	return check.Answer{Outcome: check.Right}
}
