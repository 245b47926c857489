package view

import (
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// Inputs is what an addon's status depends on outside its own object.
type Inputs struct {
	// Addons is every Addon in the cluster.
	Addons []v1.Addon
	// KubeVersion is the server's.
	KubeVersion string
	// Sources holds each object of status.sources as it is now. A missing one has no UID, and one that may not be read is left out.
	Sources map[v1.ObjectRef]v1.SourceStatus
}

// SourceRef is a source's key in Inputs.Sources.
func SourceRef(source v1.SourceStatus) v1.ObjectRef {
	return v1.ObjectRef{Kind: source.Kind, Namespace: source.Namespace, Name: source.Name}
}

// Of is like the function Of, but also distrusts a status that predates a change to a source, a dependency or the server's version.
func (s Inputs) Of(addon *v1.Addon, freshness Freshness) View {
	return newView(addon, s.evaluate(addon, map[string]Result{}), freshness)
}

func (s Inputs) evaluate(addon *v1.Addon, known map[string]Result) Result {
	if v, ok := known[addon.Name]; ok {
		return v
	}
	v := resultOf(addon)
	known[addon.Name] = v // ends a walk that goes round a cycle
	if v.State == output.Ready || v.State == output.Stalled || v.State == output.Deferred {
		if unseen := s.unseenInput(addon, v); unseen != "" {
			v = notObserved(unseen)
		} else if v.State == output.Stalled && s.dependenciesFixed(addon, v.Reason, known) {
			v = notObserved("the change to the addon's dependencies")
		}
	}
	known[addon.Name] = v
	return v
}

func (s Inputs) unseenInput(addon *v1.Addon, v Result) string {
	for _, seen := range addon.Status.Sources {
		if now, read := s.Sources[SourceRef(seen)]; read && now != seen {
			return "the latest change to " + SourceRef(seen).String()
		}
	}
	// An addon can stall before it is rendered for any version.
	wasRendered := addon.Status.KubeVersion != "" || v.State == output.Ready
	if wasRendered && addon.Status.KubeVersion != s.KubeVersion && v.State != output.Deferred {
		return fmt.Sprintf("that the server runs Kubernetes %s", s.KubeVersion)
	}
	return ""
}

// dependenciesFixed reports whether a stall blames other Addons for what no longer holds.
// That is so for a moment whenever several are applied together.
func (s Inputs) dependenciesFixed(addon *v1.Addon, reason string, known map[string]Result) bool {
	return problem.BlamesDependency(reason) && !slices.ContainsFunc(addon.Spec.DependsOn, func(d v1.Dependency) bool {
		dependency := cluster.Find(s.Addons, d.Name)
		if dependency == nil || s.reaches(dependency, addon.Name, map[string]bool{}) {
			return true
		}
		state := s.evaluate(dependency, known).State
		return state != output.Ready && state != output.Reconciling && state != output.Deferred
	})
}

// WithDependencies returns these addons and all that they depend on: the ones whose sources Of may need.
func (s Inputs) WithDependencies(addons []v1.Addon) []v1.Addon {
	return slices.DeleteFunc(slices.Clone(s.Addons), func(candidate v1.Addon) bool {
		visited := map[string]bool{}
		for i := range addons {
			if s.reaches(&addons[i], candidate.Name, visited) {
				return false
			}
		}
		return true
	})
}

func (s Inputs) reaches(from *v1.Addon, name string, visited map[string]bool) bool {
	if from == nil || visited[from.Name] {
		return false
	}
	visited[from.Name] = true
	return from.Name == name || slices.ContainsFunc(from.Spec.DependsOn, func(d v1.Dependency) bool {
		return s.reaches(cluster.Find(s.Addons, d.Name), name, visited)
	})
}
