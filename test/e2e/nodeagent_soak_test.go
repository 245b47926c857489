package e2e

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/poll"
)

func TestSoakGoodAgentsPassWhileNodesAndPodsComeAndGo(t *testing.T) {
	t.Parallel()
	for stream := range soakCount[uint64](1, 2) {
		t.Run(fmt.Sprint("cluster ", stream), func(t *testing.T) { upgradeInAnyWeather(t, stream, soakCount(2, 100)) })
	}
}

func upgradeInAnyWeather(t *testing.T, stream uint64, upgrades int) {
	const nodes = 5
	c := startAgentCluster(exclusive(t), nodes, withProbes)
	c.jump = soakCount(c.jump, 5*time.Second)
	c.setBystanders(3 * nodes)
	agent := c.install(agentChart(), withName("agent"))
	w := &weather{cluster: c, random: rand.New(rand.NewPCG(c.faultSeed(), stream))}
	for number := range nodes {
		w.alive = append(w.alive, node.Name(number+1))
	}
	stop := w.start()
	defer stop()

	excused := 0
	for i := range upgrades {
		revision := agent.get().Status.Revision + 1
		agent.update(agentValues(fmt.Sprint("v", i)))
		var ended *v1.Addon
		c.hurry(func() {
			ended = agent.waitFor("the upgrade to end", func(addon *v1.Addon) bool {
				return addon.Status.Revision >= revision && addon.Status.Phase == "Complete"
			})
		})
		switch {
		case ended.Status.Revision == revision:
		case w.killedACanaryOf(agent, revision):
			excused++
		default:
			failures := agent.history(store.Failed)
			t.Errorf("a false alarm: %s", failures[len(failures)-1].Cause)
		}
	}
	stop()
	t.Logf("%d upgrades, of which %d failed as their canary node died; %d nodes died and were replaced, and %d pods crashed",
		upgrades, excused, len(w.died), w.crashes)
}

// weather is what befalls a cluster that is not the agent's doing. It goes by the operator's clock.
type weather struct {
	cluster *agentCluster
	random  *rand.Rand
	// agenda is what is yet to happen.
	agenda  []happening
	alive   []string
	crashes int
	// crashing has the names of the pods that are down.
	crashing sync.Map

	mu   sync.Mutex
	died []string
}

type happening struct {
	at time.Time
	do func(context.Context) error
}

func (w *weather) start() (stop func()) {
	c := w.cluster
	w.applyCrashes()
	c.t.Cleanup(func() { c.nodes.SetRule(c.namespace, nil) })
	w.within(30*time.Second, w.crashPod)
	w.within(time.Minute, w.killNode)
	ctx, cancel := context.WithCancel(c.ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for poll.Sleep(ctx, 50*time.Millisecond) == nil {
			if err := w.catchUp(ctx); err != nil && !errors.Is(err, context.Canceled) {
				c.t.Error(err)
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func (w *weather) catchUp(ctx context.Context) (err error) {
	agenda := w.agenda
	w.agenda = nil
	for _, next := range agenda {
		if next.at.After(w.cluster.clock.Now()) {
			w.agenda = append(w.agenda, next)
		} else {
			err = errors.Join(err, next.do(ctx))
		}
	}
	return err
}

func (w *weather) after(delay time.Duration, do func(context.Context) error) {
	w.agenda = append(w.agenda, happening{at: w.cluster.clock.Now().Add(delay), do: do})
}

func (w *weather) within(most time.Duration, do func(context.Context) error) {
	w.after(time.Duration(w.random.Int64N(int64(most))), do)
}

// killNode has one die. It is found lost after 50 seconds, another joins, and then it is deleted. Some time later the next one dies.
func (w *weather) killNode(context.Context) error {
	nodes := w.cluster.nodes
	i := w.random.IntN(len(w.alive))
	victim := w.alive[i]
	w.mu.Lock()
	w.died = append(w.died, victim)
	successor := fmt.Sprint("successor-", len(w.died))
	w.mu.Unlock()
	w.alive[i] = successor

	nodes.Kill(victim)
	w.after(50*time.Second, func(context.Context) error {
		nodes.Lose(victim)
		return nil
	})
	w.within(2*time.Minute, func(ctx context.Context) error { return nodes.Join(ctx, successor) })
	w.after(2*time.Minute, func(ctx context.Context) error {
		w.within(15*time.Minute, w.killNode)
		return nodes.Remove(ctx, victim)
	})
	return nil
}

// crashPod has a bystander crash for up to 90 seconds, on any node. The next crashes within two minutes.
func (w *weather) crashPod(context.Context) error {
	w.within(2*time.Minute, w.crashPod)
	pods := slices.DeleteFunc(w.cluster.pods.in(w.cluster.namespace), func(pod *corev1.Pod) bool { return pod.Labels["app"] != "bystander" })
	name := pods[w.random.IntN(len(pods))].Name
	w.crashes++
	w.crashing.Store(name, true)
	w.applyCrashes()
	w.within(90*time.Second, func(context.Context) error {
		w.crashing.Delete(name)
		w.applyCrashes()
		return nil
	})
	return nil
}

func (w *weather) applyCrashes() {
	w.cluster.nodes.SetRule(w.cluster.namespace, podsWhere(node.Break, func(pod *corev1.Pod) bool {
		_, crashing := w.crashing.Load(pod.Name)
		return crashing
	}))
}

// killedACanaryOf reports whether a node that was a revision's canary has died.
func (w *weather) killedACanaryOf(agent *testAddon, revision int64) bool {
	canaries := agent.history(store.CanaryStarted)
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(canaries, func(started store.Event) bool {
		words := strings.FieldsFunc(started.Message, func(r rune) bool { return strings.ContainsRune(" .,:", r) })
		return started.Revision == revision && slices.ContainsFunc(w.died, func(name string) bool { return slices.Contains(words, name) })
	})
}
