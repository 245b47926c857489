package migrate

import (
	"cmp"

	"ballast.sh/ballast/operator/ctl/internal/output"
)

var actionStyles = map[Action]output.Style{Done: output.Green, LeaveAlone: output.Yellow, Uninstall: output.Yellow, Blocked: output.Red}

// Print shows the plan to a person.
func (p Plan) Print(out *output.Printer) {
	if p.StopsOperator {
		out.Linef("The old operator, %s, is scaled to 0 first.", oldOperator)
	} else {
		out.Linef("The old operator is stopped.")
	}
	if len(p.Items) == 0 {
		out.Linef("It has no Addons.")
	} else {
		out.Linef("")
		out.Table(p.table())
	}
	if len(p.Blockers) > 0 {
		out.Linef("")
		out.Linef("%s", out.Paint(output.Red, "Fix these first:"))
	}
	for _, blocker := range p.Blockers {
		out.Linef("  %s", blocker)
	}
}

// Finished reports whether there is nothing left to write.
func (p Plan) Finished() bool {
	for _, item := range p.Items {
		if item.Action != Done && item.Action != LeaveAlone {
			return false
		}
	}
	return !p.StopsOperator
}

func (p Plan) table() *output.Table {
	table := output.NewTable("BALLAST ADDON", "ACTION", "PODS", "LEGACY ADDON")
	for _, item := range p.Items {
		pods := "stay"
		switch {
		case item.Action == Blocked:
			pods = "-"
		case item.Action == Uninstall:
			pods = "deleted"
		case item.Restarts:
			pods = "may restart"
		}
		row := table.Row(cmp.Or(item.Addon, "-"), string(item.Action), pods, item.Legacy).Style(1, actionStyles[item.Action])
		for _, note := range item.Notes {
			row.Note(output.Faint, note)
		}
	}
	return table
}
