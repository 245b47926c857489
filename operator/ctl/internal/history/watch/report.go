package watch

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/suspect"
)

// conclusive is how long a watch must last to see a fight whose period is five minutes, as those of many controllers are.
const conclusive = 15 * time.Minute

// Report is what a watch has found.
type Report struct {
	// Verdict is Contested, Passed or Unknown.
	Verdict output.Verdict `json:"verdict"`
	Fights  []Fight        `json:"items"`
	Swings  []Swing        `json:"swings"`
	Signs   []Sign         `json:"signs"`
	// NotFollowed is as of the end, and Objects as of the start.
	NotFollowed []Trouble `json:"notFollowed"`
	Objects     int       `json:"objects"`
	Started     time.Time `json:"started"`
	Ended       time.Time `json:"ended"`
}

// Fight is a field that writers keep setting back and forth.
type Fight struct {
	Object        v1.ObjectRef `json:"object"`
	Path          string       `json:"path"`
	Writers       []Writer     `json:"writers"`
	Reversals     int          `json:"reversals"`
	PeriodSeconds float64      `json:"periodSeconds"`
	Last          time.Time    `json:"last"`
	// RightsChecked is set if RBAC could be read. UnreadKinds are the workloads that could not be, in the whole cluster.
	RightsChecked bool     `json:"rightsChecked"`
	UnreadKinds   []string `json:"unreadKinds,omitempty"`
	Advice        []Step   `json:"advice"`

	resource string
	swing    *Swing
}

// Writer is one side of a fight.
type Writer struct {
	Manager string `json:"manager"`
	// Value is the last that it wrote, and is null if it removes the field.
	Value         json.RawMessage   `json:"value"`
	Workloads     []suspect.Suspect `json:"workloads"`
	MoreWorkloads int               `json:"moreWorkloads,omitempty"`
}

// Swing is a field that one manager sets back and forth. It is a fight only if two programs have that name, which nothing here can tell.
type Swing struct {
	Object        v1.ObjectRef      `json:"object"`
	Path          string            `json:"path"`
	Manager       string            `json:"manager"`
	Values        []json.RawMessage `json:"values"`
	Count         int               `json:"count"`
	PeriodSeconds float64           `json:"periodSeconds"`
}

func (f Fight) managers() (managers []string) {
	for _, w := range f.Writers {
		managers = append(managers, w.Manager)
	}
	return managers
}

// Print gives the summary.
func (r Report) Print(p *output.Printer) {
	length := r.Ended.Sub(r.Started)
	p.Linef("")
	printTroubles(p, slices.DeleteFunc(slices.Clone(r.NotFollowed), func(t Trouble) bool { return t.Forbidden }))
	switch r.Verdict {
	case output.Contested:
		p.Paragraph(0, output.Red, fmt.Sprintf("Saw %s in %s.", output.Count(len(r.Fights), "fight"), spell(length)))
	case output.Unknown:
		p.Paragraph(0, output.Yellow, fmt.Sprintf("Saw no fight in %s, but could not follow everything.", spell(length)))
	default:
		p.Paragraph(0, output.Green, fmt.Sprintf("Saw no fight in %s.", spell(length)))
	}
	if len(r.Fights) == 0 && length < conclusive {
		p.Paragraph(0, output.Plain, "A fight takes two round trips, and some controllers act only every 5 minutes: try --for 15m.")
	}
	for _, f := range r.Fights {
		f.print(p)
	}
	if len(r.Swings) > 0 {
		p.Linef("")
		p.Paragraph(0, output.Bold, "These go back and forth under one name. Each is a fight if two programs are behind that name.")
	}
	for _, s := range r.Swings {
		from, to := eventfmt.Value(s.Values[0], s.Values[1]), eventfmt.Value(s.Values[1], s.Values[0])
		p.Hanging(2, output.Plain, output.Text(fmt.Sprintf("%s moves %s of %s between %s and %s, every %s.",
			s.Manager, s.Path, s.Object, from, to, spellSeconds(s.PeriodSeconds))))
	}
}

func (f Fight) print(p *output.Printer) {
	p.Linef("")
	p.Hanging(0, output.Bold, output.Text(fmt.Sprintf("%s of %s", f.Path, f.Object)))
	p.Hanging(2, output.Plain, fmt.Sprintf("It goes back and forth every %s, and was undone %d times, last at %s.",
		spellSeconds(f.PeriodSeconds), f.Reversals, f.Last.Format(time.TimeOnly)))
	for i, w := range f.Writers {
		p.Linef("")
		action := "removes it"
		if w.Value != nil {
			action = "sets it to " + eventfmt.Value(w.Value, f.Writers[(i+1)%len(f.Writers)].Value)
		}
		p.Hanging(2, output.Cyan, output.Text(fmt.Sprintf("%s %s.", w.Manager, action)))
		for _, line := range w.identity() {
			p.Hanging(4, output.Plain, output.Text(line))
		}
	}
	p.Linef("")
	p.Paragraph(2, output.Bold, "What to do")
	for _, step := range f.Advice {
		p.Hanging(4, output.Plain, output.Text("- "+step.Text))
		if step.Command != "" {
			p.Linef("        %s", step.Command) // A command is not wrapped, so that it can be copied.
		}
	}
}

var confidenceWords = map[suspect.Confidence]string{suspect.VeryLikely: "Very likely", suspect.Likely: "Likely", suspect.Possible: "Possibly"}

// identity says who the writer is, as far as that is known.
func (w Writer) identity() (lines []string) {
	if w.Manager == field.Unknown {
		lines = append(lines, "The API server records no name for a write that only removes fields, or scales a count that was never set.")
	}
	if outside := suspect.Outside(w.Manager); outside != "" {
		lines = append(lines, "That is "+outside+".")
	}
	for _, s := range w.Workloads {
		lines = append(lines, fmt.Sprintf("%s %s: %s.", confidenceWords[s.Confidence], s.Workload, strings.Join(s.Evidence, ", and ")))
	}
	if w.MoreWorkloads > 0 {
		lines = append(lines, fmt.Sprintf("Or one of %d more.", w.MoreWorkloads))
	}
	if lines == nil {
		return []string{"No workload that you may read fits. It may run outside the cluster."}
	}
	return lines
}

func spellSeconds(seconds float64) string {
	return spell(time.Duration(seconds * float64(time.Second)))
}
