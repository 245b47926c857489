package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ballast.sh/ballast/operator/internal/controller"
	"ballast.sh/ballast/operator/internal/core/cluster"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// The files nodes_*_test.go have a second family of seeds, for critical upgrades. It has the same server, operator and log. Its addons
// are agents, which run a DaemonSet on nodes that come and go.

// tick is the step in which time passes. The operator's timers fire up to that late.
const tick = 2 * time.Second

// nodeWorld is a world with nodes. Time passes in it through run, and not through wait.
type nodeWorld struct {
	*world

	agents []*agent
	nodes  []*node
	// joined counts the nodes that there have been.
	joined int
	// hasProbes is not set for an operator that runs outside the cluster.
	hasProbes bool
	// lagging has the watches deliver only now and then.
	lagging bool
	// stirred is set while the controllers and the kubelets may have something to do. Otherwise they look at each heartbeat.
	stirred   bool
	heartbeat time.Time
	// crashedUntil says for how long a pod is down for a reason of its own.
	crashedUntil map[object.ID]time.Time
	// hung is a pod that does not stop when it is deleted.
	hung object.ID
	// modes has what each agent's pod last read from its settings, by its UID.
	modes map[string]string
}

// newNodeWorld returns a cluster that has no Addons yet.
func newNodeWorld(seed uint64, agents, nodes int, hasProbes bool) *nodeWorld {
	w := &nodeWorld{world: newWorld(seed, agents), hasProbes: hasProbes, crashedUntil: map[object.ID]time.Time{}, modes: map[string]string{}}
	w.server.hasNodes = true
	w.server.changed = w.changed
	w.server.admit = w.admit
	w.equip = func(outside *controller.World) {
		outside.Renderer = agentChart{}
		if hasProbes {
			outside.Prober = cluster.Prober{Namespace: operatorNamespace, Image: good}
		}
	}
	for _, a := range w.addons {
		w.agents = append(w.agents, newAgent(w, a))
	}
	for range nodes {
		w.addNode()
	}
	w.startOperator()
	return w
}

func (w *nodeWorld) changed(id object.ID, old, next *stored) {
	w.watches.changed(id, old, next)
	if id.Kind == "Lease" {
		return
	}
	w.stirred = true
	for _, a := range w.agents {
		a.witness(change{id: id, old: old.fields(), next: next.fields()})
	}
}

// admit also fills in what the API server does.
func (w *nodeWorld) admit(id object.ID, next field.Tree) error {
	switch {
	case id.Is("Pod") && w.hasDeadWebhook():
		return apierrors.NewInternalError(errors.New(`failed calling webhook "guard": no endpoints available`))
	case id.Is("Service"):
		field.Set(next, field.Named("spec", "clusterIP"), fmt.Sprintf("10.96.%d.%d", w.version/256, w.version%256))
	case id.IsDaemonSet():
		defaultDaemonSet(w.get(id), next)
	}
	return nil
}

func (w *nodeWorld) hasDeadWebhook() bool {
	return slices.ContainsFunc(w.agents, func(a *agent) bool { return is(a.liveWebhook(), dead) })
}

// run lets time pass.
func (w *nodeWorld) run(d time.Duration) {
	for end := w.clock.Now().Add(d); w.clock.Now().Before(end); w.clock.Step(tick) {
		w.runOperator()
		w.runCluster()
	}
	w.runOperator()
	must(0, w.log.Sync(context.Background()))
}

// runUntil fails if what is awaited takes longer than the limit.
func (w *nodeWorld) runUntil(limit time.Duration, what string, done func() bool) {
	for end := w.clock.Now().Add(limit); !done(); w.run(tick) {
		if w.clock.Now().After(end) {
			w.failf("after %s, it is not so that %s%s", limit, what, w.describe())
		}
	}
}

func (w *nodeWorld) describe() (text string) {
	for _, a := range w.agents {
		text += "\n  " + a.name + ": " + a.standing()
	}
	return text
}

func (w *nodeWorld) runOperator() {
	if !w.lagging {
		w.drain()
		return
	}
	for range 4 * len(w.agents) {
		w.watches.deliver(func() bool { return w.oneIn(8) })
		w.step()
	}
}

// runCluster plays the controller manager, the scheduler and the kubelets for one step.
func (w *nodeWorld) runCluster() {
	if !w.clock.Now().Before(w.heartbeat) {
		w.heartbeat = w.clock.Now().Add(leaseInterval)
		w.renewLeases()
		w.stirred = true
	}
	if !w.stirred {
		return
	}
	w.stirred = false
	w.collectGarbage()
	w.placePods()
	for _, n := range w.nodes {
		w.runKubelet(n)
	}
	for _, a := range w.agents {
		a.runDaemonSet()
	}
	for _, a := range w.agents {
		a.checkSpread()
	}
}

// collectGarbage deletes the objects whose owner has gone.
func (w *nodeWorld) collectGarbage() {
	uids := make(map[string]bool, len(w.objects))
	for _, o := range w.objects {
		uids[uidOf(o.tree)] = true
	}
	isOrphan := func(id object.ID) bool {
		owners := field.At[[]any](w.get(id), "metadata", "ownerReferences")
		return owners != nil && !uids[field.At[string](owners[0], "uid")]
	}
	for _, id := range w.listWhere(isOrphan) {
		w.delete(id)
	}
}

// ownedBy returns the metadata of an object that goes with another.
func ownedBy(owner field.Tree) field.Tree {
	return field.Tree{"ownerReferences": []any{field.Tree{"kind": owner["kind"], "uid": uidOf(owner)}}}
}
