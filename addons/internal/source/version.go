package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"ballast.sh/ballast/addons/internal/fault"
)

// Satisfies reports whether a chart's version is the wanted one. A leading v makes no difference, and
// neither does +build unless both have one.
func Satisfies(version, wanted string) bool {
	version, build, _ := strings.Cut(strings.TrimPrefix(version, "v"), "+")
	wanted, wantedBuild, _ := strings.Cut(strings.TrimPrefix(wanted, "v"), "+")
	buildFits := build == wantedBuild || build == "" || wantedBuild == ""
	return version == wanted && buildFits
}

// compareVersions orders versions from the oldest. What is not a semantic version comes first.
func compareVersions(a, b string) int {
	first, errA := semver.NewVersion(a)
	second, errB := semver.NewVersion(b)
	switch {
	case errA == nil && errB == nil && !first.Equal(second):
		return first.Compare(second)
	case errA == nil && errB != nil:
		return 1
	case errA != nil && errB == nil:
		return -1
	}
	return strings.Compare(a, b)
}

// pick chooses the wanted version of a chart, or with none wanted its newest release.
func pick(name string, versions []string, wanted string) (string, error) {
	versions = slices.Clone(versions)
	slices.SortFunc(versions, func(a, b string) int { return compareVersions(b, a) })
	choices := []func(string) bool{isRelease}
	if wanted != "" {
		choices = []func(string) bool{
			func(v string) bool { return v == wanted },
			func(v string) bool { return strings.TrimPrefix(v, "v") == strings.TrimPrefix(wanted, "v") },
			func(v string) bool { return Satisfies(v, wanted) },
		}
	}
	for _, choice := range choices {
		if i := slices.IndexFunc(versions, choice); i >= 0 {
			return versions[i], nil
		}
	}
	if wanted == "" {
		return "", fmt.Errorf("chart %s has no release, so name a version (versions: %s)", name, fault.List(versions))
	}
	return "", fmt.Errorf("chart %s has no version %s (versions: %s)", name, wanted, fault.List(versions))
}

func isRelease(version string) bool {
	parsed, err := semver.NewVersion(version)
	return err == nil && parsed.Prerelease() == ""
}
