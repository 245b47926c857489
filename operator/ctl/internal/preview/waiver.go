package preview

import (
	"errors"
	"slices"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// Waiver accepts one kind of finding in one addon.
type Waiver struct {
	Addon string `json:"addon"`
	// Finding is a finding's reason, such as BudgetBlocksDrain. Reason says why it is accepted.
	Finding string `json:"finding"`
	Reason  string `json:"reason"`
}

// Waivers are all that were given.
type Waivers []Waiver

// ParseWaiver reads ADDON/FINDING=REASON.
func ParseWaiver(text string) (w Waiver, err error) {
	text, w.Reason, _ = strings.Cut(text, "=")
	w.Addon, w.Finding, _ = strings.Cut(text, "/")
	if w.Check() != nil {
		return w, exit.Usage.Errorf("--waive takes ADDON/FINDING=REASON, as in 'web/BudgetBlocksDrain=it is drained by hand'")
	}
	return w, nil
}

// Check refuses a waiver that lacks a part.
func (w Waiver) Check() error {
	if w.Addon == "" || w.Finding == "" || strings.TrimSpace(w.Reason) == "" {
		return errors.New("a waiver needs addon, finding and reason")
	}
	return nil
}

// Apply marks an addon's findings that are waived. What could not be found out cannot be.
func (all Waivers) Apply(addon string, findings []Finding) {
	for i, f := range findings {
		j := slices.IndexFunc(all, func(w Waiver) bool { return w.Addon == addon && w.Finding == f.Reason })
		if j >= 0 && f.Severity != Unknown {
			findings[i].Severity = Waived
			findings[i].Waiver = all[j].Reason
		}
	}
}
