package controller

import (
	"maps"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// resolvedSpec is an Addon's spec with its sources read, or why that failed.
type resolvedSpec struct {
	*build.ResolvedSpec

	// version changes with the spec and the sources. since is when this generation was first seen with these values.
	version    string
	generation int64
	since      time.Time
	digests    rollout.Digests
	rules      health.Rules
	err        error
}

// resolve merges the values again only if the spec, a source or the version of Kubernetes has changed, or the last try failed for a cause
// that may pass, such as a child process that did not start.
func resolve(addon *v1.Addon, sources build.Sources, kubeVersion string, last resolvedSpec, now time.Time) resolvedSpec {
	spec := last
	if version := sources.Version(addon, kubeVersion); version != last.version {
		spec = resolvedSpec{version: version, generation: addon.Generation, since: now}
		spec.rules, _ = health.Compile(addon.Spec.HealthCheckExprs) // Resolve reports the faults.
	} else if last.err == nil || problem.Of(last.err).Grade == problem.Terminal {
		return last
	}
	spec.ResolvedSpec, spec.err = build.Resolve(addon, sources, kubeVersion)
	if spec.err != nil {
		return spec
	}
	spec.digests = spec.Digests()
	// A source may have other keys that change all the time.
	if spec.generation == last.generation && maps.Equal(spec.digests, last.digests) {
		spec.since = last.since
	}
	return spec
}
