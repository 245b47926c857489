package release

import (
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/store"
)

func TestAReportSaysEachThingOnce(t *testing.T) {
	const crash = "the trial of Deployment web failed: its pod has crashed"
	unverified := []v1.CheckStatus{
		{Name: "inside", Verdict: v1.VerdictUnverified, Message: "a pod has no IP address"},
		{Name: "outside", Verdict: v1.VerdictUnverified, Message: "a pod has no IP address"},
	}
	dns := view.Of(&v1.Addon{Status: v1.AddonStatus{Checks: unverified}}, view.Freshness{}).With(view.Result{State: output.Ready})
	dns.Name = "dns"
	items := WaitItems{
		{View: dns, Ready: true, Checks: unverified, Warnings: dns.Warnings()},
		{
			View: view.Absent("web", view.Result{State: output.Stalled, Reason: "TrialFailed", Message: crash}),
			Checks: []v1.CheckStatus{
				{Name: "Deployment web", Target: v1.TargetTrial, Verdict: v1.VerdictFailed},
				{Name: "page", Verdict: v1.VerdictPassed},
			},
			Events: []store.Event{
				{Type: store.RevisionStarted, Message: "Upgrading to revision 2.", Cause: "The values changed."},
				{Type: store.Failed, Message: "Revision 2 failed.", Cause: crash},
			},
		},
	}

	var out strings.Builder
	items.Warn(output.New(&out))
	items.Report(false).Print(output.New(&out))
	items.Explain(output.New(&out))
	for _, text := range []string{"no IP address", "check inside", "check outside", "Passed: check page", "the trial of", "The values changed."} {
		if count := strings.Count(out.String(), text); count != 1 {
			t.Errorf("%q is printed %d times, want once:\n%s", text, count, &out)
		}
	}
}
