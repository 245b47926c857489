package page

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// scope is what the command's flags have limited a page to. The page shows the rest as not known, and never as quiet.
type scope struct {
	Since  int64        `json:"since,omitempty"`
	Until  int64        `json:"until,omitempty"`
	Types  []store.Type `json:"types,omitempty"`
	Object bool         `json:"object,omitempty"`
	// Addons is set if only some were asked for.
	Addons bool `json:"addons,omitempty"`
	// Note says it in words, apart from the times. Those are among the gaps, which the page shows in the reader's zone.
	Note string `json:"note,omitempty"`
}

func scopeOf(query store.Query, selector labels.Selector) scope {
	s := scope{Since: milliseconds(query.Since), Until: milliseconds(query.Until), Types: query.Types, Object: query.Object != store.Object{}}
	var limits []string
	if query.Addon != "" {
		limits = append(limits, "only the addon "+query.Addon)
	}
	if selector != nil {
		limits = append(limits, fmt.Sprintf("only the addons with the labels %s", selector))
	}
	s.Addons = len(limits) > 0
	if len(query.Types) > 0 {
		var types []string
		for _, t := range query.Types {
			types = append(types, string(t))
		}
		limits = append(limits, fmt.Sprintf("only events of the type %s (--type)", strings.Join(types, " or ")))
	}
	if s.Object {
		parts := []string{query.Object.Kind, query.Object.Namespace, query.Object.Name}
		parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
		limits = append(limits, fmt.Sprintf("only events about %s (--object)", strings.Join(parts, "/")))
	}
	if len(limits) > 0 {
		s.Note = problem.Legible("This page has " + strings.Join(limits, ", and ") + ".")
	}
	return s
}

// omittedBy lists the times that a query leaves out. limitedTo is that of the oldest event, if Limit left any out.
func omittedBy(query store.Query, limitedTo time.Time) (gaps []gap) {
	switch {
	case !limitedTo.IsZero():
		why := fmt.Sprintf("This page was made with --limit %d.", query.Limit)
		gaps = append(gaps, gap{ID: "limit", Type: gapOmitted, Until: milliseconds(limitedTo), Why: why})
	case !query.Since.IsZero():
		gaps = append(gaps, gap{ID: "since", Type: gapOmitted, Until: milliseconds(query.Since), Why: "This page was made with --since."})
	}
	if !query.Until.IsZero() {
		gaps = append(gaps, gap{ID: "until", Type: gapOmitted, Since: milliseconds(query.Until), Why: "This page was made with --until."})
	}
	return gaps
}
