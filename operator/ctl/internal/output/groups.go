package output

import (
	"fmt"
	"strings"
)

// Group gathers the items that have the same key. The groups, and the items in each, keep their order.
func Group[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	places := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := places[k]; !seen {
			places[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}

// Clusters names some of a fleet's contexts.
func Clusters(contexts []string, fleetSize int) string {
	const listed = 3
	if len(contexts) == fleetSize && fleetSize > listed {
		return fmt.Sprintf("all %d clusters", fleetSize)
	}
	return strings.Join(contexts, ", ")
}
