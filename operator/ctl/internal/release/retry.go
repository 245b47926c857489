package release

import (
	"fmt"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/names"
)

// Retry asks the operator to try the current spec and any contested fields again. With now, a change starts in spite of windows and a freeze.
func Retry(addon *v1.Addon, render, now bool) (Request, error) {
	token := newToken()
	if now {
		token += names.NowSuffix
	}
	if render {
		token += names.RenderSuffix
	}
	return Request{annotation: v1.RetryAnnotation, value: &token, ifGone: ifLetGo(addon), answer: func(addon *v1.Addon) (string, error) {
		if addon.Status.Acknowledged.Retry != token {
			return "", nil
		}
		return fmt.Sprintf("Retrying %[1]s. `addonctl wait %[1]s` waits for the result.", addon.Name), nil
	}}, refuseIfSuspended(addon, "retry")
}
