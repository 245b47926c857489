package eventfmt

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/store"
)

const (
	maxChartHeight = 10
	// listedMoves are the latest ones, which are listed under a chart.
	listedMoves = 10
)

// column is the lowest and highest count in a slice of time. Keeping both means that no dip is too short to show.
type column struct {
	low, high int64
	known     bool
	gap       bool
}

func (c *column) see(count int64) {
	if !c.known {
		c.low = count
		c.high = count
		c.known = true
	}
	c.low = min(c.low, count)
	c.high = max(c.high, count)
}

func (c column) cell(level int64) string {
	switch {
	case c.gap:
		return "?"
	case c.known && c.low >= level:
		return "█"
	case c.known && c.high >= level:
		return "░"
	}
	return " "
}

// Draw prints a chart for each workload. A zero since means from just before its first move.
func (c *Counts) Draw(p *output.Printer, since, until time.Time) {
	for i, series := range c.Series {
		if i > 0 {
			p.Linef("")
		}
		from, to := since, until
		if last := series.Moves[len(series.Moves)-1].Time; last.After(to) {
			to = last
		}
		if first := series.Moves[0].Time; from.IsZero() {
			from = first.Add(-max(to.Sub(first)/20, time.Second))
		}
		p.Paragraph(0, output.Bold, fmt.Sprintf("%s (addon %s)", series.Object, series.Addon))
		series.draw(p, c.gaps, from.In(until.Location()), to.In(until.Location()))
		p.Linef("")
		p.Table(series.movers())
		p.Linef("")
		p.Table(series.latest(until.Location()))
	}
}

func (s Series) draw(p *output.Printer, gaps []store.Event, from, to time.Time) {
	peak := int64(1)
	for _, move := range s.Moves {
		peak = max(peak, move.To, *cmp.Or(move.From, &move.To))
	}
	label := len(strconv.FormatInt(peak, 10))
	columns := s.columns(gaps, from, to, min(p.Width, 100)-label-2)
	rows := min(peak, maxChartHeight)
	for row := rows; row > 0; row-- {
		level := (row*peak + rows - 1) / rows
		var line strings.Builder
		for _, c := range columns {
			line.WriteString(c.cell(level))
		}
		p.Linef("%*d ┤%s", label, int(level), p.Paint(output.Cyan, strings.TrimRight(line.String(), " ")))
	}
	p.Linef("%*s └%s", label, "", strings.Repeat("─", len(columns)))
	end := to.Format(time.DateTime + " MST")
	p.Linef("%*s  %-*s%s", label, "", len(columns)-len(end), from.Format(time.DateTime), end)
	p.Linef("%*s  %s", label, "", p.Paint(output.Faint, "█ all of the time   ░ part of it   ? a gap in the log"))
}

func (s Series) columns(gaps []store.Event, from, to time.Time, width int) []column {
	columns := make([]column, width)
	place := func(t time.Time) int {
		return min(max(int(float64(width)*t.Sub(from).Seconds()/max(to.Sub(from).Seconds(), 1e-9)), 0), width-1)
	}
	current, moves := s.Moves[0].From, s.Moves
	for i := range columns {
		if current != nil {
			columns[i].see(*current)
		}
		for ; len(moves) > 0 && place(moves[0].Time) <= i; moves = moves[1:] {
			current = &moves[0].To
			columns[i].see(*cmp.Or(moves[0].From, current))
			columns[i].see(*current)
		}
	}
	for _, gap := range gaps {
		for i := place(gap.Memo.Since); gap.Time.After(from) && i < place(gap.Time); i++ {
			columns[i].gap = true
		}
	}
	return columns
}

func (s Series) movers() *output.Table {
	var managers []string
	ups, downs := map[string]int{}, map[string]int{}
	for _, move := range s.Moves {
		if !slices.Contains(managers, move.Manager) {
			managers = append(managers, move.Manager)
		}
		if move.From != nil && move.To < *move.From {
			downs[move.Manager]++
		} else {
			ups[move.Manager]++
		}
	}
	table := output.NewTable("UP", "DOWN", "CHANGED BY")
	for _, manager := range managers {
		table.Row(strconv.Itoa(ups[manager]), strconv.Itoa(downs[manager]), cmp.Or(manager, field.Unknown))
	}
	return table
}

func (s Series) latest(zone *time.Location) *output.Table {
	table := output.NewTable("LATEST CHANGES", "REPLICAS", "BY")
	for _, move := range s.Moves[max(0, len(s.Moves)-listedMoves):] {
		from := absent
		if move.From != nil {
			from = strconv.FormatInt(*move.From, 10)
		}
		table.Row(move.Time.In(zone).Format(time.DateTime), fmt.Sprint(from, " → ", move.To), cmp.Or(move.Manager, field.Unknown))
	}
	return table
}
