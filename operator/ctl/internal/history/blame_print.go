package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/field"
)

// PrintBlame lists each object's fields under their owners, the latest change first. Unless verbose is set,
// fields with the same parent, owners and time are shown as that parent.
func PrintBlame(p *output.Printer, items []BlameItem, verbose bool) {
	for i, item := range items {
		if i > 0 {
			p.Linef("")
		}
		p.Paragraph(0, output.Bold, item.Object.String())
		if item.Missing {
			p.Paragraph(2, output.Red, "It is not in the cluster.")
		}
		if item.Forbidden {
			p.Paragraph(2, output.Faint, "You do not have permission to read it.")
		}
		fields := slices.Clone(item.Fields)
		if !verbose {
			fields = collapse(fields, 1)
		}
		slices.SortStableFunc(fields, func(a, b BlameField) int {
			return cmp.Or(cmp.Compare(b.ChangedAt.Unix(), a.ChangedAt.Unix()), cmp.Compare(a.heading(), b.heading()))
		})
		for n, f := range fields {
			if n == 0 || f.differs(fields[n-1]) {
				p.Paragraph(2, output.Cyan, f.heading())
			}
			p.Paragraph(4, output.Plain, f.Path)
		}
	}
}

func (f BlameField) heading() string {
	text := strings.Join(f.Owners, " and ")
	switch at := f.ChangedAt.Local().Format(time.DateTime); {
	case f.Logged:
		text += ", changed " + at
	case !f.ChangedAt.IsZero():
		text += ", changed " + at + " or earlier"
	}
	if !slices.Equal(f.Owners, []string{f.ChangedBy}) {
		text += ", set by " + f.ChangedBy
	}
	if f.YieldedTo != "" {
		text += ", yielded to " + f.YieldedTo
	}
	if f.Contested {
		text += ", contested"
	}
	return text
}

// collapse merges the sorted fields that share their first depth elements, if they have the same heading.
func collapse(fields []BlameField, depth int) (rows []BlameField) {
	for len(fields) > 0 {
		first := fields[0]
		prefix := first.path[:min(depth, len(first.path))]
		n := slices.IndexFunc(fields, func(f BlameField) bool { return !field.Within(f.path, prefix) })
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

func (f BlameField) differs(other BlameField) bool { return f.heading() != other.heading() }
