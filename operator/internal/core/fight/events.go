package fight

import (
	"fmt"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// Quiet is the cause of the end of a fight that has died down.
const Quiet = "Nobody has undone it for an hour."

// Began is the event that makes a field contested.
func Began(f store.Fight, cause string) store.Event {
	return store.Event{
		Type: store.Contested, Object: f.Object, Message: Describe(Status(f)) + ".", Cause: cause, Memo: store.Memo{Fights: []store.Fight{f}},
	}
}

// Ended is the event after which a field is no longer contested.
func Ended(f store.Fight, cause string) store.Event {
	message := fmt.Sprintf("%s of %s is no longer contested.", f.Path, v1.ObjectRef(f.Object))
	return store.Event{Type: store.Uncontested, Object: f.Object, Message: message, Cause: cause, Memo: store.Memo{Fights: []store.Fight{f}}}
}

// Status is a fight as an Addon's status lists it.
func Status(f store.Fight) v1.ContestedField {
	return v1.ContestedField{Object: v1.ObjectRef(f.Object), Path: f.Path, Managers: f.Managers, Candidates: f.Candidates}
}

// Describe names the sides of a fight and the workloads that they may be, in sentences without the last full stop.
func Describe(f v1.ContestedField) string {
	who := strings.Join(f.Managers, " and ")
	text := fmt.Sprintf("%s keeps undoing Ballast's repairs of %s in %s", who, f.Path, f.Object)
	if len(f.Managers) > 1 {
		text = fmt.Sprintf("%s keep changing %s of %s back and forth", who, f.Path, f.Object)
	}
	for _, manager := range f.Managers {
		var workloads []string
		for _, candidate := range f.Candidates {
			if candidate.Manager == manager {
				workloads = append(workloads, candidate.Workload.String())
			}
		}
		if workloads != nil {
			text += fmt.Sprintf(". %s may be %s", manager, strings.Join(workloads, " or "))
		}
	}
	return text
}
