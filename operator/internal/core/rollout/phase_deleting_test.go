package rollout

import (
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/progress"

	"ballast.sh/ballast/operator/internal/core/problem"
)

func TestUninstalling(t *testing.T) {
	steps{
		"deleted before anything was applied": {at(progress.PreHooks, deleted, func(s *scene) { s.State.Revision, s.Head.Number, s.Head.Operation = 1, 1, Install }), "CheckCRD AwaitAdopters DeleteObjects DeleteRevisions SetFinalizer ="},
		"deleted":                             {at(progress.Complete, deleted), "CheckCRD AwaitAdopters +Deleting DeleteObjects (status) DeleteRevisions SetFinalizer ="},
		"deleted with the CRD":                {at(progress.Complete, deleted, answer(CheckCRD{}, CRDStatus{Going: true})), "CheckCRD SetFinalizer ="},
		"deleted, with its revision lost":     {at(progress.Complete, deleted, lost), "CheckCRD =Stalled RevisionLost"},
		"back after an uninstall had begun":   {at(progress.Deleting, answer(ApplyObjects{}, Converged{Obstacle: trouble(problem.Transient, problem.Retrying)})), "+Started ApplyObjects =Progressing"},
		"deleted during its first hook":       {at(progress.PreHooks, deleted, withHooks("pre-install"), hookRuns, func(s *scene) { s.State.Revision, s.Head.Number, s.Head.Operation = 1, 1, Install }), "CheckCRD AwaitAdopters FindRunningHook =Progressing"},
	}.check(t)
}

func TestAFreezeHoldsBackOnlyAnUninstallThatWouldChangeWhatRuns(t *testing.T) {
	frozen := func(s *scene) {
		s.Addon.Annotations = map[string]string{v1.FreezeAnnotation: "true"}
		s.State.Acknowledged.Freeze = "true"
	}
	firstInstall := func(s *scene) { s.State.Revision, s.Head.Number, s.Head.Operation = 1, 1, Install }
	mistyped := func(s *scene) { s.Addon.Spec.Windows = []v1.Window{{}} }
	steps{
		"a window is mistyped": {at(progress.Complete, deleted, mistyped), "CheckCRD +DeferralChanged Repair =Deferred"},
		"it runs":              {at(progress.Complete, deleted, frozen), "CheckCRD +DeferralChanged Repair =Deferred"},
		"the CRD is going":     {at(progress.Complete, deleted, frozen, answer(CheckCRD{}, CRDStatus{Going: true})), "CheckCRD SetFinalizer ="},
		"nothing was applied":  {at(progress.PreHooks, deleted, frozen, firstInstall), "CheckCRD AwaitAdopters DeleteObjects DeleteRevisions SetFinalizer ="},
	}.check(t)
}

func TestADeletionSaysOnlyWhatTheLogKnowsAboutTheObjects(t *testing.T) {
	running := store.State{UID: "a", Progress: progress.State{Revision: 3, Phase: progress.Complete}, Records: []store.Record{{}}}
	deleting := running
	deleting.Progress.Phase = progress.Deleting
	uninstalled := deleting
	uninstalled.Records = nil
	for name, test := range map[string]struct {
		log  store.State
		want string
	}{
		"they are orphaned":         {running, "stay as they are"},
		"the finalizer was removed": {deleting, "stay as they are"},
		"they were uninstalled":     {uninstalled, "so its objects were deleted"},
		"it was deleted in a gap":   {running.Fold(store.Event{Type: store.Gap}), "does not show"},
	} {
		if got := Deletion("dns", test.log); !strings.Contains(got.Cause, test.want) || got.Addon != "dns" || got.Revision != 3 {
			t.Errorf("%s: got %+v, want revision 3 of dns, with %q", name, got, test.want)
		}
	}
}
