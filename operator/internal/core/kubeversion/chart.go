package kubeversion

import (
	"slices"

	"github.com/Masterminds/semver/v3"
)

// ChartAllows reports whether the kubeVersion in a Chart.yaml has a version of Kubernetes, as Helm judges that. An empty one has all.
func ChartAllows(chartRange, server string) bool {
	if chartRange == "" {
		return true
	}
	allowed, rangeErr := semver.NewConstraint(chartRange)
	v, versionErr := semver.NewVersion(server)
	return rangeErr == nil && versionErr == nil && allowed.Check(v)
}

// HasUpperBound reports whether a chart's kubeVersion ends somewhere. One such as >=1.24 says nothing of the versions made after the chart.
func HasUpperBound(chartRange string) bool { return !ChartAllows(chartRange, "v1.999.0") }

// NewerCharts returns the newest few of a chart's releases that are newer than a version, the newest first. It takes them oldest first.
func NewerCharts(releases []string, than string, most int) (newer []string) {
	current, err := semver.NewVersion(than)
	if err != nil {
		return nil
	}
	for _, release := range slices.Backward(releases) {
		if v, err := semver.NewVersion(release); err == nil && v.GreaterThan(current) && len(newer) < most {
			newer = append(newer, release)
		}
	}
	return newer
}
