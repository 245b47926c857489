package adoption

import (
	"context"
	"slices"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube/cache"
	"ballast.sh/ballast/operator/internal/revision/loss"
)

// RefuseOutage refuses a render that would break what was found running, in a way that its pods' health would not show.
func (f *Found) RefuseOutage(ctx context.Context, s *cache.View, render *rollout.Render) error {
	prune := loss.Prune{Rendered: render.Objects, Live: f.Current()}
	all := render.All()
	for _, live := range prune.Live {
		if object.Index(all, live.ObjectRef) < 0 && !live.Kept() {
			prune.Deleted = append(prune.Deleted, live)
		}
	}
	if err := f.checkSelectors(ctx, s.Client, render.Objects); err != nil {
		return err
	}
	if err := checkPrune(ctx, s, prune); err != nil {
		return err
	}
	if err := checkDNSSuccessor(prune); err != nil {
		return err
	}
	return f.checkBackends(ctx, s, prune)
}

// checkPrune passes over what spec.replaces lists, since the user has asked for that to be deleted.
func checkPrune(ctx context.Context, s *cache.View, prune loss.Prune) error {
	losses, err := loss.Find(ctx, s.Client.Lookup, prune)
	if err != nil {
		return err
	}
	var outages []string
	for _, lost := range losses {
		if lost.Outage && !slices.Contains(s.Addon.Spec.Replaces, lost.Object) {
			outages = append(outages, lost.String())
		}
	}
	if outages == nil {
		return nil
	}
	return problem.New(problem.Persistent, problem.Refused, "the chart lacks objects that are in use: %s. Use the chart that made them, "+
		"annotate them with helm.sh/resource-policy=keep, or list them in spec.replaces to delete them", problem.List(outages, "; "))
}

// checkDNSSuccessor refuses to replace a Service for DNS with one that has no pods, as when a workload keeps the selector that it had.
func checkDNSSuccessor(prune loss.Prune) error {
	if !slices.ContainsFunc(prune.Deleted, loss.ServesDNS) {
		return nil
	}
	successors := slices.DeleteFunc(slices.Clone(prune.Rendered), func(m object.Manifest) bool { return !loss.ServesDNS(m) })
	serves := func(w loss.Workload) bool { return slices.ContainsFunc(successors, w.BehindService) }
	if len(successors) == 0 || slices.ContainsFunc(loss.Workloads(prune.Rendered), serves) {
		return nil
	}
	return problem.New(problem.Persistent, problem.Refused, "%s would select no pod, and DNS would stop: patch its selector, or list the "+
		"workload in spec.recreate to give that the chart's labels", successors[0])
}
