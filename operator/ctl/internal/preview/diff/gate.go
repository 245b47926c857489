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
		if item.Result == output.Unknown {
			return exit.Unknown
		}
		if g.fails(item) {
			code = exit.No
		}
	}
	return code
}

func (g Gate) fails(item Item) bool {
	changes := item.Result == output.Changed || item.Result == output.Deleted || item.Differs()
	if len(g) == 0 {
		return changes || item.Result == output.Stalls
	}
	has := map[string]bool{"change": changes, "stall": item.Blocker() != nil, "warning": item.warnings() > 0}
	return slices.ContainsFunc(g, func(word string) bool { return has[word] })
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
