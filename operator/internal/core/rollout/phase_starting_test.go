package rollout

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/store/progress"
)

func TestHowLongPostHooksWaitForThePods(t *testing.T) {
	timeout := func(d time.Duration) func(*scene) {
		return func(s *scene) { s.Addon.Spec.Timeout = &metav1.Duration{Duration: d} }
	}
	onePodMore := webIs(health.Result{Problem: "is not ready", Progress: health.Progress{Done: 1}})
	runningJob := func(s *scene) {
		s.objects = []ObjectHealth{{ID: migrate, Result: health.Result{Problem: "has not finished"}}}
	}
	for name, test := range map[string]struct {
		scene *scene
		want  time.Duration
	}{
		"they are ready":              {at(progress.Starting, healthy), 0},
		"only a Job is unfinished":    {at(progress.Starting, runningJob), 0},
		"the old pods are down":       {at(progress.Starting, wasServing, down), 0},
		"they stand still":            {at(progress.Starting, unready), time.Minute},
		"they have made progress":     {at(progress.Starting, unready, after(50*time.Second), onePodMore), time.Minute},
		"the timeout is short":        {at(progress.Starting, unready, timeout(20*time.Second)), 10 * time.Second},
		"the timeout is long":         {at(progress.Starting, unready, timeout(20*time.Minute)), 4 * time.Minute},
		"they give the wrong answers": {at(progress.Baseline, checked, withWorkload, withHooks("post-upgrade"), unready, answering(wrong, progress.Starting)), 0},
	} {
		s, began := test.scene, test.scene.Now
		for s.reconcile(); s.State.Phase.Before(progress.PostHooks) && s.Now.Sub(began) < time.Hour; s.reconcile() {
			s.Now = s.Now.Add(time.Second)
		}
		if got := s.Now.Sub(began); got != test.want || s.State.Failure != nil {
			t.Errorf("%s: they waited for %s, want %s. The failure is %v", name, got, test.want, s.State.Failure)
		}
	}
}

func withWorkload(s *scene) {
	s.Head.Objects = append(s.Head.Objects, object.Manifest{ID: web, JSON: []byte("{}")})
}
