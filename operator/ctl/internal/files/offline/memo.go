package offline

import (
	"sync"

	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// memo does a piece of work once for all the clusters that need it. Most of a fleet's Addons are the same in each.
type memo[K comparable, V any] struct{ results sync.Map }

func (m *memo[K, V]) do(key K, work func() V) V {
	result, _ := m.results.LoadOrStore(key, sync.OnceValue(work))
	return result.(func() V)()
}

// contentOf is equal for Addons that render the same.
func contentOf(set *files.Set, addon files.Addon) string {
	parts := []string{string(addon.JSON)}
	if addon.Local != nil {
		parts = append(parts, addon.Local.Digest)
	}
	sources, err := set.SourcesOf(addon.Addon)
	if err != nil {
		parts = append(parts, err.Error())
	}
	for _, id := range build.SourceIDs(addon.Addon) {
		if source := sources[id]; source != nil {
			parts = append(parts, id.String(), string(source.JSON))
		}
	}
	return string(field.JSON(parts))
}
