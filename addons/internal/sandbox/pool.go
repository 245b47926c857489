package sandbox

import (
	"context"
	"errors"
	"time"

	"ballast.sh/ballast/addons/internal/archive"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/render"
	"ballast.sh/ballast/addons/internal/unread"
)

// The pools belong to the whole process, so that its children together never have more memory than these budgets.
var (
	// Main renders, and parses what may be large.
	Main = NewPool(10*time.Second,
		Budget{CPU: limit.QuickTime, Memory: limit.QuickMemory, Lookups: limit.QuickTime},
		Budget{CPU: limit.RenderTime, Memory: limit.Memory, Lookups: limit.LookupTime})
	// Metadata parses an unusual Chart.yaml. A reconcile waits for that, so it must not queue behind renders.
	Metadata = NewPool(time.Second, Budget{CPU: limit.QuickTime, Memory: limit.MetadataMemory})
)

// Task is one render.
type Task struct {
	Archive archive.Archive
	Request render.Request
	// Lookup may be nil, and then finds nothing.
	Lookup func(ctx context.Context, apiVersion, kind, namespace, name string) ([]byte, error)
}

// Pool has a lane for each of its budgets. A job starts in the first, and starts again in the next if it overspends.
// So a small job waits for a large one only until that has used up the first budget.
type Pool struct{ lanes []*lane }

// NewPool starts no child until there is work, and ends one that has been idle for that long.
func NewPool(idle time.Duration, budgets ...Budget) *Pool {
	p := &Pool{}
	for _, budget := range budgets {
		p.lanes = append(p.lanes, &lane{budget: budget, idle: idle, turn: make(chan struct{}, 1)})
	}
	return p
}

// Widen lets the first lane run several jobs at once, each with the whole budget. It also starts a child ahead of its job.
func (p *Pool) Widen(width int) {
	first := p.lanes[0]
	first.mu.Lock()
	first.turn = make(chan struct{}, width)
	first.mu.Unlock()
	child, _, err := first.take()
	if err == nil { // Otherwise the first job reports it.
		first.keep(child)
	}
}

// Render runs the task in a child.
func (p *Pool) Render(ctx context.Context, task Task) (render.Result, error) {
	reply, err := p.run(ctx, work{
		what: "the render", reason: fault.RenderFailed, task: task, input: task.Archive.Data,
		job: job{Digest: task.Archive.Digest, Manifests: task.Archive.Manifests, Request: task.Request},
	})
	if err != nil {
		return render.Result{}, err
	}
	return *reply.Result, nil
}

// UnusedValues finds, in a child, the task's values that change nothing.
func (p *Pool) UnusedValues(ctx context.Context, task Task) ([]unread.Value, error) {
	reply, err := p.run(ctx, work{
		what: "the search for unused values", reason: fault.RenderFailed, input: task.Archive.Data,
		job: job{Digest: task.Archive.Digest, Request: task.Request, Unused: true},
	})
	return reply.Unused, err
}

func (p *Pool) run(ctx context.Context, w work) (reply toParent, err error) {
	for _, lane := range p.lanes {
		var overspent bool
		reply, overspent, err = lane.run(ctx, w)
		if !overspent {
			break
		}
	}
	if f := reply.Failure; f != nil {
		return reply, &fault.Error{Reason: f.Reason, Temporary: f.Temporary, Err: errors.New(f.Message)}
	}
	return reply, err
}

// EndIdle ends the children that have no work.
func (p *Pool) EndIdle() {
	for _, lane := range p.lanes {
		lane.retire()
	}
}
