package output

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	gutter     = 2
	noteIndent = 2
	// minLastColumn is the least room in which the last column is still worth reading.
	minLastColumn = 24
)

// Table is rows under a heading. It fits the width by wrapping, and never cuts anything off:
// the last column gives way first, so put the prose there.
type Table struct {
	rows []*Row
	// first is the first column that is printed.
	first int
}

// Row is one row of a Table.
type Row struct {
	cells []cell
	notes []Note
}

type cell struct {
	text  string
	style Style
}

// NewTable starts a table with these headings.
func NewTable(headings ...string) *Table {
	heading := &Row{}
	for _, text := range headings {
		heading.cells = append(heading.cells, cell{Text(text), Bold})
	}
	return &Table{rows: []*Row{heading}}
}

// NewFleetTable starts a table whose rows begin with a context. That column is printed only for a fleet.
func NewFleetTable(fleet bool, headings ...string) *Table {
	t := NewTable(append([]string{"CONTEXT"}, headings...)...)
	if !fleet {
		t.first = 1
	}
	return t
}

// Row adds a row, with at most one cell for each heading.
func (t *Table) Row(cells ...string) *Row {
	row := &Row{cells: make([]cell, len(t.rows[0].cells))}
	for i, text := range cells {
		row.cells[i].text = Text(text)
	}
	t.rows = append(t.rows, row)
	return row
}

// Style styles one cell, counted from 0.
func (r *Row) Style(column int, style Style) *Row {
	r.cells[column].style = style
	return r
}

// Note adds an indented paragraph under the row.
func (r *Row) Note(style Style, text string) *Row {
	r.notes = append(r.notes, Note{style, text})
	return r
}

// Table prints a table.
func (p *Printer) Table(t *Table) {
	widths := fit(t.naturalWidths()[t.first:], p.Width)
	for i, row := range t.rows {
		cells := row.cells[t.first:]
		p.cells(cells[:len(widths)], widths)
		if i == 0 {
			continue
		}
		var notes []Note
		for _, unfit := range cells[len(widths):] {
			notes = append(notes, Note{unfit.style, unfit.text})
		}
		for _, note := range slices.Concat(notes, row.notes) {
			if note.Text != "" {
				p.Hanging(noteIndent, note.Style, note.Text)
			}
		}
	}
}

func (t *Table) naturalWidths() []int {
	widths := make([]int, len(t.rows[0].cells))
	for _, row := range t.rows {
		for i, cell := range row.cells {
			widths[i] = max(widths[i], runewidth.StringWidth(cell.text))
		}
	}
	return widths
}

// fit narrows columns to the width. A last column with no room is left out, to go under its row.
func fit(widths []int, width int) []int {
	last := len(widths) - 1
	excess := span(widths) - width
	if excess <= 0 {
		return widths
	}
	if last == 0 || widths[last]-excess >= minLastColumn {
		widths[last] -= excess
		return widths
	}
	if widths[last] > minLastColumn {
		widths = widths[:last]
	}
	for span(widths) > width && slices.Max(widths) > 2 {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths
}

func span(widths []int) int {
	total := gutter * (len(widths) - 1)
	for _, width := range widths {
		total += width
	}
	return total
}

func (p *Printer) cells(cells []cell, widths []int) {
	wrapped, height := make([][]string, len(cells)), 0
	for i, cell := range cells {
		wrapped[i] = Wrap(cell.text, widths[i])
		height = max(height, len(wrapped[i]))
	}
	for n := range height {
		var line strings.Builder
		for i, cell := range cells {
			part := ""
			if n < len(wrapped[i]) {
				part = wrapped[i][n]
			}
			line.WriteString(p.Paint(cell.style, part).text)
			line.WriteString(strings.Repeat(" ", max(0, widths[i]-runewidth.StringWidth(part))+gutter))
		}
		p.write(strings.TrimRight(line.String(), " "))
	}
}
