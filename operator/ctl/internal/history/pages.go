package history

import (
	"context"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/store"
)

const reconnectDelay = time.Second

// Pages reads answers page by page, and warns of what could make them incomplete.
type Pages struct {
	Source   *Source
	Warnings *output.Printer

	problem string
}

// Each shows every page of an answer, and returns where it ended.
func (p *Pages) Each(ctx context.Context, query store.Query, show func(store.Page) error) (store.Cursor, error) {
	for {
		page, err := p.Source.Query(ctx, query)
		if err != nil {
			return query.After, err
		}
		p.warn(page.Problem)
		if err := show(page); err != nil || !page.More {
			return page.Next, err
		}
		query.After = page.Next
	}
}

// Follow shows each event after query.After as it comes, until ctx ends. When the operator
// restarts or another one takes the lead, it finds it again and goes on from the same place.
func (p *Pages) Follow(ctx context.Context, flags *Flags, conn *cluster.Conn, query store.Query, show func(store.Page) error) error {
	query.Wait = true
	for lost := false; ctx.Err() == nil; {
		page, err := p.Source.Query(ctx, query)
		if err != nil {
			if !lost && ctx.Err() == nil {
				p.Warnings.Warnf("lost the connection to the operator; reconnecting")
			}
			lost = true
			p.reconnect(ctx, flags, conn)
			continue
		}
		lost = false
		query.After = page.Next
		p.warn(page.Problem)
		if err := show(page); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pages) reconnect(ctx context.Context, flags *Flags, conn *cluster.Conn) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(reconnectDelay):
	}
	open := flags.OpenOperator
	if _, copied := p.Source.reader.(*liveCopy); copied {
		open = flags.Open
	}
	if source, err := open(ctx, conn); err == nil {
		p.Source.Close()
		p.Source = source
	}
}

func (p *Pages) warn(problem string) {
	if problem != "" && problem != p.problem {
		p.Warnings.Paragraph(0, output.Yellow, "Warning: the log is degraded, so this history may be incomplete. "+problem)
	}
	p.problem = problem
}
