package hook

import (
	"context"
	"fmt"

	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// Test runs a chart's test hooks in turn, as helm test does, and answers once one has failed or all have succeeded.
func (r Run) Test(ctx context.Context) (check.Answer, *problem.Problem) {
	hooks, answer := r.Revision.HooksFor(r.Event), check.Answer{Outcome: check.Right}
	if len(hooks) == 0 {
		return check.Answer{Outcome: check.CannotAsk, Detail: "the revision has no test hooks"}, nil
	}
	for i, hook := range hooks {
		o := r.Await(ctx, i, false)
		if o.Problem != nil && o.Problem.Reason == problem.HookFailed {
			answer = check.Answer{Outcome: check.Wrong, Detail: fmt.Sprintf("the test %s failed", hook)}
			break
		}
		if !o.None() {
			return check.Answer{Running: o.Problem == nil}, o.Problem
		}
	}
	_ = r.Clean(ctx) // What is left is deleted before its next run.
	return answer, nil
}
