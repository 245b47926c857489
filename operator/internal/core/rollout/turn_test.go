package rollout

import (
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

func TestOnlyAFixGoesAheadOfTheTurn(t *testing.T) {
	always := func(*scene) bool { return true }
	for name, test := range map[string]struct {
		edit           func(*scene)
		starts, waives bool
	}{
		"an ordinary upgrade":      {healthy, false, false},
		"retry --now":              {annotated(v1.RetryAnnotation, "1/now"), true, true},
		"an addon that is down":    {func(s *scene) { down(s); s.State.Availability.Reason = v1.ReasonNoReadyPods }, true, true},
		"pods that get no network": {harming(cluster.Network, false, always), true, true},
		"no healthy node":          {answer(ListNodes{}, NodeList{Nodes: []*cluster.Node{{Name: "a"}}}), true, true},
		"the checks are skipped":   {func(s *scene) { s.Addon.Spec.Checks = []v1.Check{{Name: v1.ClusterChecks, Skip: true}} }, true, false},
	} {
		s := at(progress.Complete, newSpec, answer(Build{}, Built{Critical: true}), answer(TakeTurn{}, waits(ForTurn)),
			answer(ListNodes{}, NodeList{Nodes: []*cluster.Node{{Name: "a", Ready: true}}}), test.edit)
		var started *Start
		s.play = func(c Command) any {
			if start, ok := c.(Start); ok {
				started = &start
			}
			return nil
		}
		after(20 * time.Second)(s)
		if (started != nil) != test.starts || started != nil && started.Waiver.SkipsCanary() != test.waives {
			t.Errorf("%s: it starts with %+v", name, started)
		}
	}
}

func TestTheTurnIsGivenUpByAnUpgradeThatGetsNowhere(t *testing.T) {
	onDeadNodes := answer(Confirm{}, Confirmation{Obstacle: waits(ForRead), Blameless: true})
	for name, test := range map[string]struct {
		scene *scene
		want  bool
	}{
		"it rolls":                  {at(progress.Waiting, isCritical, unready), true},
		"it is rolled back":         {at(progress.Waiting, isCritical, rolledBack, unready), true},
		"it is not critical":        {at(progress.Waiting, unready), false},
		"it is complete":            {at(progress.Complete, isCritical), false},
		"it is paused":              {at(progress.Waiting, isCritical, webIs(health.Result{Problem: "is paused", Paused: true})), false},
		"it is suspended":           {at(progress.Waiting, isCritical, unready, func(s *scene) { s.Addon.Spec.Suspend = true }), false},
		"it has failed":             {at(progress.Waiting, isCritical, unready, holdOnFailure, after(defaultTimeout)), false},
		"it is stuck on dead nodes": {at(progress.Waiting, isCritical, unready, onDeadNodes, after(defaultTimeout)), false},
	} {
		test.scene.reconcile()
		if got := Decide(test.scene.Facts).HasTurn; got != test.want {
			t.Errorf("%s: it has the turn: %v", name, got)
		}
	}
}

func TestARevisionThatMayBeStoredKeepsTheTurnUntilTheTimeout(t *testing.T) {
	for name, test := range map[string]struct {
		grade problem.Grade
		lasts time.Duration
		want  bool
	}{
		"there is no answer":       {problem.Transient, time.Second, true},
		"there is none for long":   {problem.Transient, defaultTimeout, false},
		"the server turns it down": {problem.Doubtful, time.Second, false},
	} {
		unstored := Obstacle{Problem: problem.New(test.grade, problem.Retrying, "cannot store it")}
		s := at(progress.Complete, newSpec, healthy, answer(Build{}, Built{Critical: true}), answer(Start{}, unstored),
			answer(ListNodes{}, NodeList{Nodes: []*cluster.Node{{Name: "a", Ready: true}}}), after(20*time.Second), after(test.lasts))
		s.reconcile()
		if got := Decide(s.Facts).HasTurn; got != test.want {
			t.Errorf("%s: it has the turn: %v", name, got)
		}
	}
}

func TestAnAddonRepeatsItsChecksWhileAnotherHasTheTurn(t *testing.T) {
	for _, otherHasTurn := range []bool{false, true} {
		s := at(progress.Complete, checked, healthy, after(time.Second), answering(wrong, progress.Complete))
		s.OtherHasTurn = otherHasTurn
		after(10 * time.Second)(s)
		if lost := s.State.Availability.Lost(); lost != otherHasTurn {
			t.Errorf("another has the turn: %v, and the addon is %v", otherHasTurn, s.State.Availability)
		}
	}
}
