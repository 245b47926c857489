package waves

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
	"ballast.sh/ballast/operator/ctl/internal/release"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
)

// markFormat is the value of the annotation that lets a later run undo what an earlier one has changed. It does not say which files
// those were, since the files often change before a rollout has passed.
const markFormat = "generation=%d revision=%d"

// furthestBack keeps a mark's revision among the ten that the operator stores, with room for one more upgrade and its rollbacks.
const furthestBack = 6

// mark has the generation that a rollout gives an Addon, and the revision that was healthy before.
type mark struct{ generation, revision int64 }

// markOn returns the mark of a rollout that has not passed, unless someone has changed the spec since.
func markOn(addon *v1.Addon) (m mark, found bool) {
	if addon == nil {
		return m, false
	}
	text := addon.Annotations[names.RolloutAnnotation]
	start := max(0, strings.Index(text, "generation=")) // An earlier release has put an ID first.
	_, err := fmt.Sscanf(text[start:], markFormat, &m.generation, &m.revision)
	return m, err == nil && addon.Generation <= m.generation
}

func (m mark) isUndoneIn(addon *v1.Addon) bool {
	return addon.Status.RolledBackTo != nil && *addon.Status.RolledBackTo == m.revision
}

// keepsChange reports whether an addon has a revision that no rollout has passed or undone.
func keepsChange(addon *v1.Addon) bool {
	m, marked := markOn(addon)
	return marked && addon.Status.Revision > m.revision && !m.isUndoneIn(addon)
}

// nextMark returns the mark for an addon that is about to be written, if it needs one. A change on top of one that has not passed keeps
// the first one's revision, so that an undo leaves all waves alike.
func nextMark(s files.Comparison, startsRevision bool) (m mark, needed bool) {
	if s.Live == nil || s.Live.Status.HealthyRevision == nil {
		return m, false
	}
	earlier, _ := markOn(s.Live)
	m = mark{generation: s.Live.Generation, revision: *s.Live.Status.HealthyRevision}
	if s.SpecDiffers {
		m.generation++
	}
	if keepsChange(s.Live) && s.Live.Status.Revision-earlier.revision <= furthestBack {
		m.revision = earlier.revision
		return m, true
	}
	return m, startsRevision
}

// mark notes on each Addon that is about to change where an undo is to take it.
func (r *Rollout) mark(ctx context.Context, c *target, comparisons []files.Comparison) error {
	for _, s := range comparisons {
		if s.Differences == "" && !r.retries(s) {
			continue
		}
		reviewed := slices.ContainsFunc(c.Diffs, func(d diff.Item) bool { return d.Name == s.Name && d.Revision > 0 })
		if m, needed := nextMark(s, reviewed || r.NoReview || r.retries(s)); needed {
			if err := c.setMark(ctx, s.Name, new(fmt.Sprintf(markFormat, m.generation, m.revision))); err != nil {
				return err
			}
		}
	}
	return nil
}

// setMark removes the annotation if the value is nil.
func (c *target) setMark(ctx context.Context, name string, value *string) error {
	patch := field.JSON(field.Tree{"metadata": field.Tree{"annotations": field.Tree{names.RolloutAnnotation: value}}})
	if _, err := c.api.Addons.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: files.FieldManager}); err != nil {
		return fmt.Errorf("writing %s on Addon %s: %w", names.RolloutAnnotation, name, err)
	}
	return nil
}

// reached returns the mark of an addon that a rollout has changed. The mark is written first, so alone it does not prove a change.
func reached(s files.Comparison) (mark, bool) {
	m, marked := markOn(s.Live)
	if !marked {
		return m, false
	}
	deferred := s.Live.Status.Deferred != nil && s.Live.Generation == m.generation
	return m, s.Differences == "" || deferred || s.Live.Status.Revision > m.revision
}

// unmark makes a rollout that has passed final, so that a later run cannot undo it.
func (r *Rollout) unmark(ctx context.Context, c *target) {
	err := r.visit(ctx, c, func(ctx context.Context) error {
		comparisons, err := c.files.Compare(ctx, c.api)
		for _, s := range comparisons {
			if _, marked := markOn(s.Live); marked {
				err = errors.Join(err, c.setMark(ctx, s.Name, nil))
			}
		}
		return err
	})
	if err != nil {
		r.Progress.say(c.Context, fmt.Sprintf("Cannot remove the annotation %s, so a later --undo could still roll this back: %v",
			names.RolloutAnnotation, err))
	}
}

// changeHasFailed reports whether the run has stopped for something that speaks against what the clusters have. A mistake in the files
// that the review has found does not.
func (r *Rollout) changeHasFailed() bool {
	return slices.ContainsFunc(r.where((*target).failed), func(c *target) bool {
		if r.mayHaveWritten() {
			return !c.held
		}
		return c.failedEarlier
	})
}

// undo also tries a cluster that was skipped, which may be back.
func (r *Rollout) undo(ctx context.Context, c *target, reason string) {
	if c.api == nil {
		return
	}
	err := r.visit(ctx, c, func(ctx context.Context) error { return r.rollBack(ctx, c, reason) })
	c.silent = errors.Is(err, errUnreachable)
	changed := c.started || c.changedEarlier
	if err != nil && changed {
		c.Undone = false
		c.UndoFailure = err.Error()
		r.Progress.say(c.Context, "Cannot roll back: "+c.UndoFailure)
	}
}

// shortestUndo keeps a short --timeout from having a rollback reported as failed.
const shortestUndo = 30 * time.Second

// rollBack rolls back each of the files' addons that a rollout has reached. That also holds back a change that has yet to start.
func (r *Rollout) rollBack(ctx context.Context, c *target, reason string) error {
	comparisons, err := c.files.Compare(ctx, c.api)
	for _, s := range comparisons {
		m, changed := reached(s)
		if !changed {
			continue
		}
		c.changedEarlier = true
		back, failure := release.RollbackTo(s.Live, m.revision)
		back.Reason = reason
		if failure == nil {
			c.started = c.started || !back.Unneeded()
			_, failure = back.Send(ctx, c.api, s.Live, max(r.Limit, shortestUndo), output.New(io.Discard))
		}
		if failure == nil {
			c.Undone = true
			r.Progress.say(c.Context, fmt.Sprintf("Rolled %s back to revision %d.", s.Name, m.revision))
		}
		err = errors.Join(err, failure)
	}
	return err
}
