package rollout

import (
	"strings"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/store/progress"
)

func suspended(s *scene) { s.Addon.Spec.Suspend = true }

func failedItsTrial(s *scene) {
	s.State.Failure = &v1.Failure{Reason: "TrialFailed", Message: "the trial failed, so nothing live was changed: no"}
	s.State.Checks = []v1.CheckStatus{{Name: web.String(), Target: v1.TargetTrial, Verdict: v1.VerdictFailed}}
	withTrial(s)
}

func TestAvailableFollowsThePodsAndTheChecks(t *testing.T) {
	neverServed := func(s *scene) { s.State.Availability = progress.Availability{} }
	unread := func(s *scene) { s.objects = []ObjectHealth{{ID: web, Unknown: true}} }
	failing := answering(wrong, everywhere...)
	for name, test := range map[string]struct {
		scene *scene
		want  string
	}{
		"some pods lost":                {at(progress.Complete, unready), v1.ReasonServing},
		"all pods lost":                 {at(progress.Complete, down), v1.ReasonNoReadyPods},
		"and not readable since":        {at(progress.Complete, down, after(time.Second), unread), v1.ReasonNoReadyPods},
		"and back":                      {at(progress.Complete, down, after(time.Second), healthy), v1.ReasonServing},
		"lost while suspended":          {at(progress.Waiting, suspended, down), v1.ReasonNoReadyPods},
		"lost under a bad spec":         {at(progress.Complete, sourceMissing, down), v1.ReasonNoReadyPods},
		"lost after a failed trial":     {at(progress.Trial, failedItsTrial, down), v1.ReasonNoReadyPods},
		"lost during a hook":            {at(progress.PreHooks, withHooks("pre-upgrade"), hookRuns, down), v1.ReasonNoReadyPods},
		"a first install that starts":   {at(progress.Waiting, firstInstall, neverServed, down), ""},
		"a DaemonSet with no status":    {at(progress.Waiting, firstInstall, neverServed, webIs(health.Result{Problem: "is not ready"})), ""},
		"one that fails its check":      {at(progress.Waiting, checked, firstInstall, neverServed, failing), ""},
		"a failing check":               {at(progress.Complete, repeated, failing), v1.ReasonCheckFailing},
		"an optional one":               {at(progress.Complete, optional, failing), v1.ReasonServing},
		"one while suspended":           {at(progress.Complete, repeated, after(time.Second), suspended, failing), v1.ReasonCheckFailing},
		"one while suspended in a soak": {at(progress.Waiting, repeated, withSoak, after(time.Second), suspended, failing), v1.ReasonCheckFailing},
		"one after a failed trial":      {at(progress.Trial, repeated, failedItsTrial, answering(wrong, progress.Complete)), v1.ReasonCheckFailing},
		"which then passes":             {at(progress.Trial, repeated, failedItsTrial, failing, after(time.Minute), answering(check.Right, everywhere...)), v1.ReasonServing},
		"a failed trial and no more":    {at(progress.Trial, repeated, failedItsTrial, answering(wrong, progress.Trial)), v1.ReasonServing},
	} {
		after(2 * time.Minute)(test.scene)
		if got := test.scene.State.Availability.Reason; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAChangeAfterAFailureSaysWhatDefersIt(t *testing.T) {
	frozen := annotated(v1.FreezeAnnotation, "true")
	timedOut := func(s *scene) { s.State.Failure = &v1.Failure{Reason: "TimedOut", Message: "no"} }
	for want, s := range map[ReadinessKind]*scene{
		Deferred:  at(progress.Trial, failedItsTrial, frozen, newSpec),
		Unhealthy: at(progress.Trial, failedItsTrial, frozen, newSpec, down),
		Stalled:   at(progress.Waiting, timedOut, holdOnFailure, unready, frozen, newSpec),
	} {
		s.reconcile()
		if got := Decide(s.Facts).Readiness; got.Kind != want || !strings.Contains(got.String(), "the addon is frozen") {
			t.Errorf("want %s and a word of the freeze, got %s: %s", want, got.Kind, got)
		}
	}
}
