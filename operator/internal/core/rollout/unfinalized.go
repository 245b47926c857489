package rollout

import (
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// LacksFinalizer reports whether deleting an Addon now would leave objects that its spec asks to have deleted.
func LacksFinalizer(addon *v1.Addon) bool {
	return addon.Spec.DeletionPolicy == v1.DeletionDelete && addon.DeletionTimestamp == nil && !hasFinalizer(addon)
}

// Unfinalized is the warning about such an Addon, once it is gone. Its objects are not deleted after all, since removing a finalizer is
// also how people keep a controller from acting.
func Unfinalized(name string, log store.State) store.Event {
	return store.Event{
		Type: store.Stalled, Addon: name, Revision: log.Progress.Revision,
		Message: "The addon's objects were not deleted, though spec.deletionPolicy is Delete.",
		Cause:   "The Addon was deleted before it had its finalizer. To delete them, create it again, and delete it once it is Ready.",
	}
}
