package release

import "ballast.sh/ballast/operator/ctl/internal/cluster/view"

// Progress says what one cluster's wait is waiting for, each thing once.
type Progress struct {
	report func(line string)

	waitingFor   map[string]string
	unreachable  bool
	operatorDown bool
}

// NewProgress returns a Progress that passes its lines to report.
func NewProgress(report func(line string)) *Progress {
	return &Progress{report: report, waitingFor: map[string]string{}}
}

func (p *Progress) show(items []WaitItem) {
	if p.unreachable {
		p.unreachable = false
		p.report("The API server is reachable again.")
	}
	for _, item := range items {
		last, waited := p.waitingFor[item.Name]
		switch {
		case item.Ready && waited:
			delete(p.waitingFor, item.Name)
			p.report(item.Name + " is ready.")
		case item.Reason == view.ReasonNoOperator: // It is said once, for the cluster.
		case !item.Ready && (!waited || last != item.Message):
			p.waitingFor[item.Name] = item.Message
			p.report("Waiting for " + item.Name + ": " + item.Message)
		}
	}
}

func (p *Progress) outage(err error) {
	if !p.unreachable {
		p.unreachable = true
		p.report("Trying again until the timeout: " + err.Error())
	}
}

func (p *Progress) operator(freshness view.Freshness) {
	if freshness.SeemsDown() && !p.operatorDown {
		p.report("The operator may be down: " + freshness.Stale + ".")
	}
	p.operatorDown = freshness.SeemsDown()
}
