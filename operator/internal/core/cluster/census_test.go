package cluster

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
)

func TestOnlyNodesThatWereWellCountAsLost(t *testing.T) {
	for name, test := range map[string]struct {
		size, lost int
		canary     string
		each       func(*Node)
		want       check.Outcome
	}{
		"one":                     {size: 3, lost: 1, want: check.Right},
		"two":                     {size: 3, lost: 2, want: check.Wrong},
		"a twentieth":             {size: 100, lost: 5, want: check.Right},
		"more than that":          {size: 100, lost: 6, want: check.Wrong},
		"the canary":              {size: 100, lost: 1, canary: "0", want: check.Wrong},
		"a canary that's drained": {size: 3, lost: 2, canary: "0", each: func(n *Node) { n.Leaving = true }, want: check.Right},
		"those that joined since": {size: 3, lost: 2, each: func(n *Node) { n.Created = time.Unix(1, 0) }, want: check.Right},
		"with one that was down":  {size: 3, lost: 2, each: func(n *Node) { n.Name = "down" }, want: check.Right},
	} {
		var nodes []*Node
		for i := range test.size {
			nodes = append(nodes, &Node{Name: fmt.Sprint(i), Ready: true})
		}
		before := TakeCensus(append([]*Node{{Name: "down"}}, nodes...), nil, nil)
		for _, node := range nodes[:test.lost] {
			node.Ready = false
			if test.each != nil {
				test.each(node)
			}
		}
		if got := before.CheckNodes(nodes, test.canary); got.Outcome != test.want {
			t.Errorf("%s: the answer is %+v", name, got)
		}
	}
}

func TestAFewPodsOnTheCanaryNodeMayCrash(t *testing.T) {
	for _, test := range []struct {
		pods, lost int
		want       check.Outcome
	}{{0, 0, check.CannotAsk}, {1, 1, check.Wrong}, {3, 1, check.Right}, {3, 2, check.Wrong}, {40, 9, check.Right}, {40, 10, check.Wrong}} {
		pods := []*Neighbour{{UID: "was never ready"}}
		wereReady := []string{"has been deleted"}
		for i := range test.pods {
			pods = append(pods, &Neighbour{UID: fmt.Sprint(i), Ready: i >= test.lost})
			wereReady = append(wereReady, fmt.Sprint(i))
		}
		if got := CheckPods("a", wereReady, pods); got.Outcome != test.want {
			t.Errorf("%d of %d: the answer is %+v", test.lost, test.pods, got)
		}
	}
}

func TestOnlyWhatWasAvailableAndIsLeftAloneCountsAsLost(t *testing.T) {
	addon := func(name, phase string, status metav1.ConditionStatus) *v1.Addon {
		available := metav1.Condition{Type: v1.ConditionAvailable, Status: status, Reason: v1.ReasonNoReadyPods, Message: "no pod"}
		return &v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: v1.AddonStatus{Phase: phase, Conditions: []metav1.Condition{available}}}
	}
	before := TakeCensus(nil, []*APIService{{Name: "was up", Available: true}, {Name: "was down"}},
		[]*v1.Addon{addon("dns", "Complete", "True"), addon("rolls", "Complete", "True"), addon("was down", "Complete", "False")})

	addons := []*v1.Addon{addon("dns", "Complete", "False"), addon("rolls", "Waiting", "False"), addon("was down", "Complete", "False")}
	if got := before.CheckAddons(addons).Detail; got != "these Addons are no longer Available: dns (no pod)" {
		t.Errorf("the answer is %q", got)
	}
	if got := before.CheckAPIs([]*APIService{{Name: "was up"}, {Name: "was down"}}).Detail; got != "these APIServices are no longer available: was up" {
		t.Errorf("the answer is %q", got)
	}
}

func TestDNSOnTheCanaryNodeFailsNoSoonerThanItsNetwork(t *testing.T) {
	there := check.Answer{OnCanaryNode: true}
	if dns, network := Patience(DNS, there, true), Patience(Network, there, true); dns < network {
		t.Errorf("DNS has %v, and the network %v", dns, network)
	}
}

func TestTwoPodsThatCrashAmongOthersGetTimeToComeBack(t *testing.T) {
	pods := []*Neighbour{{UID: "a"}, {UID: "b"}, {UID: "c", Ready: true}, {UID: "d"}}
	for _, test := range []struct {
		wereReady []string
		want      time.Duration
	}{{[]string{"a", "b", "c"}, forFewPods}, {[]string{"a", "b"}, Briefly}, {[]string{"a", "b", "c", "d"}, Briefly}} {
		if got := Patience(Pods, CheckPods("node", test.wereReady, pods), true); got != test.want {
			t.Errorf("of %v: they get %v, want %v", test.wereReady, got, test.want)
		}
	}
}
