package rollout

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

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
	State
	Facts

	// answers are by the name of the command's type.
	answers map[string]Result
	// outcomes say how checks are answered in each phase, if not rightly. rounds has the last answers.
	outcomes map[Phase]check.Outcome
	rounds   map[Ask]check.Answer
}

func at(phase Phase, edits ...func(*scene)) *scene {
	s := &scene{State: State{Revision: 2, Phase: phase, Healthy: new(int64(1))}, answers: map[string]Result{}}
	s.Facts = Facts{
		Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Addon: &v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: "web", Generation: 2, Annotations: map[string]string{}}},
		Head: &Revision{Number: 2, Operation: Upgrade, Generation: 2, Base: new(int64(1)), LastHealthy: new(int64(1))},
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
	if s.Results = map[Command]Result{}; s.Head != nil {
		s.Facts.Checks = s.Head.Checks(&s.Addon.Spec)
	}
	for {
		d := Decide(s.State, s.Facts)
		for _, e := range d.Events {
			s.State, steps = s.Apply(e), append(steps, "+"+nameOf(e))
			if entered, ok := e.(Entered); ok {
				steps[len(steps)-1] = "+" + string(entered.Phase)
			}
		}
		switch name := nameOf(d.Command); {
		case d.Command != nil:
			s.Results[d.Command], steps = s.answers[name], append(steps, name)
			if ask, ok := d.Command.(Ask); ok {
				s.Results[ask] = Result{Answer: s.ask(ask)}
			}
			if build, ok := d.Command.(Build); ok {
				steps[len(steps)-1] = []string{"FromSpec", "FromFailed", "FromHold", "FromServer"}[build.Source]
			}
			if (name == "Start" || name == "RollBack") && s.answers[name].None() {
				return steps
			}
		case d.Readiness.Wait.Reason == ForStatus:
			s.Addon.Status, steps = *s.Status(), append(steps, "(status)")
		default:
			s.Timers, steps = d.Timers, append(steps, "="+string(d.Readiness.Kind))
			if d.Readiness.Kind == Stalled {
				steps = append(steps, d.Readiness.Problem.Reason)
			}
			return steps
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

func answer(command string, result Result) func(*scene) {
	return func(s *scene) { s.answers[command] = result }
}

func fails(command string, grade problem.Grade, reason string) func(*scene) {
	return answer(command, Result{Obstacle: Obstacle{Problem: problem.New(grade, reason, "no"), Wait: Wait{Reason: ForApply, Object: web}}})
}

func annotated(key, value string) func(*scene) {
	return func(s *scene) { s.Addon.Annotations[key] = value }
}

func withHooks(events ...HookEvent) func(*scene) {
	return func(s *scene) { s.Head.Hooks = []Hook{{Manifest: object.Manifest{ID: migrate}, Events: events}} }
}

func webIs(result health.Result) func(*scene) {
	return answer("CheckHealth", Result{Objects: []ObjectHealth{{ID: web, UID: "web", Result: result}}})
}

func hookRuns(s *scene) {
	running := Obstacle{Wait: Wait{Reason: ForHook, Object: migrate}}
	s.answers["RunHook"], s.answers["FindRunningHook"] = Result{Obstacle: running}, Result{Obstacle: running, Since: s.Now}
}

func newSpec(s *scene) {
	s.Spec.Inputs.Values, s.Spec.Digests, s.Addon.Generation = "new", Digests{"values": "new"}, 3
}
func holdOnFailure(s *scene) { s.Addon.Spec.OnFailure = v1.FailureHold }
func wasServing(s *scene)    { s.Head.Serving = []Serving{{UID: "web", Ready: 4}} }
func rolledBack(s *scene)    { s.Head.Operation, s.Head.Restores = Rollback, new(int64(1)) }
func dependent(s *scene)     { s.Addon.Spec.DependsOn = []v1.Dependency{{Name: "cni"}} }

func deleted(s *scene) {
	s.Addon.DeletionTimestamp, s.Addon.Finalizers, s.Addon.Spec.DeletionPolicy = &metav1.Time{}, []string{v1.Finalizer}, v1.DeletionDelete
}

func TestDecisions(t *testing.T) {
	const rest = "Repair CheckHealth "
	unready, down := webIs(health.Result{Problem: "is not ready", Ready: 3, Promised: 3}), webIs(health.Result{Problem: "is not ready", Down: true, Promised: 3})
	waitsForAddon := answer("CheckDependencies", Result{Obstacle: waitFor(ForAddon)})
	sourceMissing := func(s *scene) { s.Spec.Problem = problem.New(problem.Terminal, problem.SourceMissing, "no") }
	unreadable := answer("Repair", Result{Obstacle: Obstacle{Problem: problem.ReadFailed("no")}})
	restored := func(s *scene) { s.State, s.Addon.UID = State{}, "new" }
	leftover := func(s *scene) { s.Head.Leftovers, s.Spec.Since = []Leftover{{ID: web}}, s.Now }
	adopterRenders := answer("AwaitAdopters", Result{Obstacle: waitFor(ForAdopters)})
	postponed := func(s *scene) { s.Pending.Prune = true }
	lost := func(s *scene) { s.Head, s.Lost = nil, errors.New("lost") }
	for name, test := range map[string]struct {
		scene *scene
		want  string
	}{
		"at rest":           {at(Complete), rest + "=Ready"},
		"a new Addon":       {at("", func(s *scene) { s.State, s.Head = State{}, nil }), "FromSpec Start"},
		"a changed spec":    {at(Complete, newSpec), "FromSpec Start"},
		"a stored revision": {at(Complete, func(s *scene) { s.Head.Number = 3 }), "+Started ApplyObjects +Waiting CheckHealth +Pruning Prune +Complete =Ready"},
		"hooks": {at(PreHooks, withHooks("pre-upgrade", "post-upgrade")), "Prepare RunHook +HookFinished (status) CleanHooks +Applying ApplyObjects " +
			"+PostHooks RunHook +HookFinished (status) CleanHooks +Waiting CheckHealth +Pruning Prune +Complete =Ready"},
		"no repair during a pre-hook":     {at(PreHooks, withHooks("pre-upgrade"), hookRuns), "Prepare RunHook =Progressing"},
		"no repair during a post-hook":    {at(PostHooks, withHooks("post-upgrade"), hookRuns), "RunHook =Progressing"},
		"a clean-up that keeps failing":   {at(PreHooks, withHooks("pre-upgrade"), answer("CleanHooks", Result{Obstacle: Obstacle{Problem: problem.New(problem.Transient, problem.Retrying, "no")}}), after(tolerance)), "Prepare CleanHooks Repair =Progressing"},
		"a repair after a post-hook":      {at(PostHooks, withHooks("post-upgrade")), "RunHook +HookFinished (status) CleanHooks +Waiting " + rest + "+Pruning Prune +Complete =Ready"},
		"a leftover of a fresh spec":      {at(Pruning, leftover), "Repair =Progressing"},
		"a leftover a moment later":       {at(Pruning, leftover, after(applyTogether)), "Repair AwaitAdopters Prune +Complete CheckHealth =Ready"},
		"an adopter that is rendering":    {at(Pruning, leftover, adopterRenders, after(tolerance)), "Repair AwaitAdopters =Progressing"},
		"one that renders for ever":       {at(Pruning, leftover, adopterRenders, after(applyTogether+tolerance)), "Repair AwaitAdopters +PrunePostponed Prune +Complete CheckHealth =Ready"},
		"a postponed prune":               {at(Complete, leftover, postponed), rest + "AwaitAdopters Prune +PruneFinished =Ready"},
		"a postponed prune in a freeze":   {at(Complete, leftover, postponed, func(s *scene) { s.Addon.Annotations[v1.FreezeAnnotation] = "true" }), "+FreezeChanged " + rest + "=Ready"},
		"an adopter's dependency":         {at(Complete, newSpec, dependent, waitsForAddon, func(s *scene) { s.Addon.Spec.Adopt = true }), "CheckDependencies " + rest + "FromSpec =Progressing"},
		"a refused spec":                  {at(Complete, newSpec, fails("Start", problem.Persistent, problem.Refused)), "FromSpec Start " + rest + "=Stalled Refused"},
		"one refusal stalls nothing":      {at(Complete, newSpec, fails("Start", problem.Doubtful, problem.Refused)), "FromSpec Start " + rest + "=Progressing"},
		"a refusal that repeats":          {at(Complete, newSpec, fails("Start", problem.Doubtful, problem.Refused), after(5*time.Second)), "FromSpec Start " + rest + "=Stalled Refused"},
		"a refusal that outlasts a hook":  {at(PreHooks, func(s *scene) { s.Head.Recheck = true }, fails("Recheck", problem.Persistent, problem.Refused)), "Prepare Recheck +Failed Repair RollBack"},
		"a changed server":                {at(Complete, func(s *scene) { s.Head.APIs, s.Server.APIs = []API{{}}, "new" }, answer("Build", Result{Unneeded: true})), "FromServer +Verified " + rest + "=Ready"},
		"a dependency":                    {at(Complete, newSpec, dependent, waitsForAddon), "CheckDependencies " + rest + "=Progressing"},
		"a missing source":                {at(Complete, sourceMissing), rest + "=Stalled SourceMissing"},
		"a source that is yet to be made": {at(Complete, sourceMissing, dependent, waitsForAddon), "CheckDependencies " + rest + "=Progressing"},
		"a lost revision":                 {at(Complete, lost), "=Stalled RevisionLost"},
		"a retry of a lost revision":      {at(Complete, lost, annotated(v1.RetryAnnotation, "a")), "+RetryAccepted FromSpec Start"},

		"before the timeout":                 {at(Waiting, unready, after(defaultTimeout-time.Second)), rest + "Explain =Progressing"},
		"at the timeout":                     {at(Waiting, unready, after(defaultTimeout)), rest + "Explain Confirm +Failed RollBack"},
		"at the timeout, with Hold":          {at(Waiting, unready, holdOnFailure, after(defaultTimeout)), rest + "Explain Confirm +Failed =Stalled TimedOut"},
		"at the timeout, by a stale cache":   {at(Waiting, unready, after(defaultTimeout), answer("Confirm", Result{Obstacle: waitFor(ForRead)})), rest + "Explain Confirm =Progressing"},
		"at the timeout, after an outage":    {at(Waiting, unready, after(defaultTimeout), func(s *scene) { s.Server.LastUnreachable = s.Now }), rest + "Explain =Progressing"},
		"at the timeout, by dead nodes":      {at(Waiting, unready, answer("Confirm", Result{Obstacle: waitFor(ForRead), Blameless: true}), after(defaultTimeout+time.Second)), rest + "Explain =Progressing"},
		"paused for longer than the timeout": {at(Waiting, webIs(health.Result{Problem: "is paused", Paused: true}), after(defaultTimeout)), rest + "Explain =Progressing"},
		"pods that a hook has stopped":       {at(Waiting, wasServing, withHooks("pre-upgrade"), down, after(outageLimit)), rest + "Explain =Progressing"},
		"pods that served after a hook":      {at(Waiting, wasServing, withHooks("pre-upgrade"), unready, after(time.Second), down, after(outageLimit)), rest + "Explain Confirm +Failed RollBack"},
		"a failure that recovers":            {at(Waiting, unready, holdOnFailure, after(2*defaultTimeout), webIs(health.Result{})), rest + "+Pruning Prune +Complete =Ready"},
		"pods down for a moment":             {at(Waiting, wasServing, down, after(outageLimit-time.Second)), rest + "Explain =Progressing"},
		"pods down for too long":             {at(Waiting, wasServing, down, after(outageLimit)), rest + "Explain Confirm +Failed RollBack"},
		"one pod of four down":               {at(Waiting, wasServing, webIs(health.Result{Problem: "is not ready", Ready: 3, Promised: 4}), after(outageLimit)), rest + "Explain =Progressing"},
		"pods that were down before":         {at(Waiting, down, after(outageLimit)), rest + "Explain =Progressing"},
		"slow after a restore":               {at("", restored, unready, after(defaultTimeout)), rest + "Explain Confirm +Failed =Stalled TimedOut"},
		"a failed Job":                       {at(Waiting, answer("CheckHealth", Result{Objects: []ObjectHealth{{ID: migrate, Result: health.Result{Problem: "has failed", Failed: true}}}})), rest + "Explain +Failed RollBack"},
		"a failed hook":                      {at(PreHooks, withHooks("pre-upgrade"), fails("RunHook", problem.Terminal, problem.HookFailed)), "Prepare RunHook +Failed Repair RollBack"},
		"a rollback that is refused":         {at(Applying, rolledBack, fails("ApplyObjects", problem.Persistent, problem.Refused)), "ApplyObjects +Failed =Stalled Refused"},

		"unhealthy for a moment":  {at(Complete, unready, after(tolerance-time.Second)), rest + "=Ready"},
		"unhealthy for too long":  {at(Complete, unready, after(tolerance)), rest + "Explain +HealthChanged =Unhealthy"},
		"down":                    {at(Complete, down), rest + "Explain +HealthChanged =Unhealthy"},
		"healthy again":           {at(Complete, down, after(time.Second), webIs(health.Result{})), rest + "+HealthChanged =Ready"},
		"a repair fails once":     {at(Complete, fails("Repair", problem.Transient, problem.Retrying)), rest + "=Ready"},
		"a repair keeps failing":  {at(Complete, fails("Repair", problem.Transient, problem.Retrying), after(4*time.Second)), "Repair +RepairChanged CheckHealth =Ready"},
		"and for too long":        {at(Complete, fails("Repair", problem.Transient, problem.Retrying), after(tolerance)), rest + "=RepairFailed"},
		"reads fail for too long": {at(Complete, unreadable, after(tolerance)), "Repair +RepairChanged CheckHealth =RepairFailed"},
		"reads fail in an outage": {at(Complete, unreadable, func(s *scene) { s.Server.LastUnreachable = s.Now.Add(tolerance) }, after(tolerance)), rest + "=Ready"},
		"a repair works again":    {at(Complete, func(s *scene) { s.RepairFailure = "no" }), "Repair +RepairChanged CheckHealth =Ready"},

		"a request to roll back":                  {at(Complete, annotated(v1.RollbackAnnotation, "a@2/1")), "RollBack"},
		"one from before a newer spec":            {at(Complete, annotated(v1.RollbackAnnotation, "a@2/1"), newSpec), "+RollbackDropped FromSpec Start"},
		"one from after a newer spec":             {at(Complete, annotated(v1.RollbackAnnotation, "a@3/1"), newSpec), "RollBack"},
		"one that is met already":                 {at(Complete, annotated(v1.RollbackAnnotation, "a/1"), rolledBack), "+RollbackDropped " + rest + "=Stalled RolledBack"},
		"one that makes no sense":                 {at(Complete, annotated(v1.RollbackAnnotation, "a/b")), "+RollbackDropped " + rest + "=Ready"},
		"one for a revision that is lost":         {at(Complete, annotated(v1.RollbackAnnotation, "a/1"), fails("RollBack", problem.Terminal, problem.RevisionLost)), "RollBack +RollbackDropped " + rest + "=Ready"},
		"one during a hook":                       {at(PreHooks, withHooks("pre-upgrade"), hookRuns, annotated(v1.RollbackAnnotation, "a/1")), "RollBack"},
		"a rollback's hook beside an earlier one": {at(PreHooks, rolledBack, withHooks("pre-rollback"), hookRuns, func(s *scene) { s.Head.EarlierHooks = []object.ID{migrate} }), "Prepare FindRunningHook =Stalled RolledBack"},
		"a change to what was undone":             {at(Complete, rolledBack, newSpec, func(s *scene) { s.Head.Hold = Digests{"values": "bad"} }), "FromSpec Start"},
		"a change to something else":              {at(Complete, rolledBack, newSpec, func(s *scene) { s.Head.Hold = Digests{"values": "new"} }), "FromHold Start"},
		"a retry at rest":                         {at(Complete, annotated(v1.RetryAnnotation, "a")), "+RetryAccepted " + rest + "=Ready"},
		"a retry after a rollback":                {at(Complete, annotated(v1.RetryAnnotation, "a"), rolledBack), "+RetryAccepted FromFailed Start"},
		"a retry that renders":                    {at(Complete, annotated(v1.RetryAnnotation, "a/render")), "+RetryAccepted FromSpec Start"},
		"a spec during a hook":                    {at(PreHooks, withHooks("pre-upgrade"), hookRuns, newSpec), "FromSpec FindRunningHook Prepare RunHook =Progressing"},
		"a spec after a hook":                     {at(PreHooks, withHooks("pre-upgrade"), newSpec), "FromSpec FindRunningHook RunHook +HookFinished Start"},
		"a spec during a hook that hangs":         {at(PreHooks, withHooks("pre-upgrade"), hookRuns, holdOnFailure, newSpec, func(s *scene) { s.Now = s.Now.Add(defaultTimeout) }), "FromSpec FindRunningHook +Failed Prepare Repair (status) StopHook Start"},
		"suspended":                               {at(Complete, annotated(v1.SuspendAnnotation, "true")), "+SuspensionChanged ReportEdits CheckHealth =Ready"},
		"suspended, with a changed spec":          {at(Complete, annotated(v1.SuspendAnnotation, "true"), newSpec), "+SuspensionChanged ReportEdits =Progressing"},
		"resumed":                                 {at(Complete, func(s *scene) { s.Suspended = true }), "+SuspensionChanged +RepairsResumed " + rest + "=Ready"},
		"resumed, with a changed spec":            {at(Complete, func(s *scene) { s.Suspended = true }, newSpec, answer("Build", Result{Obstacle: waitFor(ForRender)})), "ReportEdits +SuspensionChanged FromSpec =Progressing"},
		"resumed after a failed hook":             {at(PreHooks, withHooks("pre-upgrade"), holdOnFailure, func(s *scene) { s.Suspended, s.Failure = true, &v1.Failure{Reason: problem.HookFailed} }), "+SuspensionChanged +RepairsResumed Prepare Repair =Stalled HookFailed"},
		"deleted before anything was applied":     {at(PreHooks, deleted, func(s *scene) { s.Revision, s.Head.Number, s.Head.Operation = 1, 1, Install }), "CheckCRD DeleteRevisions SetFinalizer ="},
		"deleted":                                 {at(Complete, deleted), "CheckCRD AwaitAdopters +Deleting DeleteObjects (status) DeleteRevisions SetFinalizer ="},
		"deleted with the CRD":                    {at(Complete, deleted, answer("CheckCRD", Result{Unneeded: true})), "CheckCRD SetFinalizer ="},
		"deleted, with its revision lost":         {at(Complete, deleted, lost), "CheckCRD =Stalled RevisionLost"},
		"back after an uninstall had begun":       {at(Deleting, fails("ApplyObjects", problem.Transient, problem.Retrying)), "+Started ApplyObjects =Progressing"},
	} {
		if diff := cmp.Diff(test.want, strings.Join(test.scene.reconcile(), " ")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
