package diff

import (
	"fmt"
	"regexp"
	"slices"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/store"
)

// versionLabel matches an object's own labels for the version of its chart or its program. A pod template's are not among them,
// since a change to one restarts the pods.
var versionLabel = regexp.MustCompile(`^\.metadata\.labels(\.chart|\.version|\["helm\.sh/chart"\]|\["[^"]+/version"\])$`)

// isVersionBump is false for a label that comes or goes, and for one that someone else has set.
func isVersionBump(c store.Change) bool {
	return c.From != nil && c.To != nil && c.Manager == "" && versionLabel.MatchString(c.Path)
}

// foldVersionLabels takes the changes of version labels out of the updates, and returns one entry for them all, if there are any.
// An object that has no other change is left out.
func foldVersionLabels(objects []preview.Object) (rest []preview.Object, folded []entry) {
	var bumps []store.Change
	labelled := 0
	for _, o := range objects {
		if o.Action != preview.Update || !slices.ContainsFunc(o.Changes, isVersionBump) {
			rest = append(rest, o)
			continue
		}
		labelled++
		bumps = append(bumps, slices.DeleteFunc(slices.Clone(o.Changes), func(c store.Change) bool { return !isVersionBump(c) })...)
		o.Changes = slices.DeleteFunc(slices.Clone(o.Changes), isVersionBump)
		if len(o.Changes) > 0 || o.Restarts != 0 {
			rest = append(rest, o)
		}
	}
	if labelled == 0 {
		return objects, nil
	}
	all := entry{mark: '!', text: "update the version labels of " + output.Count(labelled, "object")}
	if alone := len(objects) - len(rest); alone > 0 {
		all.text += fmt.Sprintf(", and nothing else in %d of them", alone)
	}
	for _, same := range output.Group(bumps, func(c store.Change) string { return c.Path + string(c.From) + string(c.To) }) {
		all.changes = append(all.changes, same[0])
	}
	return rest, []entry{all}
}
