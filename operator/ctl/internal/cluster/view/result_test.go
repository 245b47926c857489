package view

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

var source = v1.SourceStatus{Kind: "Secret", Namespace: "ns", Name: "values", UID: "u1", ResourceVersion: "7"}

// addonWith returns an addon whose status is current, and has this one true condition.
func addonWith(name, condition, reason string, dependencies ...string) v1.Addon {
	addon := v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 2}}
	addon.Status = v1.AddonStatus{
		ObservedGeneration: 2, KubeVersion: "v1.34.3", Sources: []v1.SourceStatus{source},
		Conditions: []metav1.Condition{{Type: condition, Status: metav1.ConditionTrue, Reason: reason}},
	}
	for _, dependency := range dependencies {
		addon.Spec.DependsOn = append(addon.Spec.DependsOn, v1.Dependency{Name: dependency})
	}
	return addon
}

func worldOf(addons ...v1.Addon) Inputs {
	return Inputs{Addons: addons, KubeVersion: "v1.34.3", Sources: map[v1.ObjectRef]v1.SourceStatus{SourceRef(source): source}}
}

func TestAnOutdatedStatusIsBelievedNeitherWay(t *testing.T) {
	sourceBecomes := func(uid, resourceVersion string) func(*v1.Addon, *Inputs) {
		return func(_ *v1.Addon, s *Inputs) {
			live := source
			live.UID, live.ResourceVersion = uid, resourceVersion
			s.Sources[SourceRef(source)] = live
		}
	}
	annotated := func(key string) func(*v1.Addon, *Inputs) {
		return func(a *v1.Addon, _ *Inputs) { a.Annotations = map[string]string{key: "new/1"} }
	}
	for name, test := range map[string]struct {
		change func(*v1.Addon, *Inputs)
		names  string
	}{
		"a new spec":         {func(a *v1.Addon, _ *Inputs) { a.Generation++ }, "generation 3"},
		"an edited source":   {sourceBecomes("u1", "8"), "Secret ns/values"},
		"a recreated source": {sourceBecomes("u2", "7"), "Secret ns/values"},
		"a deleted source":   {sourceBecomes("", ""), "Secret ns/values"},
		"a new server":       {func(_ *v1.Addon, s *Inputs) { s.KubeVersion = "v1.35.0" }, "v1.35.0"},
		"a retry":            {annotated(v1.RetryAnnotation), "retry"},
		"a rollback":         {annotated(v1.RollbackAnnotation), "roll back"},
		"a resume": {func(a *v1.Addon, _ *Inputs) {
			a.Status.Conditions = append(a.Status.Conditions, metav1.Condition{Type: v1.ConditionSuspended, Status: metav1.ConditionTrue})
		}, "resumed"},
	} {
		for _, state := range []output.Verdict{output.Ready, output.Stalled} {
			addon := addonWith("dns", string(state), "Because")
			snapshot := worldOf(addon)
			if got := snapshot.Of(&addon, Freshness{}); got.State != state {
				t.Fatalf("before %s: %+v, want %s", name, got, state)
			}
			test.change(&addon, &snapshot)
			if got := snapshot.Of(&addon, Freshness{}); got.State != output.Reconciling || !strings.Contains(got.Message, test.names) {
				t.Errorf("%s, then %s: %+v, want Reconciling for %q", state, name, got, test.names)
			}
		}
	}
}

func TestAStallBeforeAnyRenderNeedsNoServerVersion(t *testing.T) {
	for state, want := range map[output.Verdict]output.Verdict{output.Stalled: output.Stalled, output.Ready: output.Reconciling} {
		addon := addonWith("dns", string(state), "ChartUnavailable")
		addon.Status.KubeVersion = ""
		if got := worldOf(addon).Of(&addon, Freshness{}); got.State != want {
			t.Errorf("%s with no kubeVersion: %+v, want %s", state, got, want)
		}
	}
}

func TestAReadyAddonCanStillBeANo(t *testing.T) {
	for want, change := range map[output.Verdict]func(*v1.Addon){
		output.Suspended: func(a *v1.Addon) { a.Spec.Suspend = true },
		output.Deleting:  func(a *v1.Addon) { a.DeletionTimestamp = &metav1.Time{} },
		output.Contested: func(a *v1.Addon) { a.Status.Contested = []v1.ContestedField{{Path: ".spec.replicas"}} },
	} {
		addon := addonWith("dns", v1.ConditionReady, "Ready")
		change(&addon)
		if got := (Gate{Strict: true}).Judge(Of(&addon, Freshness{})); got.State != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestADependencyStallCountsOnlyWhileItsCauseStands(t *testing.T) {
	stalled := func(name, reason string, dependencies ...string) v1.Addon {
		return addonWith(name, v1.ConditionStalled, reason, dependencies...)
	}
	edited := func(addon v1.Addon) v1.Addon {
		addon.Generation++
		return addon
	}
	for name, test := range map[string]struct {
		addons []v1.Addon
		want   output.Verdict
	}{
		"missing":          {[]v1.Addon{stalled("a", "DependencyMissing", "b")}, output.Stalled},
		"just created":     {[]v1.Addon{stalled("a", "DependencyMissing", "b"), {ObjectMeta: metav1.ObjectMeta{Name: "b", Generation: 1}}}, output.Reconciling},
		"a cycle":          {[]v1.Addon{stalled("a", "DependencyCycle", "b"), edited(stalled("b", "DependencyCycle", "a"))}, output.Stalled},
		"a cycle of one":   {[]v1.Addon{stalled("a", "DependencyCycle", "a")}, output.Stalled},
		"a cycle broken":   {[]v1.Addon{stalled("a", "DependencyCycle", "b"), edited(stalled("b", "DependencyCycle"))}, output.Reconciling},
		"failed":           {[]v1.Addon{stalled("a", "DependencyFailed", "b"), stalled("b", "RolledBack")}, output.Stalled},
		"mended two below": {[]v1.Addon{stalled("a", "DependencyFailed", "b"), stalled("b", "DependencyFailed", "c"), edited(stalled("c", "RolledBack"))}, output.Reconciling},
		"its own failure":  {[]v1.Addon{stalled("a", "RenderFailed", "b"), addonWith("b", v1.ConditionReady, "Ready")}, output.Stalled},
	} {
		if got := worldOf(test.addons...).Of(&test.addons[0], Freshness{}); got.State != test.want {
			t.Errorf("%s: %+v, want %s", name, got, test.want)
		}
	}
}
