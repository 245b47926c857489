package rollout

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"
)

// rollbackToken matches TOKEN/REVISION. A token that ends in @GENERATION says which spec its sender saw.
var rollbackToken = regexp.MustCompile(`(?:^|(?:@(\d{1,18}))?/)(\d{1,18})$`)

// RollbackRequest returns the value of the annotation that asks for an Addon, as it is now, to be rolled back.
func RollbackRequest(token string, addon *v1.Addon, to int64) string {
	return fmt.Sprintf("%s@%d/%d", token, addon.Generation, to)
}

// Unacknowledged returns the Addon's requests that are not among those acknowledged.
func Unacknowledged(addon *v1.Addon, acknowledged v1.Requests) (asked v1.Requests) {
	if token := addon.Annotations[v1.RetryAnnotation]; token != acknowledged.Retry {
		asked.Retry = token
	}
	if token := addon.Annotations[v1.RollbackAnnotation]; token != acknowledged.Rollback {
		asked.Rollback = token
	}
	return asked
}

// acceptRetry calls for a new revision if the last one failed, or a fresh render is asked for. Any retry ends every backoff.
func acceptRetry(f Facts) Step {
	token := Unacknowledged(f.Addon, f.State.Acknowledged).Retry
	if token == "" {
		return Step{}
	}
	accepted := progress.RetryAccepted{Token: token, Retry: f.State.Pending.Retry}
	switch {
	case f.Lost != nil, strings.HasSuffix(token, names.RenderSuffix):
		accepted.Retry = v1.RetryRender
	case accepted.Retry != "", f.Head == nil:
	case f.Head.Restores != nil, f.State.Failure != nil:
		accepted.Retry = v1.RetryStored
	}
	message := "Trying again."
	if strings.HasSuffix(strings.TrimSuffix(token, names.RenderSuffix), names.NowSuffix) {
		accepted.Override = f.Addon.Generation
		message = "Trying now, in spite of any window or freeze."
	}
	retried := newEntry(store.Retried, accepted, "%s", message).because("Someone asked for a retry.")
	return emit(retried.by(author.OfRequest(f.Addon, v1.RetryAnnotation)))
}

// rollBackOnRequest acts on the rollback annotation. A request that cannot or need not be met is dropped, and history says why.
func rollBackOnRequest(f Facts) Step {
	token := Unacknowledged(f.Addon, f.State.Acknowledged).Rollback
	if token == "" {
		return Step{}
	}
	drop := func(format string, args ...any) Step {
		dropped := newEntry(store.Stalled, progress.RollbackDropped{Token: token}, "Did not roll back as asked.")
		return emit(dropped.because(problem.Legible(fmt.Sprintf(format, args...))).by(author.OfRequest(f.Addon, v1.RollbackAnnotation)))
	}
	match := rollbackToken.FindStringSubmatch(token)
	if match == nil {
		return drop("%s must be TOKEN/REVISION, not %q", v1.RollbackAnnotation, token)
	}
	generation, _ := strconv.ParseInt(match[1], 10, 64) // Without one it is 0.
	to, _ := strconv.ParseInt(match[2], 10, 64)
	switch {
	case f.Head == nil:
		return drop("there is no revision to roll back from")
	case generation != 0 && generation < f.Addon.Generation && specChanged(f):
		return drop("a newer spec came after the request")
	case f.Head.Restores != nil && *f.Head.Restores == to && f.State.Failure == nil:
		return drop("the addon is rolled back to revision %d already", to)
	}
	step := run(f, RollBack{To: to, Requested: true, Lenient: f.Timers.next.unanswered()})
	if f.Timers.next.stalls(step.Obstacle.Problem) {
		return drop("%s", step.Obstacle.Problem)
	}
	return step
}

// openCheckRequest returns the token of a request to run the checks that is to be answered now. A rollout that is under way runs them anyway.
func openCheckRequest(f Facts) (token string) {
	token = f.Addon.Annotations[v1.CheckAnnotation]
	failedLate := f.State.Failure != nil && !f.State.Phase.Before(progress.Checking)
	atRest := f.State.Phase == progress.Complete || failedLate
	if !atRest || token == f.State.Acknowledged.Check {
		return ""
	}
	return token
}

// answerCheckRequest asks every probe afresh, and acknowledges the request once each has its verdict.
// The old verdicts stand meanwhile, so that asking does not make the addon unready.
func answerCheckRequest(f Facts) Step {
	token := openCheckRequest(f)
	if token == "" {
		return Step{}
	}
	step := forEach(probes(f), func(p check.Probe) Step {
		return judgeAfterRollout(f, Ask{Probe: p, IfNot: askAgain, Round: Round{Request: token}})
	})
	if !step.Done() {
		return step.aside()
	}
	answered := newEntry(store.Progressed, progress.ChecksAnswered{Token: token}, "Ran the checks.").because("Someone asked for it.")
	return emit(answered.by(author.OfRequest(f.Addon, v1.CheckAnnotation)))
}
