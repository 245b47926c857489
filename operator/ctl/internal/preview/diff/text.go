package diff

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/history/eventfmt"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/store"
)

// entry is one line of a diff, with the changes under it. Text and Markdown lay the same entries out.
type entry struct {
	mark    byte
	text    string
	changes []store.Change
}

var (
	marks  = map[preview.Action]byte{preview.Create: '+', preview.Prune: '-', preview.Orphan: ' ', preview.Report: ' '}
	styles = map[byte]output.Style{'+': output.Green, '-': output.Red, '!': output.Yellow}

	verifications = map[preview.Evidence]string{
		preview.ByChecks:    "verify the upgrade by its readiness and by these checks:",
		preview.ByReadiness: "verify the upgrade only by its pods' readiness, since it has no checks",
		preview.ByStatus:    "verify the upgrade only by its objects' status, since it has no checks and no workloads",
	}

	// yieldFormats is keyed by Yield.Change.
	yieldFormats = map[string]string{
		"":     "%s of %s: not changed, because %s manages it",
		"new":  "%s of %s: from now on left to %s",
		"ends": "%s of %s: managed by Ballast again, instead of %s",
	}
)

func entries(d preview.Diff) (all []entry) {
	if len(d.Settings) > 0 {
		all = append(all, entry{'!', "update Addon " + d.Name, d.Settings})
	}
	for _, o := range d.Objects {
		all = append(all, entry{cmp.Or(marks[o.Action], '!'), describe(o), o.Changes})
	}
	for _, hook := range d.Hooks {
		all = append(all, entry{mark: '+', text: fmt.Sprintf("run the %s hook %s", hook.Event, hook.Object)})
	}
	if d.Critical != nil {
		all = append(all, entry{mark: ' ', text: "treat the upgrade as critical, since " + strings.Join(d.Critical, ", and ")})
	}
	if d.ClusterChecks != nil {
		all = append(all, entry{mark: ' ', text: "wait until no other critical upgrade is under way"})
		all = append(all, entry{mark: ' ', text: "watch the cluster for harm, with " + strings.Join(d.ClusterChecks, ", ")})
	}
	for _, workload := range d.Trials {
		all = append(all, entry{mark: ' ', text: fmt.Sprintf("start a trial pod of %s first, with no traffic", workload)})
	}
	for _, daemonSet := range d.Canaries {
		all = append(all, entry{mark: ' ', text: fmt.Sprintf("try the new pod of %s on one node first (canary)", daemonSet)})
	}
	if d.VerifiedBy != "" {
		all = append(all, entry{mark: ' ', text: verifications[d.VerifiedBy]})
	}
	for _, check := range d.Checks {
		text := "run check " + check.Name
		if check.Revision != 0 {
			text += fmt.Sprintf(" of revision %d, which this change removes or alters", check.Revision)
		}
		all = append(all, entry{mark: ' ', text: text})
	}
	if d.Soak != "" {
		all = append(all, entry{mark: ' ', text: "wait until it has been healthy for " + d.Soak + " (soak)"})
	}
	for _, y := range d.Yielded {
		all = append(all, entry{mark: ' ', text: fmt.Sprintf(yieldFormats[y.Change], y.Path, y.Object, y.To)})
	}
	return all
}

// uncounted stands for a number of restarts that differs between clusters.
const uncounted = -1

func describe(o preview.Object) string {
	text := fmt.Sprintf("%s %s", o.Action, o.Object)
	pods := output.Count(int(o.Restarts), "pod")
	if o.Restarts == uncounted {
		pods = "its pods"
	}
	switch {
	case o.Restarts != 0 && o.Action == preview.Prune:
		text += ", which stops " + pods
	case o.Restarts != 0:
		text += ", which restarts " + pods
	}
	if o.Cause != "" {
		text += ". " + o.Cause
	}
	return text
}

func (i Item) problem() string {
	if i.Problem.Unknown {
		return "Could not compute the diff: " + i.Problem.Message
	}
	return fmt.Sprintf("It would stall (%s): %s", i.Problem.Reason, i.Problem.Message)
}

// PrintDetails shows each addon's changes.
func PrintDetails(p *output.Printer, items []Item) {
	for _, item := range items {
		if item.hasDetails() {
			p.Linef("%s", p.Paint(output.Bold, item.title()))
			item.print(p)
			p.Linef("")
		}
	}
}

func (i Item) print(p *output.Printer) {
	if i.Message != "" {
		p.Paragraph(2, output.Plain, i.Message)
	}
	for _, e := range entries(i.Diff) {
		if text := output.Text(e.text); e.mark == ' ' {
			p.Hanging(4, output.Plain, text)
		} else {
			p.Hanging(2, styles[e.mark], string(e.mark)+" "+text)
		}
		for _, change := range e.changes {
			eventfmt.Change(p, 6, change, eventfmt.WasSetBy(change.Manager))
		}
	}
	for _, note := range i.Notes {
		p.Hanging(2, output.Yellow, note)
	}
	for _, f := range i.Findings {
		p.Hanging(2, output.Yellow, f.String())
	}
	if i.Problem != nil {
		p.Paragraph(2, output.Red, i.problem())
	}
}

// Write prints diffs in any format, with a caveat about them all unless that is empty.
func Write(out io.Writer, format output.Format, items []Item, many bool, caveat string) error {
	if format == output.Markdown {
		_, err := io.WriteString(out, markdown(items, many, caveat))
		return err
	}
	list := struct {
		output.List[Item]

		Caveat string `json:"caveat,omitempty"`
	}{output.Items(items), caveat}
	return format.Print(out, list, func(p *output.Printer) {
		PrintDetails(p, items)
		report(items, many).Print(p)
		if caveat != "" {
			p.Paragraph(0, output.Faint, caveat)
		}
	})
}
