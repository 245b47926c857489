package kubeversion

import (
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/util/version"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// These bound the versions that Samples tries. No minor version of Kubernetes has had so many patch releases.
const lastMinor, lastPatch = 99, 30

// Samples returns, for each entry of a valid spec, a version of Kubernetes on which it applies, or "" if there is none. That is the
// given version if it can be, or else the next after it, or else the last before it.
func Samples(spec *v1.AddonSpec, near string) []string {
	ranges, _ := parse(spec)
	samples := make([]string, len(ranges))
	try := func(minor, patch uint, text string) {
		release := semver.New(1, uint64(minor), uint64(patch), "", "")
		first := slices.IndexFunc(ranges, func(r *semver.Constraints) bool { return r.Check(release) })
		if first >= 0 && samples[first] == "" {
			samples[first] = text
		}
	}
	start, err := version.ParseGeneric(near)
	if err != nil {
		return samples
	}
	try(start.Minor(), start.Patch(), near)
	for step := uint(0); step <= lastMinor && slices.Contains(samples, ""); step++ {
		minor := start.Minor() + step
		if minor > lastMinor {
			minor = lastMinor - step
		}
		for patch := range uint(lastPatch) {
			try(minor, patch, fmt.Sprintf("v1.%d.%d", minor, patch))
		}
	}
	return samples
}
