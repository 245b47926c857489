package controller

import (
	"context"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/status"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// dependenciesOf believes another Addon's status only if that is about its spec, its sources and the server as they are now.
func (c *Controller) dependenciesOf(ctx context.Context, addon *v1.Addon, kubeVersion string) (all []rollout.Dependency) {
	for _, named := range addon.Spec.DependsOn {
		dependency := rollout.Dependency{Name: named.Name}
		if other := c.addons.peek(named.Name); other != nil {
			sources, err := build.ReadSources(ctx, c.cache.View(other))
			dependency.Unknown = err != nil
			if err == nil && status.Describes(other, sources.Status(other)) && other.Status.KubeVersion == kubeVersion {
				dependency.Conditions = other.Status.Conditions
			}
		}
		all = append(all, dependency)
	}
	return all
}
