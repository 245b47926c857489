package flux

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Notes name what an Addon lacks, or does differently. They quote no values.
type Notes []string

func (n *Notes) add(format string, args ...any) { *n = append(*n, fmt.Sprintf(format, args...)) }

// Conversion is a HelmRelease as an Addon.
type Conversion struct {
	// Spec lacks the chart and the values.
	Spec v1.AddonSpec
	// Values are the HelmRelease's own, which may hold credentials and nulls.
	Values field.Tree
	Notes  Notes
	// Incomplete is set if the spec lacks a patch, an ignore rule or a value.
	Incomplete bool
}

func (c *Conversion) leaveOut(format string, args ...any) {
	c.Notes.add(format, args...)
	c.Incomplete = true
}

// Convert turns all but the chart of a HelmRelease into a spec. Given the chart's objects, it also turns what Flux selects
// by a pattern, a label or a position into names. They are nil if they are not known.
func (o *Objects) Convert(release HelmRelease, objects []object.Manifest) Conversion {
	spec := release.Spec
	c := Conversion{Values: runtime.DeepCopyJSON(field.At[field.Tree](release.spec, "values"))}
	if c.Values == nil {
		c.Values = field.Tree{}
	}
	c.Spec = v1.AddonSpec{
		Namespace: release.TargetNamespace(), ReleaseName: release.ReleaseName(), Adopt: true,
		Timeout: cmp.Or(spec.Upgrade.Timeout, spec.Timeout), HealthCheckExprs: spec.HealthCheckExprs,
	}
	for _, from := range spec.ValuesFrom {
		c.Spec.ValuesFrom = append(c.Spec.ValuesFrom, v1.ValuesSource{
			Kind: from.Kind, Namespace: release.Metadata.Namespace, Name: from.Name,
			Key: from.ValuesKey, TargetPath: from.TargetPath, Optional: from.Optional,
		})
		c.yieldTo(from)
	}
	for _, needed := range spec.DependsOn {
		name := o.AddonName(cmp.Or(needed.Namespace, release.Metadata.Namespace), needed.Name)
		c.Spec.DependsOn = append(c.Spec.DependsOn, v1.Dependency{Name: name})
	}
	c.addPatches(spec, objects)
	c.addIgnoreRules(spec.DriftDetection.Ignore, objects)
	c.addPolicies(spec)
	if others := otherFields("", release.spec); others != nil {
		c.Notes.add("an Addon has no equivalent of %s", strings.Join(slices.Compact(slices.Sorted(slices.Values(others))), ", "))
	}
	return c
}

// pathKey matches one key of a targetPath, in which a backslash escapes a dot.
var pathKey = regexp.MustCompile(`(?:[^.\\]|\\.)+`)

// yieldTo removes the value that a targetPath is meant to override. In an Addon, values would override the targetPath.
func (c *Conversion) yieldTo(from valuesReference) {
	beforeList, _, inList := strings.Cut(from.TargetPath, "[")
	var path field.Path
	for _, key := range pathKey.FindAllString(beforeList, -1) {
		path = append(path, field.Named(strings.ReplaceAll(key, `\`, ""))...)
	}
	switch {
	case path == nil || !field.Has(c.Values, path):
	case inList:
		c.leaveOut("targetPath %s has no effect, since values replaces that whole list: move the list to an earlier valuesFrom", from.TargetPath)
	default:
		field.Remove(c.Values, path)
		c.Notes.add("%s is removed from values, where it would override the targetPath of %s %s", from.TargetPath, from.Kind, from.Name)
	}
}

// addPolicies carries over what a HelmRelease asks for in so many words. Where it is silent, Ballast's defaults apply.
func (c *Conversion) addPolicies(spec releaseSpec) {
	if mode := spec.DriftDetection.Mode; mode == "warn" || mode == "disabled" {
		c.Spec.Drift = v1.DriftReport
	}
	remediates := spec.Upgrade.Remediation.RemediateLastFailure
	if remediates != nil && !*remediates {
		c.Spec.OnFailure = v1.FailureHold
	}
	if spec.Upgrade.Strategy.Name == "RetryOnFailure" {
		c.Spec.OnFailure = v1.FailureHold
	}
	if spec.Test.Enable {
		c.Spec.Checks = []v1.Check{{Name: "tests", HelmTests: &v1.HelmTestsCheck{}, Optional: spec.Test.IgnoreFailures}}
	}
}

// accountedFor lists the fields of a HelmRelease's spec that are converted, or that make no difference to an Addon.
// One with a value is accounted for only if it has that value.
var accountedFor = strings.Fields(`
	chartRef chart.metadata chart.spec.chart chart.spec.version chart.spec.sourceRef chart.spec.verify chart.spec.valuesFiles
	chart.spec.interval chart.spec.reconcileStrategy chart.spec.ignoreMissingValuesFiles
	releaseName targetNamespace storageNamespace values timeout commonMetadata healthCheckExprs driftDetection
	valuesFrom.kind valuesFrom.name valuesFrom.valuesKey valuesFrom.targetPath valuesFrom.optional
	dependsOn.name dependsOn.namespace postRenderers.kustomize.patches postRenderers.kustomize.images test.enable test.ignoreFailures
	interval suspend persistentClient waitStrategy install.serverSideApply upgrade.serverSideApply rollback.serverSideApply
	install.createNamespace install.crds=Create install.crds=CreateReplace upgrade.crds=CreateReplace
	upgrade.timeout upgrade.strategy.name upgrade.remediation.remediateLastFailure upgrade.remediation.strategy=rollback`)

// otherFields lists the fields that are set and not accounted for, so that one which a later Flux adds is named too.
func otherFields(path string, value any) (others []string) {
	if slices.Contains(accountedFor, path) {
		return nil
	}
	switch value := value.(type) {
	case field.Tree:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			others = append(others, otherFields(strings.TrimPrefix(path+"."+key, "."), value[key])...)
		}
	case []any:
		for _, item := range value {
			others = append(others, otherFields(path, item)...)
		}
	default:
		if value != nil && value != false && !slices.Contains(accountedFor, fmt.Sprint(path, "=", value)) {
			others = []string{path}
		}
	}
	return others
}
