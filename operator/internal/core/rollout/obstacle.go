package rollout

import (
	"fmt"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// Obstacle is what keeps a step from being done: an error, something to wait for, or both. The zero value says that nothing does.
type Obstacle struct {
	Problem *problem.Problem
	Wait    Wait
}

// None reports whether the step is done.
func (o Obstacle) None() bool { return o == Obstacle{} }

func (o Obstacle) problem() *problem.Problem { return o.Problem }

// String says what is in the way, for people.
func (o Obstacle) String() string {
	if o.Problem != nil {
		return o.Problem.Message
	}
	return o.Wait.String()
}

// WaitReason is the kind of thing that is waited for.
type WaitReason int

// The reasons to wait. String has the meaning of each.
const (
	_ WaitReason = iota
	ForRender
	ForDependencies
	ForAddon
	ForAdopters
	ForResume
	ForHook
	ForRetry
	ForStatus
	ForKind
	ForApply
	ForRead
	ForHealth
	ForDeletion
	ForCheck
	ForTrial
	ForCanary
	ForTurn
	ForSoak
	ForOpening
	ForSuspended
	ForOtherChanges
)

// Wait is something that ends by itself, as a rule.
type Wait struct {
	Reason WaitReason
	// Object is what is waited for, if that is an object. A revision times out only while it waits for one.
	Object object.ID
	// Detail and Cause are for people, and no decision reads them.
	Detail, Cause string
	Progress      health.Progress
	// Paused is set while someone holds the object's rollout up on purpose. That time does not count towards the timeout.
	Paused bool
}

func (w Wait) String() string {
	if w.Cause != "" {
		return w.what() + ": " + problem.Legible(w.Cause)
	}
	return w.what()
}

func (w Wait) what() string {
	switch w.Reason {
	case ForDependencies:
		return "waiting for the Addons in spec.dependsOn"
	case ForAddon:
		return "waiting for Addon " + w.Detail
	case ForAdopters:
		if w.Detail != "" {
			return fmt.Sprintf("waiting for Addon %s to render its chart, in case it adopts what this one would delete", w.Detail)
		}
		return "waiting to prune, in case another Addon adopts what this one has dropped"
	case ForOtherChanges:
		return "waiting for any other change to the Addon or its sources"
	case ForResume:
		return "waiting for the addon to be resumed"
	case ForOpening:
		return w.Detail
	case ForSuspended:
		return fmt.Sprintf("waiting for %s to be resumed", w.Object)
	case ForHook:
		return fmt.Sprintf("waiting for %s hook %s", w.Detail, w.Object)
	case ForRetry:
		return "a hook, a trial or a canary has failed"
	case ForTurn:
		return "waiting for its turn: a critical upgrade of Addon " + w.Detail + " is under way"
	case ForCheck, ForCanary:
		return "waiting for " + w.Detail
	case ForTrial:
		return "waiting for the trial of " + w.Detail
	case ForSoak:
		return "soaking for " + w.Detail
	case ForStatus:
		return "saving its progress in the status"
	case ForKind:
		return fmt.Sprintf("waiting for the server to serve %s %s", w.Object.APIVersion, w.Object.Kind)
	case ForApply:
		return fmt.Sprintf("waiting to apply %s", w.Object)
	case ForRead:
		return "waiting to read " + w.Detail
	case ForHealth:
		return fmt.Sprintf("%s %s", w.Object, w.Detail)
	case ForDeletion:
		return fmt.Sprintf("waiting for %s to go%s", w.Object, w.Detail)
	}
	return "fetching and rendering the chart"
}
