package canary

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"

	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/health"
)

func TestHealthyWorkersGoFirst(t *testing.T) {
	nodes := []*cluster.Node{
		{Name: "ailing", Ready: true},
		{Name: "control", Ready: true, Labels: labels.Set{"node-role.kubernetes.io/control-plane": ""}},
		{Name: "dead"},
		{Name: "drained", Ready: true, Leaving: true},
		{Name: "spare", Ready: true, Labels: labels.Set{"pool": "spare"}},
		{Name: "worker", Ready: true},
	}
	var pods []*health.Pod
	for _, node := range nodes {
		pods = append(pods, &health.Pod{Node: node.Name, Ready: node.Name != "ailing"})
	}
	nodes = append(nodes, &cluster.Node{Name: "has no pod", Ready: true})
	for name, test := range map[string]struct{ got, want []string }{
		"by default":           {Candidates(nodes, pods, nil, ""), []string{"spare", "worker", "control", "ailing"}},
		"after another canary": {Candidates(nodes, pods, nil, "control"), []string{"control", "spare", "worker", "ailing"}},
		"with a selector":      {Candidates(nodes, pods, labels.Set{"pool": "spare"}, ""), []string{"spare"}},
	} {
		if diff := cmp.Diff(test.want, test.got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestANodeIsWeighedByItsOtherReadyPods(t *testing.T) {
	own := &cluster.Neighbour{UID: "own", Ready: true}
	a := &cluster.Neighbour{UID: "a", Ready: true}
	b := &cluster.Neighbour{UID: "b", Ready: true}
	for want, pods := range map[Fitness][]*cluster.Neighbour{
		Empty: {own, {UID: "unready"}}, Sparse: {own, a, b}, Fit: {a, b, {Ready: true}}, HasOperator: {a, b, {IsOperator: true}},
		Full: {own, a, b, {Ready: true}},
	} {
		if got, _ := Weigh(&cluster.Node{MostPods: 4}, pods, []*health.Pod{{UID: "own"}}); got != want {
			t.Errorf("the fitness is %d, want %d", got, want)
		}
	}
}
