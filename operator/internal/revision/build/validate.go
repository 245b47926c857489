package build

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/kubeversion"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/operator/internal/core/window"
)

// Validate checks what the CRD cannot, or what old servers do not enforce, and returns the rules of spec.ignore.
// Until those parse nothing may be written, for it is not known what to leave alone.
func Validate(addon *v1.Addon, head *rollout.Revision) ([]ownership.Rule, error) {
	name, namespace := addon.ReleaseName(), addon.TargetNamespace()
	if len(name) > names.LongestRelease {
		return nil, invalidSpec(
			"a release's name has at most %d characters: shorten the Addon's name, or make it again with spec.releaseName", names.LongestRelease)
	}
	if head != nil && (head.Release.Name != name || head.Release.Namespace != namespace) {
		return nil, invalidSpec("spec.namespace and spec.releaseName cannot change: put back %s and %s", head.Release.Namespace, head.Release.Name)
	}
	if err := suspension.Validate(addon); err != nil {
		return nil, invalidSpec("%s", err)
	}
	rules, err := ownership.ParseRules(addon.Spec.Ignore)
	if err != nil {
		return nil, invalidSpec("%s", err)
	}
	return rules, nil
}

func invalidSpec(format string, args ...any) error {
	return problem.New(problem.Terminal, problem.InvalidSpec, format, args...)
}

// Faults lists all that is wrong with a spec by itself, where the operator stops at the first.
func Faults(addon *v1.Addon) []error {
	_, invalid := Validate(addon, nil)
	_, badValues := addons.MergeValues(nil, addon.Spec)
	spec := &addon.Spec
	all := []error{invalid, badValues, validateChart(spec.Chart), validateChecks(spec), validateHealthExprs(spec), kubeversion.Validate(spec)}
	if _, err := window.Parse(addon.Spec.Windows); err != nil {
		all = append(all, invalidSpec("%s", err))
	}
	if err := window.ValidateFreeze(addon); err != nil {
		all = append(all, invalidSpec("%s", err))
	}
	return slices.DeleteFunc(all, func(err error) bool { return err == nil })
}

// validateChart finds the fields of spec.chart that do not go together.
func validateChart(chart v1.Chart) error {
	manifests := chart.Format == v1.FormatManifests
	verify := cmp.Or(chart.Verify, &v1.Verification{})
	keyless := len(verify.MatchOIDCIdentity) > 0
	var fault string
	switch {
	case chart.Repository != "" && chart.From != nil, chart.Repository != "" && chart.URL != "", chart.URL != "" && chart.From != nil:
		fault = "spec.chart takes only one of repository, url and from"
	case chart.URL != "" && chart.Digest == "":
		fault = "spec.chart.url needs digest: sha256:, and what sha256sum prints for the file"
	case manifests && chart.URL == "" && chart.From == nil:
		fault = "spec.chart.format is Manifests, which needs url or from"
	case chart.Provider != "" && !strings.HasPrefix(chart.Repository, "oci://"):
		fault = "spec.chart.provider needs a repository that starts with oci://"
	case chart.Verify == nil:
	case chart.IsBuiltin():
		fault = "spec.chart.verify is not for a built-in chart, which is part of the operator"
	case verify.Provider == v1.SignaturePGP && (manifests || keyless):
		fault = "spec.chart.verify.provider is pgp, which signs only Helm charts, and only with a key"
	case verify.SecretRef == nil && !keyless:
		fault = "spec.chart.verify needs secretRef, or for cosign matchOIDCIdentity"
	}
	for i, identity := range verify.MatchOIDCIdentity {
		for _, pattern := range []string{identity.Issuer, identity.Subject} {
			if _, err := regexp.Compile(pattern); err != nil {
				fault = fmt.Sprintf("spec.chart.verify.matchOIDCIdentity[%d]: %s", i, err)
			}
		}
	}
	if fault == "" {
		return nil
	}
	return invalidSpec("%s", fault)
}

// CheckDependencies finds a missing name or a cycle in spec.dependsOn. find returns nil for an Addon that does not exist.
func CheckDependencies(addon *v1.Addon, find func(name string) *v1.Addon) *problem.Problem {
	for _, dependency := range addon.Spec.DependsOn {
		if find(dependency.Name) == nil {
			return problem.New(problem.Terminal, problem.DependencyMissing, "spec.dependsOn names Addon %s, which does not exist", dependency.Name)
		}
	}
	if cycle := cycle([]string{addon.Name}, find, map[string]bool{}); cycle != nil {
		return problem.New(problem.Terminal, problem.DependencyCycle, "spec.dependsOn forms a cycle: %s", strings.Join(cycle, " -> "))
	}
	return nil
}

// cycle extends a chain of dependencies back to its start, if it can.
func cycle(chain []string, find func(string) *v1.Addon, visited map[string]bool) []string {
	addon := find(chain[len(chain)-1])
	if addon == nil || visited[addon.Name] {
		return nil
	}
	visited[addon.Name] = true
	for _, dependency := range addon.Spec.DependsOn {
		longer := append(slices.Clone(chain), dependency.Name)
		if dependency.Name == chain[0] {
			return longer
		}
		if found := cycle(longer, find, visited); found != nil {
			return found
		}
	}
	return nil
}
