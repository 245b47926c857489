package legacy

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
)

const (
	recordAnnotation = "ballast.sh/legacy-applied"
	recordVersion    = 1
)

// record is what the legacy Addons asked for when they were last read. Only what differs from it is
// written to the Ballast Addon, so what was found running, and what a user has set there, stays.
type record struct {
	Version int    `json:"version"`
	Driver  string `json:"driver"`
	Retry   string `json:"retry,omitempty"`
	// Spec holds fields of the Ballast Addon's spec, by path. None is secret.
	Spec tree `json:"spec"`
	// Tolerations holds what was added to each list, by its path in the spec.
	Tolerations map[string][]corev1.Toleration `json:"tolerations,omitempty"`
}

// recordOf returns an Addon's record. One that has none gets version 0.
func recordOf(addon *v1.Addon) (record, error) {
	var r record
	if addon == nil || addon.Annotations[recordAnnotation] == "" {
		return r, nil
	}
	if err := json.Unmarshal([]byte(addon.Annotations[recordAnnotation]), &r); err != nil || r.Version != recordVersion {
		return record{}, fmt.Errorf(
			"annotation %s of the Ballast Addon %s is damaged or from a newer Ballast; remove it to go on from the Addon's spec",
			recordAnnotation, addon.Name)
	}
	return r, nil
}

// Drives reports whether the link's driver has been passed on to its Ballast Addon. Only then may it uninstall.
func (l Link) Drives() bool {
	last, _ := recordOf(l.Addon) // an unreadable one proves nothing
	return last.Driver == l.Driver.Name
}
