package wait

import (
	"io"
	"sync"

	"ballast.sh/ballast/operator/ctl/internal/output"
)

// speaking keeps the lines of a fleet's clusters apart.
var speaking sync.Mutex

// Progress says what one cluster's wait is waiting for, each thing once.
type Progress struct {
	printer *output.Printer
	prefix  string

	waitingFor   map[string]string
	unreachable  bool
	operatorDown bool
}

// NewProgress returns a Progress whose lines start with the context's name, if one is given.
func NewProgress(out io.Writer, context string) *Progress {
	p := &Progress{printer: output.New(out), waitingFor: map[string]string{}}
	if context != "" {
		p.prefix = "[" + context + "] "
	}
	return p
}

func (p *Progress) show(items []Item) {
	if p.unreachable {
		p.unreachable = false
		p.say("The API server answers again.")
	}
	for _, item := range items {
		last, waited := p.waitingFor[item.Name]
		switch {
		case item.Ready && waited:
			delete(p.waitingFor, item.Name)
			p.say(item.Name + " is ready.")
		case !item.Ready && (!waited || last != item.Message):
			p.waitingFor[item.Name] = item.Message
			p.say("Waiting for " + item.Name + ": " + item.Message)
		}
	}
}

func (p *Progress) outage(err error) {
	if !p.unreachable {
		p.unreachable = true
		p.say("Trying again until the timeout: " + err.Error())
	}
}

func (p *Progress) operator(down string) {
	if down != "" && !p.operatorDown {
		p.say("Nothing may be working on this: " + down + ".")
	}
	p.operatorDown = down != ""
}

func (p *Progress) say(line string) {
	speaking.Lock()
	defer speaking.Unlock()
	p.printer.Linef("%s%s", p.prefix, line)
}
