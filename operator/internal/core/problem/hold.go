package problem

import (
	"fmt"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/excerpt"
)

// longestHolds keeps a message within what a condition may have.
const longestHolds = 30_000

// Hold is an object that is someone else's.
type Hold struct {
	Object v1.ObjectRef
	// Why follows the object's name in the message. Addon is set if another Addon holds the object.
	Why, Addon string
}

// Held refuses some objects, and names them all, so that they can be freed in one go. It returns nil for none.
func Held(holds ...Hold) *Problem {
	var sentences []string
	for rest := slices.Clone(holds); len(rest) > 0; {
		first := rest[0]
		sentences = append(sentences, fmt.Sprintf("%s %s", first.Object, first.Why))
		var alike []string
		rest = slices.DeleteFunc(rest[1:], func(h Hold) bool {
			if h.Why == first.Why {
				alike = append(alike, h.Object.String())
			}
			return h.Why == first.Why
		})
		if alike != nil {
			sentences = append(sentences, "The same goes for "+strings.Join(alike, ", "))
		}
	}
	if sentences == nil {
		return nil
	}
	held := New(Persistent, ObjectHeld, "%s", strings.Join(sentences, ". "))
	held.Holds = holds
	held.Message = excerpt.Of(held.Message, longestHolds)
	return held
}
