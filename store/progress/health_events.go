package progress

import (
	"cmp"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// Checked has a check's new baseline or verdict, or a trial's verdict.
type Checked v1.CheckStatus

func (e Checked) apply(s State) State {
	check := v1.CheckStatus(e)
	s.Checks = append(without(s.Checks, check), check)
	slices.SortFunc(s.Checks, func(a, b v1.CheckStatus) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.Target, b.Target))
	})
	if hasPassed(check) && check.Target != v1.TargetTrial && !slices.Contains(s.Answered, answerKey(check)) {
		s.Answered = append(slices.Clone(s.Answered), answerKey(check))
	}
	return s
}

// CheckRemoved says that the addon no longer has a check.
type CheckRemoved struct {
	Name   string         `json:"name"`
	Target v1.CheckTarget `json:"target,omitempty"`
	Digest string         `json:"digest,omitempty"`
}

func (e CheckRemoved) apply(s State) State {
	s.Checks = without(s.Checks, v1.CheckStatus{Name: e.Name, Target: e.Target, Digest: e.Digest})
	return s
}

// without returns nil if nothing is left, as a snapshot does.
func without(checks []v1.CheckStatus, removed v1.CheckStatus) (kept []v1.CheckStatus) {
	for _, check := range checks {
		if !SameCheck(check, removed) {
			kept = append(kept, check)
		}
	}
	return kept
}

// HealthChanged says that an addon which has been healthy no longer is, or is again.
type HealthChanged struct {
	Unhealthy bool `json:"unhealthy,omitempty"`
}

func (e HealthChanged) apply(s State) State {
	s.Unhealthy = e.Unhealthy
	return s
}

// AvailabilityChanged says that the addon has begun or ceased to serve, or is down for another reason.
type AvailabilityChanged Availability

func (e AvailabilityChanged) apply(s State) State {
	s.Availability = Availability(e)
	return s
}

// RepairChanged says why repairs keep failing, or with no Failure that they work again.
type RepairChanged struct {
	Failure string `json:"failure,omitempty"`
}

func (e RepairChanged) apply(s State) State {
	s.RepairFailure = e.Failure
	return s
}
