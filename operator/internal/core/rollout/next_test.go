package rollout

import (
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

func TestWhichRevisionIsNext(t *testing.T) {
	steps{
		"a new Addon":                     {at("", func(s *scene) { s.State, s.Head = progress.State{}, nil }), "FromSpec Start"},
		"a changed spec":                  {at(progress.Complete, newSpec), "FromSpec Start"},
		"a stored revision":               {at(progress.Complete, func(s *scene) { s.Head.Number = 3 }), "+Started ApplyObjects +Waiting +Pruning Prune +Complete =Ready"},
		"a refused spec":                  {at(progress.Complete, newSpec, answer(Start{}, trouble(problem.Persistent, problem.Refused))), "FromSpec Start Repair =Stalled Refused"},
		"one refusal stalls nothing":      {at(progress.Complete, newSpec, answer(Start{}, trouble(problem.Doubtful, problem.Refused))), "FromSpec Start Repair =Progressing"},
		"a refusal that repeats":          {at(progress.Complete, newSpec, answer(Start{}, trouble(problem.Doubtful, problem.Refused)), after(5*time.Second)), "FromSpec Start Repair =Stalled Refused"},
		"a changed server":                {at(progress.Complete, func(s *scene) { s.Head.APIs, s.Server.APIs = []API{{}}, "new" }, answer(Build{}, Built{Unneeded: true})), "FromServer +Verified Repair =Ready"},
		"a dependency":                    {at(progress.Complete, newSpec, waitsForAddon), "Repair =Progressing"},
		"an adopter's dependency":         {at(progress.Complete, newSpec, waitsForAddon, func(s *scene) { s.Addon.Spec.Adopt = true }), "Repair FromSpec =Progressing"},
		"a missing source":                {at(progress.Complete, sourceMissing), "Repair =Stalled SourceMissing"},
		"a source that is yet to be made": {at(progress.Complete, sourceMissing, waitsForAddon), "Repair =Progressing"},
		"a lost revision":                 {at(progress.Complete, lost), "=Stalled RevisionLost"},
		"a change to what was undone":     {at(progress.Complete, rolledBack, newSpec, func(s *scene) { s.Head.Hold = Digests{"values": "bad"} }), "FromSpec Start"},
		"a change to something else":      {at(progress.Complete, rolledBack, newSpec, func(s *scene) { s.Head.Hold = Digests{"values": "new"} }), "FromHold Start"},
		"a change to a source just now":   {at(progress.Complete, newSpec, withSource), "FromSpec Repair =Progressing"},
		"the same a moment later":         {at(progress.Complete, newSpec, withSource, after(applyTogether)), "FromSpec Start"},
		"a freeze that makes no sense":    {at(progress.Complete, newSpec, annotated(v1.FreezeAnnotation, "soon")), "+FreezeChanged Repair =Stalled InvalidSpec"},
	}.check(t)
}

func TestChangedChecksEndOnlyWhatTheyCaused(t *testing.T) {
	stories{
		"a failed trial, then a skip":  {at(progress.Baseline, checked, withTrial, answering(wrong, progress.Trial), after(time.Minute), skipped), "0s Trial Start Failed"},
		"a rollback, then a skip":      {at(progress.Complete, checked, rolledBack, func(s *scene) { s.Head.ByCheck = true }, skipped), "0s Complete Start"},
		"a requested one, then a skip": {at(progress.Complete, checked, rolledBack, skipped), "0s Complete RolledBack"},
	}.check(t)
}

func withSource(s *scene) {
	s.Addon.Spec.ValuesFrom = []v1.ValuesSource{{Kind: "ConfigMap", Name: "values"}}
	s.Spec.Since = s.Now
}
