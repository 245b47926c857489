package waves

import (
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview/diff"
	"ballast.sh/ballast/operator/ctl/internal/release"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
)

// markFormat is the value of the annotation that lets a later run undo what an earlier one has changed.
const markFormat = "%s generation=%d revision=%d"

// mark has the generation that a rollout gives an Addon, and the revision that was healthy before.
type mark struct{ generation, revision int64 }

// digest identifies a rollout by its files. They may hold a password, and the result is on the Addon for all to read,
// so it is short and slow to compute.
func digest(inputs *files.Set) string {
	const rounds, length = 100_000, 4
	// Key fails only for invalid parameters, and these are constants.
	id, _ := pbkdf2.Key(sha256.New, string(inputs.Content()), []byte(names.RolloutAnnotation), rounds, length)
	return fmt.Sprintf("%x", id)
}

// markOn returns this rollout's mark, unless someone has changed the spec since.
func (c *target) markOn(addon *v1.Addon) (m mark, found bool) {
	if addon == nil {
		return m, false
	}
	var id string
	_, err := fmt.Sscanf(addon.Annotations[names.RolloutAnnotation], markFormat, &id, &m.generation, &m.revision)
	return m, err == nil && id == c.id && addon.Generation <= m.generation
}

// annotationsFor says what to note on an Addon before it is changed.
func (r *Rollout) annotationsFor(c *target) func(files.Comparison) map[string]string {
	return func(s files.Comparison) map[string]string {
		notes := map[string]string{}
		if r.Reason != "" {
			notes[author.CauseAnnotation] = r.Reason
		}
		starts := r.NoReview || slices.ContainsFunc(c.Diffs, func(d diff.Item) bool { return d.Name == s.Name && d.Revision > 0 })
		if _, marked := c.markOn(s.Live); starts && !marked && s.Live != nil && s.Live.Status.HealthyRevision != nil {
			generation := s.Live.Generation
			if s.SpecDiffers {
				generation++
			}
			notes[names.RolloutAnnotation] = fmt.Sprintf(markFormat, c.id, generation, *s.Live.Status.HealthyRevision)
		}
		return notes
	}
}

// reached returns the mark of an addon that this rollout has changed. The mark is written first, so alone it does not prove a change.
func (c *target) reached(s files.Comparison) (mark, bool) {
	m, marked := c.markOn(s.Live)
	return m, marked && (s.Differences == "" || s.Live.Status.Revision > m.revision)
}

// unmark makes a rollout that has passed final, so that running it again cannot undo it.
func (r *Rollout) unmark(ctx context.Context, c *target) {
	comparisons, err := c.files.Compare(ctx, c.api)
	for _, s := range comparisons {
		if _, marked := c.markOn(s.Live); marked {
			patch := field.JSON(field.Tree{"metadata": field.Tree{"annotations": field.Tree{names.RolloutAnnotation: nil}}})
			_, failure := c.api.Addons.Patch(ctx, s.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: files.FieldManager})
			err = errors.Join(err, failure)
		}
	}
	if err != nil {
		r.Progress.say(c.Context, fmt.Sprintf("Cannot remove the annotation %s, so a later --undo could still roll this back: %v",
			names.RolloutAnnotation, err))
	}
}

// undo rolls back each addon that this rollout has reached. That also holds back a change that has yet to start.
func (r *Rollout) undo(ctx context.Context, c *target) {
	if c.api == nil {
		return
	}
	comparisons, err := c.files.Compare(ctx, c.api)
	undone := false
	for _, s := range comparisons {
		addon := s.Live
		m, reached := c.reached(s)
		if !reached {
			continue
		}
		back, failure := release.RollbackTo(addon, m.revision)
		if back.Reason = "The rollout failed in " + r.failedIn + "."; failure == nil {
			_, failure = back.Send(ctx, c.api, addon, r.Limit, output.New(io.Discard))
		}
		if err, undone = errors.Join(err, failure), true; failure == nil {
			r.Progress.say(c.Context, fmt.Sprintf("Rolled %s back to revision %d.", addon.Name, m.revision))
		}
	}
	switch {
	case err != nil && (undone || c.State != output.NotStarted):
		c.UndoFailure = err.Error()
		r.Progress.say(c.Context, "Cannot roll back: "+c.UndoFailure)
	case undone:
		c.Undone = true
	}
}
