package status

import (
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/fight"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// RetryPending reports whether the status has yet to acknowledge a request to retry.
func RetryPending(addon *v1.Addon) bool {
	return rollout.Unacknowledged(addon, addon.Status.Acknowledged).Retry != ""
}

// RollbackPending reports whether the status has yet to acknowledge a request to roll back.
func RollbackPending(addon *v1.Addon) bool {
	return rollout.Unacknowledged(addon, addon.Status.Acknowledged).Rollback != ""
}

// Describes reports whether an Addon's status is about its spec, its requests and these sources.
func Describes(addon *v1.Addon, sources []v1.SourceStatus) bool {
	return addon.Status.ObservedGeneration == addon.Generation && !RetryPending(addon) && !RollbackPending(addon) &&
		slices.Equal(addon.Status.Sources, sources)
}

// Unverified describes each check and trial that could not be asked, but for the optional ones.
func Unverified(status v1.AddonStatus) (unverified []string) {
	for _, c := range status.Checks {
		if c.Verdict == v1.VerdictUnverified && !c.Optional {
			unverified = append(unverified, check.Describe(c))
		}
	}
	return unverified
}

// Fights describes each contested field.
func Fights(status v1.AddonStatus) (fights []string) {
	for _, field := range status.Contested {
		fights = append(fights, fight.Describe(field))
	}
	return fights
}
