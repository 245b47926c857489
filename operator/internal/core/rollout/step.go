package rollout

import (
	"cmp"
	"time"

	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// Step is the answer to one question about an addon: something to do, or else what is in the way. The zero value says that the matter
// is settled. A function that gets a step which acts returns it at once, since all that follows may depend on what comes of it.
type Step struct {
	Events  []store.Event
	Command Command

	Obstacle Obstacle
	// Wake is when time alone will change the answer.
	Wake time.Time
}

// Acts reports whether there are events to log, or a command to carry out.
func (s Step) Acts() bool { return len(s.Events) > 0 || s.Command != nil }

// Done reports whether there is nothing to do, and nothing in the way.
func (s Step) Done() bool { return !s.Acts() && s.Obstacle.None() }

// and joins two steps. It keeps the first that acts, and otherwise the first obstacle and the earlier wake time.
func (s Step) and(other Step) Step {
	switch {
	case s.Acts():
		return s
	case other.Acts():
		return other
	}
	return Step{Obstacle: cmp.Or(s.Obstacle, other.Obstacle), Wake: Earliest(s.Wake, other.Wake)}
}

// aside drops the obstacle of a step that must hold nothing else up.
func (s Step) aside() Step {
	s.Obstacle = Obstacle{}
	return s
}

func emit(e entry) Step { return Step{Events: []store.Event{store.Event(e)}} }

func do(c Command) Step { return Step{Command: c} }

func blockedBy(p *problem.Problem) Step { return Step{Obstacle: Obstacle{Problem: p}} }

func waiting(w Wait) Step { return Step{Obstacle: Obstacle{Wait: w}} }

func waitFor(reason WaitReason) Step { return waiting(Wait{Reason: reason}) }

func waitUntil(at time.Time, w Wait) Step { return Step{Obstacle: Obstacle{Wait: w}, Wake: at} }

func wakeAt(at time.Time) Step { return Step{Wake: at} }

// run asks for a command that only succeeds, waits or fails. Once that has been carried out, it says which.
func run(f Facts, c CommandWith[Obstacle]) Step {
	obstacle, done := ResultOf(f.Results, c)
	if !done {
		return do(c)
	}
	return Step{Obstacle: obstacle}
}

// inOrder asks one question after another, until one is not settled.
func inOrder(f Facts, questions ...func(Facts) Step) (step Step) {
	for _, question := range questions {
		step = step.and(question(f))
		if !step.Done() {
			break
		}
	}
	return step
}

// each asks questions that do not wait for each other, until one acts.
func each(f Facts, questions ...func(Facts) Step) Step {
	return forEach(questions, func(question func(Facts) Step) Step { return question(f) })
}

// forEach asks the same question about several things that do not wait for each other, until one acts.
func forEach[T any](items []T, question func(T) Step) (step Step) {
	for _, item := range items {
		step = step.and(question(item))
		if step.Acts() {
			break
		}
	}
	return step
}

// Earliest returns the earlier of two wake times, where zero means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() {
		return b
	}
	if b.IsZero() || a.Before(b) {
		return a
	}
	return b
}
