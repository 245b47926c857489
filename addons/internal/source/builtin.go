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

type builtin struct {
	version string
	pack    func() (archive.Archive, error)
}

// builtins is by name. Each is packed when it is first wanted.
var builtins = sync.OnceValue(func() map[string]builtin {
	all := map[string]builtin{}
	for _, chart := range charts.Builtin() {
		pack := func() (archive.Archive, error) { return archive.Pack(chart.Files) }
		all[chart.Name] = builtin{version: chart.Version, pack: sync.OnceValues(pack)}
	}
	return all
})

// Builtin gives a built-in chart. The version may be empty.
func Builtin(name, version string) (archive.Archive, error) {
	chart, ok := builtins()[name]
	if !ok {
		names := slices.Collect(maps.Keys(builtins()))
		return archive.Archive{}, fmt.Errorf("there is no built-in chart %s (charts: %s); for any other, set chart.repository",
			name, fault.Nearest(name, names))
	}
	if version != "" && !Satisfies(chart.version, version) {
		return archive.Archive{}, fmt.Errorf("the built-in chart %s has no version %s in this release of Ballast; set chart.version to %s",
			name, version, chart.version)
	}
	return chart.pack()
}

// NewerBuiltin gives the version of a built-in chart if that is past the given one.
func NewerBuiltin(name, version string) string {
	chart, ok := builtins()[name]
	if !ok || Satisfies(chart.version, version) || compareVersions(chart.version, version) < 0 {
		return ""
	}
	return chart.version
}
