package release

import (
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store/progress"
)

// Check asks the operator to run an addon's checks. It does so once the newest revision's pods are up.
func Check(addon *v1.Addon) (Request, error) {
	token := newToken()
	answer := func(addon *v1.Addon) (string, error) {
		status := addon.Status
		if status.Acknowledged.Check == token {
			return "Ran the checks of " + addon.Name + ".", nil
		}
		failedEarly := status.Failure != nil && progress.Phase(status.Phase).Before(progress.Checking)
		if failedEarly || status.Revision == 0 || status.Pending.Resume {
			return "", exit.Unknown.Errorf("cannot check %[1]s, because its spec is not live; `addonctl status %[1]s` says why", addon.Name)
		}
		return "", nil
	}
	if err := refuseIfSuspended(addon, "check"); err != nil {
		return Request{}, err
	}
	_, err := answer(addon)
	return Request{annotation: v1.CheckAnnotation, value: &token, answer: answer}, err
}
