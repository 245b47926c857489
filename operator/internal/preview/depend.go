package preview

import (
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/problem"
)

// checkDependencies follows a chain of dependsOn through the proposed Addons and the cluster's others,
// and finds what would stall the first: a name of its own that is missing, or a way back to it.
func (c *Cluster) checkDependencies(chain []string, proposals []Proposal, visited map[string]bool) error {
	for _, dependency := range c.proposed(chain[len(chain)-1], proposals).Spec.DependsOn {
		longer, exists := append(slices.Clone(chain), dependency.Name), c.proposed(dependency.Name, proposals) != nil
		switch {
		case dependency.Name == chain[0]:
			return problem.New(problem.Final, problem.DependencyCycle, "spec.dependsOn forms a cycle: %s", strings.Join(longer, " -> "))
		case !exists && len(chain) == 1:
			return problem.New(problem.Final, problem.DependencyMissing, "spec.dependsOn names Addon %s, which is neither in the cluster nor in the files", dependency.Name)
		case !exists || visited[dependency.Name]:
			continue
		}
		visited[dependency.Name] = true
		if err := c.checkDependencies(longer, proposals, visited); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) proposed(name string, proposals []Proposal) *v1.Addon {
	if i := slices.IndexFunc(proposals, func(p Proposal) bool { return p.Addon.Name == name }); i >= 0 {
		return proposals[i].Addon
	}
	return c.existing(name)
}
