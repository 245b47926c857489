package rollout

import (
	"slices"
	"strings"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/canary"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store/progress"
)

var agent = object.Named("apps/v1", "DaemonSet", "ns", "agent")

var generations = map[canary.Template]int64{"": 1, canary.NewTemplate: 2, canary.OldTemplate: 3}

// fleet plays the DaemonSet's controller and three nodes. A pod that is deleted is replaced by the next reconcile.
type fleet struct {
	nodes    []*cluster.Node
	pods     map[string]*health.Pod
	template canary.Template
	// newPod edits each pod that is made from the new template. got has the nodes that have had one.
	newPod func(*health.Pod)
	got    []string
	silent bool
}

func withFleet(edits ...func(*fleet)) (*fleet, func(*scene)) {
	w := &fleet{pods: map[string]*health.Pod{}, newPod: func(*health.Pod) {}}
	for _, name := range []string{"a", "b", "c"} {
		w.join(name)
	}
	for _, edit := range edits {
		edit(w)
	}
	return w, func(s *scene) {
		s.Head.Canaries = []canary.Plan{{DaemonSet: agent, Generation: 1}}
		s.play = func(c Command) any { return w.play(s, c) }
	}
}

func withCanary(s *scene) {
	_, edit := withFleet()
	edit(s)
}

func (w *fleet) join(node string) {
	w.nodes = append(w.nodes, &cluster.Node{Name: node, Ready: true})
	w.makePod(node)
}

func (w *fleet) makePod(node string) {
	pod := &health.Pod{Node: node, Ready: true, TemplateHash: "old"}
	if w.template == canary.NewTemplate {
		pod.TemplateHash = "new"
		w.newPod(pod)
		w.got = append(w.got, node)
	}
	pod.TemplateGeneration = generations[w.template]
	pod.Name = pod.TemplateHash + "-" + node
	pod.UID = pod.Name
	w.pods[node] = pod
}

func (w *fleet) play(s *scene, command Command) any {
	switch c := command.(type) {
	case ListNodes:
		return NodeList{Nodes: w.nodes}
	case ListPods:
		var listed PodList
		for _, node := range w.nodes {
			listed.Pods = append(listed.Pods, w.pods[node.Name])
		}
		return listed
	case HoldDaemonSet:
		w.template = c.Template
		return HeldDaemonSet{Observed: canary.Observed{Template: c.Template, TemplateGeneration: generations[c.Template]}}
	case DeletePod:
		w.makePod(c.Name[len("old-"):])
	case ReadLease:
		if w.silent {
			return NodeLease{Renewal: cluster.Renewal{Version: "1"}}
		}
		return NodeLease{Renewal: cluster.Renewal{Version: s.Now.String()}}
	}
	return nil
}

func isCritical(s *scene) {
	s.Head.Critical = &Critical{}
	s.Head.HasBaseline = true
}

// harming has one of the cluster's checks give a wrong answer from when a condition holds.
func harming(name string, onCanaryNode bool, when func(*scene) bool) func(*scene) {
	return func(s *scene) {
		s.cluster = func(c Ask) check.Answer {
			if c.Probe.Name == name && when(s) {
				return check.Answer{Outcome: check.Wrong, Detail: "harm", OnCanaryNode: onCanaryNode}
			}
			return check.Answer{Outcome: check.Right}
		}
	}
}

func hasNewPod(s *scene) bool { return len(s.State.Canaries) > 0 && s.State.Canaries[0].Pod != "" }

func TestACanaryReachesOneNodeUntilItHasPassed(t *testing.T) {
	neverReady := func(w *fleet) { w.newPod = func(p *health.Pod) { p.Ready = false } }
	crashing := func(w *fleet) {
		w.newPod = func(p *health.Pod) { *p = health.Pod{Node: p.Node, TemplateHash: "new", NeverReady: true, Restarts: 3} }
	}
	nothing := func(*fleet) {}
	for name, test := range map[string]struct {
		fleet   func(*fleet)
		edit    func(*scene)
		want    string
		failure string
	}{
		"a good pod":                   {nothing, healthy, "52s Complete", ""},
		"one that is never ready":      {neverReady, healthy, "5m0s Canary", "on node a failed, so the other nodes keep their pods: after 5m0s, its pod is not ready"},
		"one that crashes":             {crashing, healthy, "1m30s Canary", "keeps crashing"},
		"one whose node goes silent":   {func(w *fleet) { w.silent = true }, healthy, "5m31s Canary", "the node has yet to renew its Lease"},
		"one that breaks its node":     {nothing, harming(cluster.Nodes, true, hasNewPod), "16s Canary", "check cluster-nodes: harm"},
		"one that breaks its network":  {nothing, harming(cluster.Network, true, hasNewPod), "31s Canary", "check cluster-network: harm"},
		"harm elsewhere, which lasts":  {nothing, harming(cluster.Addons, false, hasNewPod), "1m1s Canary", "check cluster-addons: harm"},
		"a network that never answers": {nothing, harming(cluster.Network, false, func(*scene) bool { return true }), "1m7s Complete", ""},
	} {
		w, withFleet := withFleet(test.fleet)
		s := at(progress.Baseline, isCritical, withFleet, test.edit)
		if story := s.story(); !strings.HasPrefix(story, test.want) {
			t.Errorf("%s: got %q, want %q", name, story, test.want)
		}
		if failure := s.State.Failure; (failure != nil) != (test.failure != "") || failure != nil && !strings.Contains(failure.Message, test.failure) {
			t.Errorf("%s: the failure is %v, want %q", name, failure, test.failure)
		}
		if !slices.Equal(w.got, []string{"a"}) {
			t.Errorf("%s: the new pod reached %v", name, w.got)
		}
	}
}

func TestANodeThatJoinsWhileTheNewTemplateIsLiveGetsTheOldPodBack(t *testing.T) {
	w, withFleet := withFleet()
	s := at(progress.Canary, withFleet, after(time.Second))
	w.join("d")
	after(2 * time.Second)(s)
	if !slices.Equal(w.got, []string{"a", "d"}) || w.pods["d"].TemplateHash != "old" || w.pods["a"].TemplateHash != "new" {
		t.Errorf("the new pod reached %v, and is now on a: %v, d: %v", w.got, w.pods["a"], w.pods["d"])
	}
}

func TestARevisionThatGoesBackSparesTheNodesThatNeverLeft(t *testing.T) {
	w, withFleet := withFleet()
	untouched := w.pods["b"]
	untouched.TemplateHash = "new"
	at(progress.Canary, withFleet, after(5*time.Second))
	if w.pods["b"] != untouched || !slices.Equal(w.got, []string{"a"}) {
		t.Errorf("node b has %v, and the canary's pod reached %v", w.pods["b"], w.got)
	}
}

func TestACanaryMovesOnlyOnce(t *testing.T) {
	w, withFleet := withFleet()
	s := at(progress.Canary, withFleet, holdOnFailure, after(5*time.Second))
	w.nodes[0].Leaving = true
	after(5 * time.Second)(s)
	if node := s.State.CanaryNode(); node != "b" || w.pods["a"].TemplateHash != "old" || s.State.Failure != nil {
		t.Fatalf("after a drain, the canary is on %q, the drained node has %v, and the failure is %v", node, w.pods["a"], s.State.Failure)
	}
	w.nodes = slices.Delete(w.nodes, 1, 2)
	if steps := s.reconcile(); !slices.Contains(steps, "CanaryFailed") || !slices.Contains(steps, "WithdrawCanaries") {
		t.Errorf("after a second loss: %v", steps)
	}
}

func TestACanaryIsWithdrawnOrSkipped(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*scene)
		want string
	}{
		"a suspension":    {func(s *scene) { s.Addon.Spec.Suspend = true }, "WithdrawCanaries"},
		"an invalid spec": {func(s *scene) { s.Spec.Invalid = trouble(problem.Terminal, problem.InvalidSpec).Problem }, "WithdrawCanaries"},
		"a deletion":      {deleted, "WithdrawCanaries"},
		"retry --now":     {annotated(v1.RetryAnnotation, "1/now"), "+Complete"},
		"canary.skip":     {func(s *scene) { s.Addon.Spec.Canary = &v1.Canary{Skip: true} }, "+Complete"},
	} {
		if steps := at(progress.Canary, withCanary, after(5*time.Second), test.edit).reconcile(); !slices.Contains(steps, test.want) {
			t.Errorf("%s: %v lacks %s", name, steps, test.want)
		}
	}
}

func TestTheClustersChecksJudgeACriticalUpgrade(t *testing.T) {
	isLive := func(s *scene) bool { return !s.State.Phase.Before(progress.Applying) }
	forHalfAMinute := func(s *scene) bool { return isLive(s) && s.Now.Second() < 30 && s.Now.Minute() == 0 }
	skipAll := func(s *scene) { s.Addon.Spec.Checks = []v1.Check{{Name: v1.ClusterChecks, Skip: true}} }
	for name, test := range map[string]struct {
		scene *scene
		want  string
	}{
		"no harm":                    {at(progress.Baseline, isCritical), "20s Complete =Ready"},
		"a dead webhook":             {at(progress.Baseline, isCritical, harming(cluster.Admission, false, isLive)), "15s Checking RollBack"},
		"another addon goes down":    {at(progress.Baseline, isCritical, harming(cluster.Addons, false, isLive)), "1m0s Checking RollBack"},
		"it comes back by itself":    {at(progress.Baseline, isCritical, harming(cluster.Addons, false, forHalfAMinute)), "50s Complete =Ready"},
		"harm, with the checks off":  {at(progress.Baseline, isCritical, skipAll, harming(cluster.Admission, false, isLive)), "0s Complete =Ready"},
		"harm by no critical change": {at(progress.Baseline, harming(cluster.Admission, false, isLive)), "0s Complete =Ready"},
	} {
		if story := test.scene.story(); !strings.HasPrefix(story, test.want) {
			t.Errorf("%s: got %q, want %q", name, story, test.want)
		}
	}
}

func TestARollbackThatCuresNothingSaysSo(t *testing.T) {
	for _, cures := range []bool{true, false} {
		s := at(progress.Complete, rolledBack, harming(cluster.DNS, false, func(*scene) bool { return !cures }))
		s.Head.Critical = &Critical{Harm: &Harm{Check: cluster.DNS}}
		after(20 * time.Second)(s)
		if steps := s.reconcile(); slices.Contains(steps, "Ask") {
			t.Errorf("it goes on asking: %v", steps)
		}
		if doubts := strings.Contains(Decide(s.Facts).Readiness.String(), "may not have been the cause"); doubts == cures {
			t.Errorf("cured: %v, and the status says %s", cures, Decide(s.Facts).Readiness)
		}
	}
}
