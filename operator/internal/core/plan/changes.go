package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/store"
)

// listedChanges is how many fields with one parent a repair names. More count as one change of the parent, and so as one fight.
const listedChanges = 50

// changes lists what a step would do to the live object, masked, with who had each field.
func (p *planner) changes(step Step, dryRun DryRunResult, omitted []field.Path) (changes []store.Change) {
	tree := p.seen.Object.Tree()
	after := cmp.Or(dryRun.Applied, dryRun.Replaced).Tree()
	upgrading := p.upgrading(step.Sent)
	all := slices.DeleteFunc(differences(tree, after, step, dryRun), func(d field.Difference) bool { return field.WithinAny(d.Path, omitted) })
	if !upgrading {
		all = field.Coarsen(all, tree, after, listedChanges)
	}
	all = p.desired.Mask.Coarsen(all, tree, after)
	writer := field.Writers(tree)
	listed := map[string]bool{}
	for _, difference := range all {
		change := p.change(difference)
		if manager, known := writer(difference.Path); known || !upgrading {
			change.Manager = manager
		}
		if !listed[change.Path] {
			changes = append(changes, change)
			listed[change.Path] = true
		}
	}
	return changes
}

func (p *planner) change(difference field.Difference) store.Change {
	return store.Change{
		Path: field.Format(difference.Path),
		From: p.desired.Mask.Value(p.manifest.ObjectRef, difference.Path, difference.From),
		To:   p.desired.Mask.Value(p.manifest.ObjectRef, difference.Path, difference.To),
	}
}

func differences(live, after field.Tree, step Step, dryRun DryRunResult) []field.Difference {
	owners := field.OwnersOf(live)
	ours := owners.Fields(field.Owner.Ours).Union(field.OwnersOf(after).Fields(field.Owner.Ours))
	all := field.Compare(live, after, ours.Union(fieldpath.NewSet(step.Claim.Dropped...)))
	if step.Claim.Adopt && dryRun.Replaced != nil {
		// A dry run keeps the former installer's fields, which go once they are Ballast's.
		installed := ownership.Installed(live, step.Claim.Migration)
		others := owners.Fields(func(o field.Owner) bool { return o.Rival() && !installed(o) })
		going := owners.Fields(installed).Leaves().Difference(others)
		all = append(all, slices.DeleteFunc(field.Compare(live, dryRun.Replaced.Tree(), going), func(d field.Difference) bool {
			return d.Path.Equals(object.Replicas)
		})...)
	}
	for _, replacement := range step.Unblock {
		body := step.Body()
		all = slices.DeleteFunc(all, func(d field.Difference) bool { return replacement.covers(live, body, d.Path) })
		all = append(all, replacement.Difference)
	}
	return all
}

// blameManagers gives the cause of a repair.
func blameManagers(changes []store.Change) string {
	var managers []string
	for _, change := range changes {
		managers = append(managers, change.Manager)
	}
	slices.Sort(managers)
	managers = slices.Compact(managers)
	switch {
	case len(managers) == 0:
		return "Its values were right, but Ballast no longer owned them all."
	case len(managers) == 1 && managers[0] == field.Unknown:
		return "Someone changed it, and left no name."
	}
	managers = slices.DeleteFunc(managers, func(manager string) bool { return manager == field.Unknown })
	return fmt.Sprintf("%s changed it.", strings.Join(managers, " and "))
}
