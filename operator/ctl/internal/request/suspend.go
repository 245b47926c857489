package request

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/exit"
)

// Suspend asks the operator to stop writing to an addon's objects.
func Suspend() Request {
	return Request{annotation: v1.SuspendAnnotation, value: new("true"), answer: func(addon *v1.Addon) (string, error) {
		if !stopped(addon) {
			return "", nil
		}
		return fmt.Sprintf("Suspended %[1]s. Ballast leaves its objects alone until `addonctl resume %[1]s`.", addon.Name), nil
	}}
}

// Resume undoes Suspend. It leaves spec.suspend to whoever applies the spec.
func Resume(addon *v1.Addon) (Request, error) {
	if addon.Spec.Suspend {
		return Request{}, exit.No.Errorf("%s is suspended by spec.suspend; remove that field where the Addon is declared", addon.Name)
	}
	message := "Resumed " + addon.Name + "."
	if !addon.Suspended() && !stopped(addon) {
		message = addon.Name + " is not suspended."
	}
	return Request{annotation: v1.SuspendAnnotation, answer: func(addon *v1.Addon) (string, error) {
		if stopped(addon) {
			return "", nil
		}
		return message, nil
	}}, nil
}

func stopped(addon *v1.Addon) bool {
	return meta.IsStatusConditionTrue(addon.Status.Conditions, v1.ConditionSuspended)
}

func refuseIfSuspended(addon *v1.Addon, verb string) error {
	if addon.Suspended() {
		return exit.No.Errorf("cannot %s %s while it is suspended; resume it first", verb, addon.Name)
	}
	return nil
}
