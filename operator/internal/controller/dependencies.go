package controller

import (
	"context"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/status"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// dependenciesOf believes another Addon's status only if that is about its spec, its sources and the server as they are now.
// One that is being deleted is not Ready.
func (c *Controller) dependenciesOf(ctx context.Context, addon *v1.Addon, kubeVersion string) (all []rollout.Dependency) {
	for _, named := range addon.Spec.DependsOn {
		dependency := rollout.Dependency{Name: named.Name}
		if other := c.addons.peek(named.Name); other != nil && other.DeletionTimestamp == nil {
			sources, err := build.ReadSources(ctx, c.cache.View(other))
			dependency.Unknown = err != nil
			if err == nil && status.Describes(other, sources.Status(other)) && other.Status.KubeVersion == kubeVersion {
				dependency.Conditions = other.Status.Conditions
			}
			for _, adopter := range c.adoptersBehind(other) {
				dependency.Adopts = true
				dependency.AwaitsHandOver = dependency.AwaitsHandOver || c.board.awaitsHandOver(ctx, adopter, addon)
			}
		}
		all = append(all, dependency)
	}
	return all
}

// adoptersBehind lists those with spec.adopt among an Addon and all that it depends on, directly or not. There may be a cycle.
func (c *Controller) adoptersBehind(addon *v1.Addon) []*v1.Addon {
	found := []*v1.Addon{addon}
	for i := 0; i < len(found); i++ {
		for _, named := range found[i].Spec.DependsOn {
			known := slices.ContainsFunc(found, func(a *v1.Addon) bool { return a.Name == named.Name })
			if next := c.addons.peek(named.Name); next != nil && !known {
				found = append(found, next)
			}
		}
	}
	return slices.DeleteFunc(found, func(a *v1.Addon) bool { return !a.Spec.Adopt })
}
