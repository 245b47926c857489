package capture

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/revision/loss"
)

// emptyServices finds the Services that a built-in chart would add, and that would select none of the pods as they are labelled.
func emptyServices(pairs []pair) (refusals []string) {
	rendered, _ := manifestsOf(pairs)
	workloads := loss.Workloads(rendered)
	for i, m := range rendered {
		if !m.Is("Service") || pairs[i].live != nil {
			continue
		}
		if !slices.ContainsFunc(workloads, func(w loss.Workload) bool { return w.BehindService(m) }) {
			refusals = append(refusals, fmt.Sprintf("%s would be created, and would select none of the running pods", m))
		}
	}
	return refusals
}

// addLeftovers adds the objects of a release that the render lacks, and refuses the loss of any that something needs.
func (r *Result) addLeftovers(ctx context.Context, env Env, recorded []pair) error {
	var prune loss.Prune
	prune.Rendered, _ = manifestsOf(r.pairs)
	_, prune.Live = manifestsOf(recorded)
	for _, live := range prune.Live {
		if !live.Kept() && object.Index(prune.Rendered, live.ObjectRef) < 0 {
			prune.Deleted = append(prune.Deleted, live)
			r.Changes = append(r.Changes, Change{Object: live.ObjectRef, Action: Delete})
		}
	}
	losses, err := loss.Find(ctx, env.Lookup, prune)
	for _, lost := range losses {
		r.Refusals = append(r.Refusals, lost.String())
	}
	return err
}

// overwrittenSecrets finds the keys of Secrets whose live values the chart would replace. Nothing else may have a copy of those.
func overwrittenSecrets(pairs []pair) (refusals []string) {
	for _, p := range pairs {
		if !p.id().Is("Secret") {
			continue
		}
		live, rendered := field.Labels(p.live, "data"), field.Labels(p.rendered, "data")
		for _, key := range slices.Sorted(maps.Keys(rendered)) {
			if live[key] != "" && rendered[key] != "" && live[key] != rendered[key] {
				refusals = append(refusals, fmt.Sprintf("%s of %s would be overwritten: give the release its live value with `helm upgrade` first",
					field.Format(field.Named("data", key)), p.ref))
			}
		}
	}
	return refusals
}
