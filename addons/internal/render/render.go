// Package render runs Helm's engine and finishes its output. A chart can take any amount of time and memory here, so only package
// sandbox calls it, in a child process.
package render

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/manifest"
	"ballast.sh/ballast/addons/internal/patch"
	"ballast.sh/ballast/addons/internal/values"
)

// Request is all that a render depends on, apart from the chart and its lookups.
type Request struct {
	Values  []byte
	Patches []v1.Patch
	Release chartutil.ReleaseOptions
	Cluster Cluster
	// Version, if set, is .Chart.Version in place of the one in Chart.yaml.
	Version string
	// Secret is set when some of the values are.
	Secret bool
	// Tests asks for the test hooks.
	Tests bool
}

// Result is a finished render.
type Result struct {
	Objects          []manifest.Object
	Hooks            []manifest.Hook
	UsesCapabilities bool
	Generates        bool
	Secret           bool
}

// job is one render in progress.
type job struct {
	Request
	loaded  *Chart
	chart   *chart.Chart // this render's own copy
	lookups *lookups
}

func (c *Chart) newJob(request Request, lookup Lookup) *job {
	j := &job{Request: request, loaded: c, chart: clone(c.root), lookups: &lookups{ask: lookup, answers: map[Query]Answer{}}}
	j.chart.Metadata.Version = cmp.Or(request.Version, j.chart.Metadata.Version)
	return j
}

// Render makes the chart's objects. It is not safe for concurrent use.
func (c *Chart) Render(request Request, lookup Lookup) (Result, error) {
	j := c.newJob(request, lookup)
	result, err := j.run()
	if err != nil {
		failure := fault.From(fault.RenderFailed, err)
		failure.Temporary = len(j.lookups.answers) > 0 && failure.Reason == fault.RenderFailed
		return Result{}, failure
	}
	return result, nil
}

func (j *job) secret() bool { return j.Secret || j.lookups.sawSecret }

func (j *job) run() (Result, error) {
	given, err := values.Parse(j.Values)
	if err != nil {
		return Result{}, fault.New(fault.ValuesInvalid, "reading the values: %w", err)
	}
	merged, err := j.merge(given)
	if err != nil {
		return Result{}, err
	}
	drafts, err := j.drafts(merged)
	if err != nil {
		return Result{}, err
	}
	result, err := j.finish(drafts, j.secret())
	result.UsesCapabilities = j.loaded.usesCapabilities || bytes.Contains(j.Values, capabilitiesWord)
	result.Generates = j.loaded.generates || callsGenerator(j.Values)
	return result, err
}

// finish patches, normalises and orders what a chart or plain manifests hold.
func (r Request) finish(drafts []manifest.Draft, secret bool) (result Result, err error) {
	manifest.Scope(drafts, r.Release.Namespace, r.Cluster.APIs)
	if len(r.Patches) > 0 {
		if drafts, err = patch.Apply(drafts, r.Patches, secret); err != nil {
			return Result{}, err
		}
		manifest.Scope(drafts, r.Release.Namespace, r.Cluster.APIs)
	}
	result.Secret = secret
	result.Objects, result.Hooks, err = manifest.Finish(drafts)
	return result, err
}

// merge works out which subcharts are enabled, merges the user's values over the defaults, and validates the result.
func (j *job) merge(given values.Values) (merged chartutil.Values, err error) {
	err = chartutil.ProcessDependenciesWithMerge(j.chart, given)
	if err == nil {
		merged, err = chartutil.CoalesceValues(j.chart, given)
	}
	if err != nil {
		// Helm's one complaint here is "type mismatch on SUBCHART: VALUE".
		complaint, _, _ := strings.Cut(err.Error(), ":")
		return nil, fault.New(fault.ValuesInvalid, "%s: the values of a subchart must be a map", complaint)
	}
	problems, err := j.loaded.problems(j.chart, merged, nil)
	if len(problems) > 0 {
		all := strings.Join(problems, "; ")
		return nil, fault.New(fault.ValuesInvalid, "the values do not fit the chart's schema: %s", all)
	}
	return merged, err
}

func (j *job) drafts(merged chartutil.Values) ([]manifest.Draft, error) {
	var drafts []manifest.Draft
	size := 0
	for _, crd := range j.chart.CRDObjects() {
		parsed, err := manifest.ParseEarly(crd.Filename, string(crd.File.Data))
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, parsed...)
		size += len(crd.File.Data)
	}
	outputs, err := j.execute(merged, manifest.Defined(drafts))
	if err != nil {
		return nil, err
	}
	tests := j.Tests || hasHelmTestsCheck(outputs)
	for _, template := range slices.Sorted(maps.Keys(outputs)) {
		if strings.HasSuffix(template, "NOTES.txt") {
			continue
		}
		size += len(outputs[template])
		if err := limit.Rendered.Check(int64(size)); err != nil {
			return nil, err
		}
		parsed, err := manifest.Parse(template, outputs[template])
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, parsed...)
		if tests {
			if parsed, err = manifest.ParseTests(template, outputs[template]); err != nil {
				return nil, err
			}
			drafts = append(drafts, parsed...)
		}
	}
	if len(drafts) > limit.Objects {
		return nil, limit.Exceeded("the number of objects", limit.Objects)
	}
	return drafts, nil
}

// hasHelmTestsCheck reports whether a chart seems to declare a check that runs its tests.
func hasHelmTestsCheck(outputs map[string]string) bool {
	for _, output := range outputs {
		if strings.Contains(output, v1.ChecksAnnotation) && strings.Contains(output, "helmTests") {
			return true
		}
	}
	return false
}

// execute gives each template's output. The APIs of crds/ count as served: helm install creates them first.
func (j *job) execute(merged chartutil.Values, early []manifest.API) (map[string]string, error) {
	capabilities, err := j.Cluster.capabilities(early)
	if err != nil {
		return nil, err
	}
	need, have := j.chart.Metadata.KubeVersion, j.Cluster.Version
	if need != "" && !chartutil.IsCompatibleRange(need, have) {
		return nil, fmt.Errorf("chart %s needs Kubernetes %s, and the cluster runs %s", j.chart.Name(), need, have)
	}
	outputs, err := engine.RenderWithClientProvider(j.chart, chartutil.Values{
		"Values":       merged,
		"Capabilities": capabilities,
		"Release": map[string]any{
			"Name": j.Release.Name, "Namespace": j.Release.Namespace, "Revision": j.Release.Revision,
			"IsInstall": j.Release.IsInstall, "IsUpgrade": j.Release.IsUpgrade, "Service": "Helm",
		},
	}, j.lookups)
	if err != nil {
		return nil, j.explain(err)
	}
	return outputs, nil
}
