package blame

import (
	"slices"
	"strings"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/field"
)

// Print shows a table for each object. Unless all is set, a part whose fields all say the same is one row.
func Print(p *output.Printer, items []Item, all bool) {
	for i, item := range items {
		if i > 0 {
			p.Linef("")
		}
		p.Paragraph(0, output.Bold, item.Object.String())
		if item.Missing {
			p.Paragraph(2, output.Red, "It is not in the cluster.")
			continue
		}
		fields := item.Fields
		if !all {
			fields = collapse(fields, 1)
		}
		table := output.NewTable("OWNER", "LAST CHANGED", "FIELD")
		for _, f := range fields {
			row := table.Row(strings.Join(f.Owners, ", "), f.when(), f.Path+f.remark())
			if !slices.Equal(f.Owners, []string{field.Manager}) {
				row.Style(0, output.Cyan)
			}
		}
		p.Table(table)
	}
}

func (f Field) when() string {
	switch at := f.ChangedAt.Local().Format(time.DateTime); {
	case f.ChangedAt.IsZero():
		return "-"
	case f.Logged:
		return at
	default:
		return "≤ " + at
	}
}

func (f Field) remark() string {
	var remarks []string
	if !slices.Equal(f.Owners, []string{f.ChangedBy}) {
		remarks = append(remarks, "set by "+f.ChangedBy)
	}
	if f.YieldedTo != "" {
		remarks = append(remarks, "yielded to "+f.YieldedTo)
	}
	if f.Contested {
		remarks = append(remarks, "contested")
	}
	if remarks == nil {
		return ""
	}
	return " (" + strings.Join(remarks, "; ") + ")"
}

// collapse merges the sorted fields that share their first depth elements, where they all say the same.
func collapse(fields []Field, depth int) (rows []Field) {
	for len(fields) > 0 {
		first := fields[0]
		prefix := first.path[:min(depth, len(first.path))]
		n := slices.IndexFunc(fields, func(f Field) bool { return !field.Within(f.path, prefix) })
		if n < 0 {
			n = len(fields)
		}
		group := fields[:n]
		switch {
		case n == 1:
			rows = append(rows, first)
		case slices.ContainsFunc(group, first.differs):
			rows = append(rows, collapse(group, depth+1)...)
		default:
			first.Path = field.Format(prefix)
			rows = append(rows, first)
		}
		fields = fields[n:]
	}
	return rows
}

func (f Field) differs(other Field) bool {
	return !slices.Equal(f.Owners, other.Owners) || f.when() != other.when() || f.remark() != other.remark()
}
