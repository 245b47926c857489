package waves

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/output"
)

// Progress shows a run as it goes: on a terminal as a table that is drawn again, and elsewhere as lines.
type Progress struct {
	Printer *output.Printer

	mu    sync.Mutex
	title string
	rows  []progressRow
}

type progressRow struct {
	context, last string
	wave          int
	state         output.Verdict
}

func (p *Progress) add(context string, wave int) {
	p.rows = append(p.rows, progressRow{context: context, wave: wave, state: output.NotStarted})
}

func (p *Progress) headline(title string) { p.update("", title, func(*progressRow) {}) }

func (p *Progress) say(context, line string) {
	p.update(context, "["+context+"] "+line, func(row *progressRow) { row.last = line })
}

func (p *Progress) state(context string, state output.Verdict, message string) {
	line := strings.TrimSuffix("["+context+"] "+string(state)+": "+message, ": ")
	if state == output.Unfinished {
		line = "[" + context + "] Started"
	}
	p.update(context, line, func(row *progressRow) { row.state, row.last = state, message })
}

func (p *Progress) update(context, line string, change func(*progressRow)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.rows, func(row progressRow) bool { return row.context == context }); i >= 0 && context != "" {
		change(&p.rows[i])
	} else {
		p.title = line
	}
	if !p.Printer.Terminal {
		p.Printer.Linef("%s %s", time.Now().Format(time.TimeOnly), line)
		return
	}
	table := output.NewTable("WAVE", "CONTEXT", "STATE", "LATEST")
	for _, row := range p.rows {
		table.Row(strconv.Itoa(row.wave), row.context, string(row.state), row.last).Style(2, row.state.Style())
	}
	p.Printer.Clear()
	p.Printer.Linef("%s", p.Printer.Paint(output.Bold, p.title))
	p.Printer.Table(table)
	p.Printer.Linef("")
}
