package diff

import (
	"slices"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// Gate is the value of --fail-on. Without one, a change or a stall exits 1.
type Gate []string

// ParseGate checks the flag.
func ParseGate(words []string) (Gate, error) {
	for _, word := range words {
		if !slices.Contains([]string{"change", "stall", "warning", "none"}, word) {
			return nil, exit.Usage.Errorf("--fail-on takes change, stall, warning or none, and not %q", word)
		}
	}
	return words, nil
}

// Code is the exit code for one cluster's diffs. An Unknown result always exits 4.
func (g Gate) Code(items []Item) (code exit.Code) {
	for _, item := range items {
		changes := item.Result == output.Changed || item.Result == output.Deleted
		switch {
		case item.Result == output.Unknown:
			return exit.Unknown
		case len(g) == 0 && (item.Result == output.Stalls || item.Differs() || changes),
			slices.Contains(g, "change") && (changes || item.Differs()),
			slices.Contains(g, "stall") && item.Blocker() != nil,
			slices.Contains(g, "warning") && item.warnings() > 0:
			code = exit.No
		}
	}
	return code
}

// Blocker says why the addon would not become Ready with the files, or why that is not known.
func (i Item) Blocker() error {
	switch i.Result {
	case output.Unknown:
		return exit.Unknown.Errorf("%s: %s", i.Name, i.Problem.Message)
	case output.Stalls:
		return exit.No.Errorf("%s would stall (%s): %s", i.Name, i.Problem.Reason, i.Problem.Message)
	case output.RolledBack, output.Failed:
		return exit.No.Errorf("%s: %s", i.Name, i.Stuck.Message)
	}
	return nil
}
