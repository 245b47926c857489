package preview

import (
	"cmp"
	"fmt"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/core/suspension"
	"ballast.sh/ballast/operator/internal/core/window"
)

// Deletion returns what deleting an Addon would do, while some others are kept. revision gives its objects.
func Deletion(addon *v1.Addon, kept []*v1.Addon, revision func() (*rollout.Revision, error)) Diff {
	d := Diff{Name: addon.Name, Message: "It is no longer in the files. Deleting it leaves its objects running, but unmanaged."}
	d.Notes = obstaclesToDeleting(addon, kept)
	if addon.Spec.DeletionPolicy != v1.DeletionDelete {
		return d
	}
	d.Message = "It is no longer in the files. Its deletionPolicy is Delete, so deleting it deletes its objects."
	head, err := revision()
	if err != nil {
		d.Problem = ProblemOf(err)
	}
	for _, manifest := range cmp.Or(head, &rollout.Revision{}).Objects {
		if !manifest.Kept() {
			d.Objects = append(d.Objects, Object{Action: Prune, Object: manifest.ObjectRef})
		}
	}
	return d
}

func obstaclesToDeleting(addon *v1.Addon, kept []*v1.Addon) (notes []string) {
	for _, other := range kept {
		if cluster.DependsOn(other, addon.Name) {
			notes = append(notes, fmt.Sprintf("Addon %s has it in spec.dependsOn, so a rollout would not delete it.", other.Name))
		}
	}
	if freeze, until := window.Freeze(addon, time.Now()); freeze != "" {
		notes = append(notes, fmt.Sprintf("It is frozen, so a rollout would not delete it %s.", suspension.Until(until, "it is unfrozen")))
	}
	return notes
}
