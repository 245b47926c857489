package rollout

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/store/progress"
)

// inTurn has the checks answered by a pattern in one phase, over and over: x for a wrong answer, and a dot for a right one.
func inTurn(phase progress.Phase, pattern string) func(*scene) {
	return func(s *scene) {
		var asked int
		s.draw = func(now progress.Phase, outcome check.Outcome) check.Outcome {
			if now != phase {
				return outcome
			}
			asked++
			if pattern[(asked-1)%len(pattern)] == 'x' {
				return wrong
			}
			return check.Right
		}
	}
}

func TestStrayAnswersPassAndFrequentOnesFail(t *testing.T) {
	once := "x" + strings.Repeat(".", 999)
	stories{
		"one before a bad revision": {at(progress.Baseline, checked, withTrial, inTurn(progress.Baseline, once), answering(wrong, progress.Trial)), "tried, 10s Trial TrialFailed Failed"},
		"one after a good revision": {at(progress.Baseline, checked, inTurn(progress.Checking, once)), "5s Complete =Ready Passed"},
		"three in four in a trial":  {at(progress.Baseline, checked, withTrial, inTurn(progress.Trial, "xxx.")), "tried, 5s Trial TrialFailed Failed"},
		"three in four in a soak":   {at(progress.Baseline, checked, withSoak, inTurn(progress.Soaking, ".xxx")), "6s Soaking RollBack Failed"},
		"one in six in a soak":      {at(progress.Baseline, checked, withSoak, inTurn(progress.Soaking, "x.....")), "24s Soaking RollBack Failed"},
		"one in twelve, later":      {at(progress.Complete, repeated, inTurn(progress.Complete, "...........x"), after(time.Hour/6)), "0s Complete =Ready Passed"},
		"four in five, later":       {at(progress.Complete, repeated, inTurn(progress.Complete, ".xxxx"), after(time.Minute)), "0s Complete CheckFailed Failed"},
		"and across a restart":      {at(progress.Complete, repeated, inTurn(progress.Complete, ".xxxx"), after(time.Minute), restarted), "0s Complete CheckFailed Failed"},
	}.check(t)
}

func TestGoodUpgradesSurviveLostAnswers(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := at(progress.Baseline, checked, withTrial, withSoak, leftover, func(s *scene) { s.Addon.Spec.Soak.Duration = 2 * time.Minute })
		s.draw = func(_ progress.Phase, outcome check.Outcome) check.Outcome {
			if random.IntN(100) == 0 {
				return []check.Outcome{silent, wrong}[seed%2]
			}
			return outcome
		}
		s.State.Answered = []string{"page/Pods"}
		if story := s.story(); !strings.HasPrefix(story, "tried") || !strings.HasSuffix(story, "=Ready Passed Passed") || !s.State.IsHealthy() {
			t.Errorf("seed %d: %s", seed, story)
		}
	}
}

func TestAServiceWithNoPodFailsUnlessItIsMeantToHaveNone(t *testing.T) {
	idle := func(s *scene) { s.objects = []ObjectHealth{{ID: web, ScaledToZero: true}} }
	empty := answering(check.NoPods, everywhere...)
	stories{
		"it has lost them":      {at(progress.Complete, repeated, after(time.Second), empty, after(time.Minute)), "0s Complete CheckFailed Failed"},
		"it never had any":      {at(progress.Applying, checked, firstInstall, empty), "1m0s Checking CheckFailed Failed"},
		"it is idle":            {at(progress.Complete, repeated, after(time.Second), idle, empty, after(time.Minute)), "0s Complete =Ready Unverified"},
		"it is upgraded, idle":  {at(progress.Baseline, checked, idle, empty), "0s Complete =Ready Unverified"},
		"an upgrade empties it": {at(progress.Baseline, checked, idle, answering(check.NoPods, progress.Checking)), "15s Checking RollBack Failed"},
	}.check(t)
}

func TestOnlyARevisionThatPassesItsChecksIsHealthy(t *testing.T) {
	failing := answering(wrong, everywhere...)
	for name, test := range map[string]struct {
		scene *scene
		want  int64
	}{
		"it failed before too":          {at(progress.Baseline, checked, failing), 1},
		"and then passes":               {at(progress.Baseline, checked, failing, after(2*time.Minute), answering(check.Right, everywhere...)), 2},
		"and then is skipped":           {at(progress.Baseline, checked, failing, after(2*time.Minute), skipped), 2},
		"it hung before too":            {at(progress.Baseline, checked, answering(silent, everywhere...), func(s *scene) { s.State.Answered = []string{"page/Pods"} }), 1},
		"an optional check":             {at(progress.Baseline, optional, failing), 2},
		"a rollback that passes":        {at(progress.Waiting, checked, rolledBack), 2},
		"one that fails":                {at(progress.Waiting, checked, rolledBack, failing), 1},
		"it passes without what it had": {at(progress.Baseline, checked, leftover), 2},
		"it does not":                   {at(progress.Baseline, checked, leftover, answering(wrong, progress.Rechecking)), 1},
	} {
		after(2 * time.Minute)(test.scene)
		if got := *test.scene.State.Healthy; got != test.want {
			t.Errorf("%s: the healthy revision is %d, want %d", name, got, test.want)
		}
	}
}

func TestTheBaselineIsThatOfTheHealthyRevision(t *testing.T) {
	superseded := func(s *scene) {
		s.Head.Number = 3
		s.Head.Base = new(int64(2))
	}
	breaks := answering(wrong, everywhere...)
	stories{
		"after a soak that went wrong": {at(progress.Baseline, checked, withSoak, after(time.Second), breaks, after(time.Second), superseded), "5s Checking RollBack Failed"},
		"after a failure that is held": {at(progress.Baseline, checked, withSoak, after(time.Second), breaks, after(time.Minute), superseded), "5s Checking RollBack Failed"},
		"in the middle of a rollback":  {at(progress.Waiting, checked, breaks, superseded, func(s *scene) { s.State.Answered = []string{"page/Pods"} }), "5s Checking RollBack Failed"},
	}.check(t)
}

func TestACrashLoopFailsAnUpgradeEarly(t *testing.T) {
	crashing := pod(health.Pod{NeverReady: true, Restarts: 3})
	progresses := webIs(health.Result{Problem: "is not ready", Progress: health.Progress{Done: 1}})
	stories{
		"a new pod":              {at(progress.Waiting, unready, crashing), "1m30s Waiting RollBack"},
		"while others come up":   {at(progress.Waiting, unready, crashing, after(time.Minute), progresses), "1m30s Waiting RollBack"},
		"two restarts":           {at(progress.Waiting, unready, pod(health.Pod{NeverReady: true, Restarts: 2})), "5m0s Waiting RollBack"},
		"a pod that was ready":   {at(progress.Waiting, unready, pod(health.Pod{Restarts: 9})), "5m0s Waiting RollBack"},
		"the old ones crash too": {at(progress.Waiting, unready, crashing, func(s *scene) { s.Head.ShortOfPods = []string{"web"} }), "5m0s Waiting RollBack"},
		"a first install":        {at(progress.Waiting, unready, crashing, firstInstall), "5m0s Waiting TimedOut"},
		"with Hold":              {at(progress.Waiting, unready, crashing, func(s *scene) { s.Addon.Spec.OnFailure = v1.FailureHold }), "1m30s Waiting CrashLoop"},
	}.check(t)
}

func TestAFailureThatHasJustEndedExcusesNothing(t *testing.T) {
	next := func(s *scene) {
		s.Head.Number = 3
		s.Head.Base = new(int64(2))
		s.Head.LastHealthy = new(int64(2))
	}
	failed := []func(*scene){repeated, after(time.Second), answering(wrong, progress.Complete), after(time.Minute)}
	stories{
		"it has ended": {at(progress.Complete, append(failed, next, answering(wrong, progress.Checking))...), "9s Checking RollBack Failed"},
		"it goes on":   {at(progress.Complete, append(failed, next, answering(wrong, progress.Baseline), answering(check.Right, progress.Complete))...), "0s Complete =Ready Passed"},
		"it was during a suspension": {
			at(progress.Waiting, repeated, withSoak, after(time.Second), suspended, answering(wrong, progress.Complete), after(time.Minute), func(s *scene) {
				s.Addon.Spec.Suspend = false
				answering(check.Right, progress.Complete)(s)
			}),
			"30s Complete =Ready Passed",
		},
	}.check(t)
}
