package simulation

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
)

var goodUpgrades = flag.Uint64("good-upgrades", 10, "how many good upgrades to make in a restless cluster")

// The restless cluster has so many nodes at first. Each of the rest is the mean time between two such events in it.
const (
	restlessNodes = 20
	joinsEvery    = 10 * time.Minute
	diesEvery     = 10 * time.Minute
	crashesEvery  = 20 * time.Second
	// deadNodeStays is how long it takes until a dead node is deleted.
	deadNodeStays = 4 * time.Minute
)

// churn plays one step of a restless cluster.
func (w *nodeWorld) churn() {
	if w.oneIn(int(joinsEvery / tick)) {
		w.addNode()
	}
	// The manual lets one node in twenty be lost, and no more.
	if w.oneIn(int(diesEvery/tick)) && !slices.ContainsFunc(w.nodes, func(n *node) bool { return !n.isAlive() }) {
		w.kill(pick(w.world, w.nodes...))
	}
	if w.oneIn(int(crashesEvery / tick)) {
		w.crashTenant(pick(w.world, w.nodes...))
	}
	for _, n := range slices.Clone(w.nodes) {
		if !n.isAlive() && w.clock.Since(n.diedAt) > deadNodeStays {
			w.deleteNode(n)
		}
	}
}

func TestNoGoodUpgradeFailsInARestlessCluster(t *testing.T) {
	t.Parallel()
	var canariesDied, deaths int
	for seed := range *goodUpgrades {
		w := newNodeWorld(seed, 1, restlessNodes, true)
		web := w.agents[0]
		web.spec.Timeout = nil
		web.wanted.MaxUnavailable = 2
		if failure := w.play(func() {
			w.install()
			web.upgradeTo(good + "-2")
			var canary *node
			w.runUntil(time.Hour, "the upgrade has ended", func() bool {
				w.churn()
				if n := web.canaryNode(); n != nil {
					canary = n
				}
				return web.isUpToDate() || web.newest().isRollback()
			})
			deaths += strings.Count(fmt.Sprint(w.trace), " dies")
			switch {
			case web.says(v1.ConditionReady):
			case canary != nil && !canary.isAlive():
				canariesDied++
			default:
				w.run(10 * time.Second)
				web.failf("it has failed: %s", web.standing())
			}
		}); failure != "" {
			t.Errorf("seed %d: %s", seed, failure)
		}
	}
	t.Logf("%d nodes died in %d upgrades, of which %d failed with their canary node", deaths, *goodUpgrades, canariesDied)
}
