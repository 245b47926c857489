package source

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"ballast.sh/ballast/addons/internal/archive"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/charts"
)

type packer func() (archive.Archive, error)

// builtins is by name and version. Each is packed when it is first wanted.
var builtins = sync.OnceValue(func() map[string]map[string]packer {
	all := map[string]map[string]packer{}
	for _, chart := range charts.Builtin() {
		if all[chart.Name] == nil {
			all[chart.Name] = map[string]packer{}
		}
		pack := func() (archive.Archive, error) { return archive.Pack(chart.Files) }
		all[chart.Name][chart.Version] = sync.OnceValues(pack)
	}
	return all
})

// Builtin gives a built-in chart: the newest, if version is empty.
func Builtin(name, version string) (archive.Archive, error) {
	versions, ok := builtins()[name]
	if !ok {
		names := slices.Collect(maps.Keys(builtins()))
		return archive.Archive{}, fmt.Errorf("there is no built-in chart %s (charts: %s); for any other, set chart.repository",
			name, fault.Nearest(name, names))
	}
	version, err := pick(name, slices.Collect(maps.Keys(versions)), version)
	if err != nil {
		return archive.Archive{}, fmt.Errorf("built-in %w", err)
	}
	return versions[version]()
}

// NewerBuiltin gives the newest version of a built-in chart if that is past the given one.
func NewerBuiltin(name, version string) string {
	newest, err := pick(name, slices.Collect(maps.Keys(builtins()[name])), "")
	if err != nil || Satisfies(newest, version) || compareVersions(newest, version) < 0 {
		return ""
	}
	return newest
}
