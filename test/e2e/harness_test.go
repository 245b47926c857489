package e2e

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/chartrepo"
	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/poll"
)

// patience is how long a test waits for anything. A passing test never uses it up.
var patience = 90 * time.Second

// harness is one test's view of a cluster. Its helpers fail the test, so call them from the test's own goroutine.
// A test gets one from shared, exclusive or isolated, each of which makes it parallel.
type harness struct {
	t   *testing.T
	ctx context.Context
	// name is unique to the test. It names its namespace, its Addon and its user; start other names with it.
	name string
	// namespace is where objects are looked for and Addons install. It exists, and starts out as name.
	namespace string
	// step is how far passTimers moves the clock at a time.
	step time.Duration
	*stage
}

// stage is what the views of one test have in common.
type stage struct {
	// Clients (h.Client, h.Clientset, h.Dynamic, h.Config, h.Kubeconfig) sign in as the test's own administrator.
	*cluster.Clients
	cluster *cluster.Cluster
	repo    *chartrepo.Repository
	// operator is the one that addonctl and history talk to: the last that the test made, or the shared one.
	operator *testOperator
	// operators is all of them, and sharing says that other tests use them before and after this one.
	operators []*testOperator
	sharing   bool
	// reused says that the cluster outlives the test.
	reused bool
	began  audit.Mark
	// On real nodes the operator is a pod and not one of operators. These give its user, and more for a failure's message.
	operatorPodUser string
	describeNodes   func(context.Context) string
}

// shared lends the test a cluster with an operator that is running. Other tests use them before and after it, but never at the same time.
// So no other test's addon can hold the turn for critical upgrades or fail a check of the cluster, and the clock is the test's to move.
// The test keeps to its own namespace and names, and neither stops the operator nor changes the nodes.
func shared(t *testing.T) *harness {
	t.Helper()
	takeTurn(t, sharedTurns)
	borrowed := borrow(t, spareWithOperator)
	h := newHarness(t, borrowed.start(t))
	operator, err := borrowed.startOperator()
	h.check(err)
	t.Cleanup(func() { h.check(h.handOver(borrowed)) })
	h.share(operator)
	return h
}

// share has the test use an operator that outlives it.
func (h *harness) share(operator *ballast.Operator) {
	h.sharing = true
	h.reused = true
	h.operator = &testOperator{Operator: operator, h: h}
	h.operators = []*testOperator{h.operator}
	h.t.Cleanup(h.sweep)
}

// exclusive lends the test a cluster, where it starts its own operators and may use kube-system
// and resize the nodes. What it and they create is deleted afterwards, apart from namespaces.
func exclusive(t *testing.T) *harness {
	t.Helper()
	takeTurn(t, exclusiveTurns)
	return alone(t)
}

// alone is exclusive without being parallel, so no other test runs meanwhile. It is for a test that keeps the operator
// computing for many seconds. With a tenth of the machine, such a test would run out of patience.
func alone(t *testing.T) *harness {
	t.Helper()
	h := newHarness(t, borrow(t, spareClusters).start(t))
	h.reused = true
	t.Cleanup(h.sweep)
	return h
}

// isolated gives the test a new cluster, which it may wreck. There is no operator, and no Addon CRD
// until it starts one or calls h.cluster.InstallCRD. Starting a cluster costs more than most tests do.
func isolated(t *testing.T, options ...cluster.Options) *harness {
	t.Helper()
	return newHarness(t, ownCluster(t, append(options, cluster.Options{})[0]))
}

func newHarness(t *testing.T, c *cluster.Cluster) *harness {
	t.Helper()
	name := uniqueName(t)
	h := &harness{t: t, ctx: t.Context(), name: name, namespace: name, step: longestTimer, stage: &stage{cluster: c, repo: chartrepo.Start()}}
	t.Cleanup(h.repo.Close)
	var err error
	h.Clients, err = c.Connect(name)
	h.check(err)
	h.began = h.mark()
	h.createNamespace(name)
	return h
}

var (
	testsNamed = new(atomic.Int32)
	notInAName = regexp.MustCompile(`^test|[^a-z0-9]`)
)

// uniqueName is short enough to build other names on, and is part of no other test's.
func uniqueName(t *testing.T) string {
	slug := notInAName.ReplaceAllString(strings.ToLower(t.Name()), "")
	return fmt.Sprintf("t%03d-%.16s", testsNamed.Add(1), slug)
}

// in returns a view whose namespace is another, such as kube-system.
func (h *harness) in(namespace string) *harness {
	view := *h
	view.namespace = namespace
	return &view
}

// with returns a view for a subtest.
func (h *harness) with(t *testing.T) *harness {
	view := *h
	view.t = t
	return &view
}

// check fails the test on an error.
func (h *harness) check(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func wantSame[T any](h *harness, what string, got, want T) {
	h.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		h.fail("%s (-want +got):\n%s", what, diff)
	}
}

// eventually waits until the condition returns nil. Its error should say what it saw instead.
func (h *harness) eventually(what string, condition func() error) {
	h.t.Helper()
	if err := poll.Until(h.ctx, patience, condition); err != nil {
		h.fail("waiting for %s: %v", what, err)
	}
}

// fail ends the test, and shows its Addons' status and what the operator printed about them.
func (h *harness) fail(format string, args ...any) {
	h.t.Helper()
	h.t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), h.describe())
}

func missingFrom(text string, parts []string) []string {
	// A part also counts if addonctl has wrapped a line in the middle of it.
	unwrapped := strings.Join(strings.Fields(text), " ")
	return slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return strings.Contains(text, part) || strings.Contains(unwrapped, part) })
}
