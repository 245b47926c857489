package rollout

import (
	"crypto/sha256"
	"fmt"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// Inputs identifies all that a render depends on, other than the cluster.
type Inputs struct {
	// Repository may also be chart.url.
	Repository string `json:"repository,omitempty"`
	Chart      string `json:"chart"`
	Manifests  bool   `json:"manifests,omitempty"`
	// Version and Archive are empty until the chart has been fetched, unless the spec pins them.
	Version string `json:"version,omitempty"`
	Archive string `json:"archive,omitempty"`
	// Values and Patches are digests.
	Values  string `json:"values"`
	Patches string `json:"patches,omitempty"`
	// Tests is set if the spec has a check that needs the chart's test hooks.
	Tests bool `json:"tests,omitempty"`
}

// Given completes the inputs from known ones that name the same chart. That way an archive is fetched only once, and an addon without
// chart.version keeps the version that it has. A mirror is another repository that is known to have the same archive.
func (in Inputs) Given(known Inputs, mirror string) Inputs {
	sameArchive := in.Archive != "" && in.Archive == known.Archive
	isMirror := mirror != "" && in.Repository == mirror
	samePlace := in.Repository == known.Repository || isMirror
	otherArchive := in.Archive != "" && !sameArchive
	if in.Chart != known.Chart || in.Manifests != known.Manifests || otherArchive {
		return in
	}
	bothHaveRepository := in.Repository != "" && known.Repository != ""
	keepsVersion := samePlace || bothHaveRepository
	if in.Version == "" && keepsVersion {
		in.Version = known.Version
	}
	sameSource := sameArchive || samePlace
	versionFits := in.Version == "" || sameVersion(in.Version, known.Version)
	if sameSource && versionFits {
		in.Repository = known.Repository
		in.Version = known.Version
		in.Archive = known.Archive
	}
	return in
}

// Fetched completes the inputs from the archive that was found for them. A version such as 1.9.0+mine is satisfied by 1.9.0.
// It then stays as it was asked for, or the spec would never match its revision.
func (in Inputs) Fetched(version, digest string) Inputs {
	in.Archive = digest
	if in.Version == "" || sameVersion(in.Version, version) {
		in.Version = version
	}
	return in
}

// sameVersion lets the asked version leave out a leading v and the build.
func sameVersion(asked, known string) bool {
	asked = strings.TrimPrefix(asked, "v")
	known = strings.TrimPrefix(known, "v")
	return asked == known || strings.HasPrefix(known, asked+"+")
}

// Since names the inputs that differ from earlier ones, as in "The chart and the values changed".
func (in Inputs) Since(earlier Inputs) string {
	var changed []string
	if in.Archive != earlier.Archive || in.Manifests != earlier.Manifests || in.Chart != earlier.Chart || in.Version != earlier.Version {
		changed = append(changed, "chart")
	}
	if in.Values != earlier.Values {
		changed = append(changed, "values")
	}
	if in.Patches != earlier.Patches {
		changed = append(changed, "patches")
	}
	if in.Tests != earlier.Tests {
		changed = append(changed, "helmTests check")
	}
	if changed == nil {
		return ""
	}
	return "The " + strings.Join(changed, " and the ") + " changed"
}

// ChecksDigest identifies all that a spec says about how a revision is judged. It is empty if the spec says nothing.
func ChecksDigest(spec *v1.AddonSpec) string {
	settings := []any{spec.Checks, spec.Trial, spec.Soak, spec.HealthCheckExprs}
	switch {
	case spec.Canary != nil:
		settings = append(settings, spec.Canary) // Stored revisions have digests from before there was this field.
	case spec.Checks == nil && spec.Trial == nil && spec.Soak == nil && spec.HealthCheckExprs == nil:
		return ""
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(field.JSON(settings)))
}

// Digests identifies each input on its own, by name: the chart, the inline values, the patches, and each source of values.
type Digests map[string]string

// Holds reports whether none of the inputs that a rollback undid has changed since.
func (r *Revision) Holds(current Digests) bool {
	for name, digest := range r.Hold {
		if current[name] != digest {
			return false
		}
	}
	return len(r.Hold) > 0
}
