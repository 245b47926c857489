// Package kubeversion picks the entry of spec.kubernetes that applies to a version of Kubernetes. The operator and addonctl both ask it.
package kubeversion

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/version"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// Match returns the first entry whose range has a server's version. A spec without entries gets the zero entry, which changes nothing.
func Match(spec *v1.AddonSpec, server string) (v1.KubernetesEntry, error) {
	ranges, err := parse(spec)
	if err != nil || len(ranges) == 0 {
		return v1.KubernetesEntry{}, err
	}
	// This drops a vendor's suffix such as -eks-4096722, which would count as a pre-release and so be in no range.
	v, err := version.ParseGeneric(server)
	if err != nil || v.Major() == 0 {
		return v1.KubernetesEntry{}, problem.New(problem.Doubtful, problem.VersionUnknown,
			"cannot tell which entry of spec.kubernetes applies: the API server gives its version as %q", server)
	}
	release := semver.New(uint64(v.Major()), uint64(v.Minor()), uint64(v.Patch()), "", "")
	var listed []string
	for i, entry := range spec.Kubernetes {
		if ranges[i].Check(release) {
			return entry, nil
		}
		listed = append(listed, strconv.Quote(entry.Version))
	}
	return v1.KubernetesEntry{}, problem.New(problem.Terminal, problem.Unsupported,
		"spec.kubernetes has no entry for Kubernetes %s, only for %s: nothing is installed or upgraded on that version until you add one",
		server, problem.List(listed, ", "))
}

// Validate finds a fault in any entry, so that one for a later version shows now and not in the middle of that upgrade.
func Validate(spec *v1.AddonSpec) error {
	_, err := parse(spec)
	return err
}

func parse(spec *v1.AddonSpec) (ranges []*semver.Constraints, err error) {
	for i, entry := range spec.Kubernetes {
		parsed, err := semver.NewConstraint(entry.Version)
		fault := chartFault(spec.Chart, entry)
		if err != nil || strings.TrimSpace(entry.Version) == "" {
			fault = fmt.Sprintf(`version is %q, which is not a version such as "1.35" or a range such as ">=1.35 <1.37"`, entry.Version)
		}
		if fault != "" {
			return nil, problem.New(problem.Terminal, problem.InvalidSpec, "spec.kubernetes[%d].%s", i, fault)
		}
		ranges = append(ranges, parsed)
	}
	return ranges, nil
}

// chartFault names the field of an entry that does not go with spec.chart, and says why.
func chartFault(chart v1.Chart, entry v1.KubernetesEntry) string {
	hasOneArchive := chart.URL != "" || chart.From != nil
	changesVersion := entry.ChartVersion != "" && entry.ChartVersion != chart.Version
	switch {
	case hasOneArchive && entry.ChartVersion != "":
		return "chartVersion needs a repository: spec.chart.url and spec.chart.from name one archive"
	case hasOneArchive && entry.ChartDigest != "":
		return "chartDigest needs a repository: spec.chart.url and spec.chart.from name one archive"
	case changesVersion && chart.Digest != "" && entry.ChartDigest == "":
		return "chartVersion needs a chartDigest beside it, since spec.chart.digest pins another version"
	}
	return ""
}

// Chart returns spec.chart with an entry's version and digest.
func Chart(chart v1.Chart, entry v1.KubernetesEntry) v1.Chart {
	chart.Version = cmp.Or(entry.ChartVersion, chart.Version)
	chart.Digest = cmp.Or(entry.ChartDigest, chart.Digest)
	return chart
}
