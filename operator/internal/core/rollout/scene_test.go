package rollout

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"ballast.sh/ballast/operator/internal/core/trial"
	"ballast.sh/ballast/store/progress"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
)

var (
	web     = object.Named("apps/v1", "Deployment", "ns", "web")
	migrate = object.Named("batch/v1", "Job", "ns", "migrate")
)

// scene is an addon at revision 2, which has followed a healthy one. Every command succeeds unless answers says otherwise.
type scene struct {
	Facts

	// answers are by the name of the command's type.
	answers map[string]any
	// objects is the health that the watches show.
	objects []ObjectHealth
	// outcomes say how checks are answered in each phase, if not rightly. rounds has the last answers.
	outcomes map[progress.Phase]check.Outcome
	rounds   map[Ask]check.Answer
	// play, if set, answers the commands for which it does not return nil. cluster, if set, answers the cluster's checks.
	play    func(Command) any
	cluster func(Ask) check.Answer
	// draw, if set, may change each outcome.
	draw func(progress.Phase, check.Outcome) check.Outcome
}

func at(phase progress.Phase, edits ...func(*scene)) *scene {
	s := &scene{answers: map[string]any{}}
	s.Facts = Facts{
		Reported: &v1.AddonStatus{},
		State:    progress.State{Revision: 2, Phase: phase, Healthy: new(int64(1)), Availability: isServing},
		Now:      time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Addon: &v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: "web", Generation: 2, Annotations: map[string]string{}}},
		Head: &Revision{Number: 2, Operation: Upgrade, Generation: 2, Base: new(int64(1)), LastHealthy: new(int64(1))},
	}
	if !phase.Before(progress.Pruning) {
		s.State = s.State.Apply(progress.Proven{})
	}
	for _, edit := range edits {
		edit(s)
	}
	return s
}

func nameOf(value any) string { return strings.TrimPrefix(fmt.Sprintf("%T", value), "rollout.") }

// reconcile follows Decide as the controller does, and lists the events and the commands in order, and then the readiness.
// It writes the status when that is awaited, and stops where a revision would be stored.
func (s *scene) reconcile() (steps []string) {
	s.Results = Results{}
	if s.Head != nil {
		s.Checks = s.Head.Checks(&s.Addon.Spec)
	}
	for len(steps) < 100 {
		s.Health = nil
		if NeedsHealth(s.Facts) {
			s.Health = s.objects
		}
		d := Decide(s.Facts)
		for _, e := range d.Events {
			if event := e.Memo.Rollout.Event; event != nil {
				s.State = s.State.Apply(event)
				steps = append(steps, "+"+eventName(event))
			}
		}
		read, readsWorkloads := d.Command.(ReadWorkloads)
		switch {
		case readsWorkloads: // Nearly every reconcile does, so it is not listed.
			SetResult(&s.Results, read, WorkloadList{Workloads: s.objects})
		case d.Command != nil:
			steps = append(steps, commandName(d.Command))
			if stored := s.execute(d.Command); stored {
				return steps
			}
		case d.Acts():
		case d.Readiness.Wait.Reason == ForStatus:
			s.Reported = s.State.Status()
			steps = append(steps, "(status)")
		default:
			s.Timers = d.Timers
			steps = append(steps, "="+string(d.Readiness.Kind))
			if d.Readiness.Kind == Stalled {
				steps = append(steps, d.Readiness.Problem.Reason)
			}
			return steps
		}
	}
	return append(steps, "and so on")
}

func eventName(e progress.Event) string {
	if entered, ok := e.(progress.Entered); ok {
		return string(entered.Phase)
	}
	return progress.NameOf(e)
}

func commandName(c Command) string {
	if build, ok := c.(Build); ok {
		return []string{"FromSpec", "FromFailed", "FromHold", "FromServer", "FromPolicy"}[build.Source]
	}
	return nameOf(c)
}

// succeeded gives every command the zero value of its result.
func (returns[R]) succeeded() any { return *new(R) }

// execute gives a command its answer, and reports whether that has stored a revision.
func (s *scene) execute(c Command) (stored bool) {
	result, given := s.answers[nameOf(c)]
	if !given {
		result = c.(interface{ succeeded() any }).succeeded()
	}
	if s.play != nil {
		if played := s.play(c); played != nil {
			result = played
		}
	}
	if ask, ok := c.(Ask); ok {
		result = s.ask(ask)
	}
	if s.Results.byCommand == nil {
		s.Results.byCommand = map[Command]any{}
	}
	s.Results.byCommand[c] = result
	switch c.(type) {
	case Start, RollBack:
		return result == Obstacle{}
	}
	return false
}

// steps are the cases of a test, each with what the next reconcile of its scene is to do.
type steps map[string]struct {
	scene *scene
	want  string
}

func (cases steps) check(t *testing.T) {
	t.Helper()
	for name, test := range cases {
		if diff := cmp.Diff(test.want, strings.Join(test.scene.reconcile(), " ")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// stories are the cases of a test, each with how its scene is to end.
type stories steps

func (cases stories) check(t *testing.T) {
	t.Helper()
	for name, test := range cases {
		if got := test.scene.story(); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// after reconciles each second for a while, so that the next reconcile is the first after that time.
func after(d time.Duration) func(*scene) {
	return func(s *scene) {
		for end := s.Now.Add(d); s.Now.Before(end); s.Now = s.Now.Add(time.Second) {
			s.reconcile()
		}
	}
}

func answer[R any](c CommandWith[R], result R) func(*scene) {
	return func(s *scene) { s.answers[nameOf(c)] = result }
}

func trouble(grade problem.Grade, reason string) Obstacle {
	return Obstacle{Problem: problem.New(grade, reason, "no"), Wait: Wait{Reason: ForApply, Object: web}}
}

func waits(reason WaitReason) Obstacle { return Obstacle{Wait: Wait{Reason: reason}} }

func annotated(key, value string) func(*scene) {
	return func(s *scene) { s.Addon.Annotations[key] = value }
}

func withHooks(events ...HookEvent) func(*scene) {
	return func(s *scene) { s.Head.Hooks = []Hook{{Manifest: object.Manifest{ID: migrate}, Events: events}} }
}

func webIs(result health.Result) func(*scene) {
	return func(s *scene) { s.objects = []ObjectHealth{{ID: web, UID: "web", Result: result}} }
}

func hookRuns(s *scene) {
	running := Obstacle{Wait: Wait{Reason: ForHook, Object: migrate}}
	answer(RunHook{}, HookRun{Obstacle: running})(s)
	answer(FindRunningHook{}, RunningHook{Obstacle: running, Since: s.Now})(s)
}

func newSpec(s *scene) {
	s.Spec.Inputs.Values, s.Spec.Digests, s.Addon.Generation = "new", Digests{"values": "new"}, 3
}
func holdOnFailure(s *scene) { s.Addon.Spec.OnFailure = v1.FailureHold }
func wasServing(s *scene)    { s.Head.Serving = []Serving{{UID: "web", Ready: 4}} }
func rolledBack(s *scene)    { s.Head.Operation, s.Head.Restores = Rollback, new(int64(1)) }
func waitsForAddon(s *scene) { s.Dependencies = []Dependency{{Name: "cni"}} }

func deleted(s *scene) {
	s.Addon.DeletionTimestamp, s.Addon.Finalizers, s.Addon.Spec.DeletionPolicy = &metav1.Time{}, []string{v1.Finalizer}, v1.DeletionDelete
}

func (s *scene) ask(c Ask) check.Answer {
	c.IfRight, c.IfNot = 0, 0
	if s.rounds == nil {
		s.rounds = map[Ask]check.Answer{}
	}
	outcome, given := s.outcomes[c.Round.Phase]
	if !given {
		outcome = check.Right
	}
	if s.draw != nil {
		outcome = s.draw(c.Round.Phase, outcome)
	}
	last, asked := s.rounds[c]
	if !asked {
		last.Since = s.Now
	}
	answer := check.Answer{Outcome: outcome}
	if s.cluster != nil && c.Probe.Target == v1.TargetCluster {
		answer = s.cluster(c)
	}
	s.rounds[c] = answer.After(last, s.Now)
	return s.rounds[c]
}

// withCheck gives the addon, and its last healthy revision, a check of a headless Service.
func withCheck(edits ...func(*v1.Check)) func(*scene) {
	return func(s *scene) {
		c := v1.Check{Name: "page", HTTP: &v1.HTTPCheck{Service: "web"}}
		for _, edit := range edits {
			edit(&c)
		}
		s.Addon.Spec.Checks, s.Head.EarlierChecks, s.Head.HasBaseline = []v1.Check{c}, []v1.Check{c}, true
		s.Head.ChecksDigest = ChecksDigest(&s.Addon.Spec)
		s.Head.Objects = []object.Manifest{{
			ID: object.Core("Service", "ns", "web"), JSON: []byte(`{"spec": {"clusterIP": "None", "selector": {"app": "web"}, "ports": [{"port": 80}]}}`),
		}}
	}
}

func withTrial(s *scene) {
	pod := object.Manifest{ID: object.Core("Pod", "ns", "trial"), JSON: []byte(`{"metadata": {"labels": {"app": "web"}}}`)}
	s.Head.HasBaseline, s.Head.Trials = true, []trial.Plan{{Workload: web, Labels: labels.Set{"app": "web"}, Objects: []object.Manifest{pod}}}
	trialPod(trial.Ready)(s)
}

func trialPod(stage trial.Stage) func(*scene) {
	return answer(RunTrial{}, TrialRun{Progress: trial.Progress{Stage: stage}})
}

func withSoak(s *scene) { s.Addon.Spec.Soak = &metav1.Duration{Duration: 30 * time.Second} }

func answering(outcome check.Outcome, in ...progress.Phase) func(*scene) {
	return func(s *scene) {
		if s.outcomes == nil {
			s.outcomes = map[progress.Phase]check.Outcome{}
		}
		for _, phase := range in {
			s.outcomes[phase] = outcome
		}
	}
}

// story reconciles each second until the addon is Ready or stalled, or stores a revision. It tells how long that took, and how it ended.
func (s *scene) story() string {
	began, tried := s.Now, ""
	for range 2 * defaultTimeout / time.Second {
		steps := s.reconcile()
		if slices.Contains(steps, "RunTrial") {
			tried = "tried, "
		}
		if last := steps[len(steps)-1]; last != "=Progressing" {
			for _, status := range s.State.Checks {
				last += " " + string(status.Verdict)
			}
			return tried + s.Now.Sub(began).String() + " " + string(s.State.Phase) + " " + strings.TrimSpace(last)
		}
		s.Now = s.Now.Add(time.Second)
	}
	return "no end in phase " + string(s.State.Phase)
}

const wrong, silent = check.Wrong, check.Silent

var (
	everywhere = []progress.Phase{progress.Baseline, progress.Trial, progress.Waiting, progress.Checking, progress.Soaking, progress.Complete}

	healthy = webIs(health.Result{})
	unready = webIs(health.Result{Problem: "is not ready", Ready: 3, Promised: 3})
	down    = webIs(health.Result{Problem: "is not ready", Down: true, Promised: 3})

	checked  = withCheck()
	required = withCheck(func(c *v1.Check) { c.Required = true })
	optional = withCheck(func(c *v1.Check) { c.Optional = true })
	repeated = withCheck(func(c *v1.Check) { c.Every = &metav1.Duration{Duration: time.Second} })

	unreadable     = answer(Repair{}, Converged{Obstacle: Obstacle{Problem: problem.ReadFailed("no")}})
	adopterRenders = answer(AwaitAdopters{}, waits(ForAdopters))
)

func sourceMissing(s *scene) {
	s.Spec.Problem = problem.New(problem.Terminal, problem.SourceMissing, "no")
}
func restored(s *scene)  { s.State, s.Addon.UID = progress.State{}, "new" }
func leftover(s *scene)  { s.Head.Leftovers, s.Spec.Since = []Leftover{{ID: web}}, s.Now }
func postponed(s *scene) { s.State.Pending.Prune = true }
func lost(s *scene)      { s.Head, s.Lost = nil, errors.New("lost") }
func dropped(s *scene)   { s.Addon.Spec.Checks = nil }
func skipped(s *scene)   { s.Addon.Spec.Checks = []v1.Check{{Name: "page", Skip: true}} }
func firstInstall(s *scene) {
	s.State.Healthy, s.Head.LastHealthy, s.Head.HasBaseline = nil, nil, false
}
func pod(p health.Pod) func(*scene) { return answer(ListPods{}, PodList{Pods: []*health.Pod{&p}}) }

// restarted loses all that the operator has in memory.
func restarted(s *scene) { s.Timers, s.rounds = Timers{}, nil }
