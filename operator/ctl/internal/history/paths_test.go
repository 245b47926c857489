package history

import (
	"testing"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store"
)

func TestWithoutTheRevisionAMaskedObjectShowsOnlyThePathsOfItsHistory(t *testing.T) {
	plain := object.Manifest{ID: object.Core("ConfigMap", "a", "web")}.With(field.Tree{})
	marked := mask.Mark([]object.Manifest{plain})[0]
	events := []store.Event{{Changes: []store.Change{{Path: ".data.colour"}}}}
	for _, c := range []struct {
		manifest  object.Manifest
		key, want string
	}{{plain, "token", ".data.token"}, {marked, "token", ".data"}, {marked, "colour", ".data.colour"}} {
		shown := shownPaths(nil, &object.Live{ID: c.manifest.ID, JSON: c.manifest.JSON}, events)
		if got := field.Format(shown(field.Named("data", c.key))); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
