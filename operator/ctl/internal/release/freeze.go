package release

import (
	"cmp"
	"fmt"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/suspension"
)

// Freeze asks the operator to start no new revision or uninstall, until a time unless that is zero.
func Freeze(until time.Time) Request {
	value := cmp.Or(timestamp(until), new("true"))
	return Request{annotation: v1.FreezeAnnotation, value: value, answer: func(addon *v1.Addon) (string, error) {
		if addon.Status.Acknowledged.Freeze != *value {
			return "", nil
		}
		return fmt.Sprintf("Froze %s %s. Repairs and rollbacks continue.",
			addon.Name, suspension.Until(until, "`addonctl unfreeze "+addon.Name+"`")), nil
	}}
}

// Unfreeze undoes Freeze.
func Unfreeze(addon *v1.Addon) Request {
	message := "Unfroze " + addon.Name + "."
	if addon.Status.Acknowledged.Freeze == "" && addon.Annotations[v1.FreezeAnnotation] == "" {
		message = addon.Name + " is not frozen."
	}
	return Request{annotation: v1.FreezeAnnotation, ifGone: ifLetGo(addon), answer: func(addon *v1.Addon) (string, error) {
		if addon.Status.Acknowledged.Freeze != "" {
			return "", nil
		}
		return message, nil
	}}
}
