package capture

import (
	"maps"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
)

// Installers names the tools whose traces are on the live objects.
func (r Result) Installers() []ownership.Installer { return ownership.InstallersOf(r.Live) }

// FluxHolders lists the HelmReleases and Kustomizations that the live objects' labels name.
func (r Result) FluxHolders() (holders []object.ID) {
	for _, live := range r.Live {
		for _, holder := range ownership.FluxHolders(live) {
			if !slices.Contains(holders, holder) {
				holders = append(holders, holder)
			}
		}
	}
	return holders
}

// Holders names the Addons whose label is on any of the live objects.
func (r Result) Holders() []string {
	names := map[string]bool{}
	for _, live := range r.Live {
		if name := field.At[string](live, "metadata", "labels", v1.AddonLabel); name != "" {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}
