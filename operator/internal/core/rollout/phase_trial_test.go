package rollout

import (
	"strings"
	"testing"
	"time"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/store/progress"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestTrials(t *testing.T) {
	retryNow := annotated(v1.RetryAnnotation, "1/now")
	stories{
		"a good change":                  {at(progress.Baseline, checked, withTrial), "tried, 0s Complete =Ready Passed Passed"},
		"wrong answers in the trial":     {at(progress.Baseline, checked, withTrial, answering(wrong, progress.Trial)), "tried, 5s Trial TrialFailed Failed"},
		"silence in the trial":           {at(progress.Baseline, checked, withTrial, answering(silent, progress.Trial)), "tried, 15s Trial TrialFailed Failed"},
		"a trial pod that crashes":       {at(progress.Baseline, withTrial, trialPod(trial.Exited)), "tried, 0s Trial TrialFailed Failed"},
		"one that cannot start":          {at(progress.Baseline, withTrial, trialPod(trial.CannotStart)), "tried, 20s Trial TrialFailed Failed"},
		"one that is never ready":        {at(progress.Baseline, withTrial, trialPod(trial.NotReady)), "tried, 30s Trial TrialFailed Failed"},
		"one that pulls for ever":        {at(progress.Baseline, withTrial, trialPod(trial.Starting)), "tried, 5m0s Trial TrialBlocked"},
		"one that has no node":           {at(progress.Baseline, withTrial, trialPod(trial.NotScheduled)), "tried, 5m0s Trial TrialBlocked"},
		"one that cannot be created":     {at(progress.Baseline, withTrial, trialPod(trial.NotCreated)), "tried, 5m0s Trial TrialBlocked"},
		"one whose init container hangs": {at(progress.Baseline, withTrial, trialPod(trial.Initializing)), "tried, 5m0s Trial TrialFailed Failed"},
		"one that gets its node at the last moment": {
			at(progress.Baseline, withTrial, trialPod(trial.NotScheduled), after(299*time.Second), trialPod(trial.NotReady)), "tried, 30s Trial TrialFailed Failed",
		},
		"retry --now while it has no node": {
			at(progress.Baseline, withTrial, trialPod(trial.NotScheduled), after(time.Minute), retryNow), "tried, 0s Complete =Ready Unverified",
		},
		"retry --now while it is not ready": {
			at(progress.Baseline, withTrial, trialPod(trial.NotReady), after(time.Second), retryNow), "tried, 29s Trial TrialFailed Failed",
		},
		"no node, for a revision that retry --now has started": {
			at(progress.Baseline, withTrial, trialPod(trial.NotScheduled), func(s *scene) {
				s.Head.Requests.Retry = "1/now"
				s.State.Acknowledged.Retry = "1/now"
			}), "tried, 5m0s Trial TrialBlocked",
		},
		"one that is skipped":                      {at(progress.Baseline, withTrial, func(s *scene) { s.Head.Trials[0].Skip = "why" }), "0s Complete =Ready Unverified"},
		"a failed trial over an unproven revision": {at(progress.Baseline, withTrial, trialPod(trial.Exited), func(s *scene) { s.Head.Base = nil }), "tried, 0s Trial RollBack Failed"},
		"a silent trial pod that lacks a label":    {at(progress.Baseline, checked, withTrial, answering(silent, progress.Trial), func(s *scene) { s.Head.Trials[0].Labels["tier"] = "a" }), "tried, 0s Complete =Ready Unverified Passed"},
	}.check(t)
}

func TestOneFailingCheckDoesNotTurnTheTrialOff(t *testing.T) {
	s := at(progress.Baseline, withCheck(), withTrial)
	other := v1.Check{Name: "other", HTTP: &v1.HTTPCheck{Service: "web"}}
	s.Head.EarlierChecks = append(s.Head.EarlierChecks, other)
	failing := s.Head.Checks(&s.Addon.Spec).Probes(s.State)[1].StatusIn(nil)
	failing.Baseline = v1.VerdictFailed
	s.State.Checks = append(s.State.Checks, failing)
	if story := s.story(); !strings.HasPrefix(story, "tried") {
		t.Error(story)
	}
}

func TestATrialWaitsOnlyWhileThereIsSomethingToProtect(t *testing.T) {
	helperIsDown := func(s *scene) {
		helper := object.Named("apps/v1", "Deployment", "ns", "autoscaler")
		s.objects = []ObjectHealth{{ID: helper, UID: "helper", Result: health.Result{Problem: "is not ready", Down: true}}}
	}
	badRevisionRuns := func(s *scene) {
		s.Head.Base = nil
		s.State.Availability = progress.Availability{Reason: v1.ReasonCheckFailing}
	}
	for name, test := range map[string]struct {
		scene *scene
		waits bool
	}{
		"the workload is down":                      {at(progress.Baseline, checked, down), false},
		"another is down, and nothing is checked":   {at(progress.Baseline, helperIsDown), false},
		"another is down, and a check still passes": {at(progress.Baseline, checked, helperIsDown), true},
		"the revision that runs fails its check":    {at(progress.Baseline, checked, badRevisionRuns), false},
	} {
		s := test.scene
		withTrial(s)
		trialPod(trial.NotScheduled)(s)
		after(3 * time.Second)(s)
		if waits := s.State.Phase == progress.Trial; waits != test.waits {
			t.Errorf("%s: the revision is in phase %s", name, s.State.Phase)
		}
	}
}
