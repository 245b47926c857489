package sandbox

import (
	"context"
	"errors"
	"sync"
	"time"

	"ballast.sh/ballast/addons/internal/archive"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/render"
)

// giveUp ends a render that uses no CPU and never finishes, such as one whose lookup hangs.
const giveUp = 5 * time.Minute

// Task is one render.
type Task struct {
	Archive archive.Archive
	Request render.Request
	// Lookup may be nil, and then finds nothing.
	Lookup func(ctx context.Context, apiVersion, kind, namespace, name string) ([]byte, error)
}

// Options tune a Pool.
type Options struct {
	Budget Budget
	// Slow is how long a render may keep the others waiting.
	Slow time.Duration
	// Idle is how long a child is kept without work.
	Idle time.Duration
}

// Pool runs renders one at a time in one warm child. A slow render keeps its child but gives up its turn,
// so the next one starts another.
type Pool struct {
	options Options
	turn    chan struct{}
	closed  context.Context
	close   context.CancelFunc

	mu      sync.Mutex
	warm    *process
	expiry  *time.Timer
	running sync.WaitGroup
}

// NewPool starts no child until there is work.
func NewPool(options Options) *Pool {
	p := &Pool{options: options, turn: make(chan struct{}, 1)}
	p.closed, p.close = context.WithCancel(context.Background())
	return p
}

// Render runs the task in a child.
func (p *Pool) Render(ctx context.Context, task Task) (render.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, giveUp)
	defer cancel()
	defer context.AfterFunc(p.closed, cancel)()
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return render.Result{}, interrupted(ctx)
	}
	yield := sync.OnceFunc(func() { <-p.turn })
	defer yield()
	defer time.AfterFunc(p.options.Slow, yield).Stop()
	return p.run(ctx, task)
}

func (p *Pool) run(ctx context.Context, task Task) (render.Result, error) {
	child, wasWarm, err := p.take()
	if err != nil {
		return render.Result{}, fault.Temporary(fault.RenderFailed, "starting the render process: %w", err)
	}
	defer p.running.Done()
	result, err := child.run(ctx, task, p.options.Budget)
	if !errors.Is(err, errLost) {
		p.keep(child)
		return result, err
	}
	child.stop()
	if ctx.Err() != nil {
		return render.Result{}, interrupted(ctx)
	}
	death := child.autopsy(p.options.Budget)
	if death.Temporary && wasWarm {
		return p.run(ctx, task) // it may have been killed while it was idle
	}
	return render.Result{}, death
}

func interrupted(ctx context.Context) error {
	return fault.Temporary(fault.RenderFailed, "the render was interrupted: %w", ctx.Err())
}

func (p *Pool) take() (child *process, wasWarm bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.closed.Err(); err != nil {
		return nil, false, err
	}
	if child, wasWarm = p.warm, p.warm != nil; wasWarm {
		p.warm = nil
		p.expiry.Stop()
	} else if child, err = start(); err != nil {
		return nil, false, err
	}
	p.running.Add(1)
	return child, wasWarm, nil
}

func (p *Pool) keep(child *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.warm != nil {
		child.stop()
		return
	}
	p.warm, p.expiry = child, time.AfterFunc(p.options.Idle, p.retire)
}

func (p *Pool) retire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.warm != nil {
		p.expiry.Stop()
		p.warm.stop()
		p.warm = nil
	}
}

// Close interrupts the renders under way, and returns once every child has ended.
func (p *Pool) Close() {
	p.mu.Lock()
	p.close()
	p.mu.Unlock()
	p.running.Wait()
	p.retire()
}
