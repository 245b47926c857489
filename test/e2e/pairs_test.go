package e2e

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/audit"
)

// Each pair takes its steps with the real Helm and with Ballast, side by side in one cluster.
// After each step the two must have the same objects, and must have run the same hooks in the same order.
// Ballast must also have kept whatever Helm has kept of the neighbours' writes, and have had nothing to repair.
func TestSoakChartPairsEndAsUnderHelm(t *testing.T) {
	host := exclusive(t)
	host.useScheduler()
	host.startOperator()
	webhook := host.startPairWebhook()
	first := soakCount(1, rand.Uint64N(1e9))
	if text := os.Getenv("BALLAST_SEED"); text != "" {
		var err error
		if first, err = strconv.ParseUint(text, 10, 64); err != nil {
			t.Fatal(err)
		}
	}
	turns := make(chan struct{}, 8)
	for i := range soakCount[uint64](4, 300) {
		t.Run(fmt.Sprint(first+i), func(t *testing.T) {
			takeTurn(t, turns)
			comparePair(host.guest(t), webhook, first+i)
		})
	}
}

// guest is shared, for a subtest that uses this test's cluster and operator.
func (h *harness) guest(t *testing.T) *harness {
	guest := newHarness(t, h.cluster)
	guest.share(h.operator.Operator)
	return guest
}

// pairSpec turns off what Helm has no match for, and what would have the pairs wait for each other.
const pairSpec = "{deletionPolicy: Delete, onFailure: Hold, checks: [{name: cluster, skip: true}], canary: {skip: true}}"

// pairTrial is a pair on its way through its steps.
type pairTrial struct {
	h             *harness
	helm, ballast pairSide
	// objects are Ballast's after the last step.
	objects map[pairID]objectTree
}

func comparePair(h *harness, webhook *pairWebhook, seed uint64) {
	pair := generatePair(seed)
	h.t.Cleanup(func() {
		if h.t.Failed() {
			h.t.Logf("%s\nTo replay: BALLAST_SEED=%d go test ./test/e2e -count=1 -run 'ChartPairs/^%[2]d$'", pair.describe(), seed)
		}
	})
	p := pairTrial{h: h, helm: newPairSide(h.in(h.name+"-helm"), &pair), ballast: newPairSide(h, &pair)}
	p.ballast.needsOperator = true
	for _, side := range []pairSide{p.helm, p.ballast} {
		webhook.sides.Store(side.h.namespace, side)
		defer webhook.sides.Delete(side.h.namespace)
	}
	for i, step := range pair.steps {
		if i > 0 {
			p.helm.letNeighboursWrite(seed<<2 + uint64(i))
			p.ballast.letNeighboursWrite(seed<<2 + uint64(i))
		}
		mark := h.mark()
		p.takeWithBallast(step)
		if repairs := h.addon(h.name).history(store.Repaired, store.Contested); len(repairs) > 0 {
			h.fail("by the end of the %s, Ballast has undone a neighbour's write: %s %+v", step.operation, repairs[0].Message, repairs[0].Changes)
		}
		result := p.takeWithHelm(step)
		switch {
		case step.fails && strings.Contains(result.Stderr, "BackoffLimitExceeded"):
			// The hooks are cleaned up after the failure is reported.
			h.eventually("the same objects as Helm's", func() error { return p.compare(step, mark) })
		case result.Code != 0 && helmRefusal.MatchString(result.Stderr):
			h.t.Logf("Ballast has made the %s that Helm refuses: %s", step.operation, result.Stderr)
			return
		default:
			result.wantCode(0)
			if err := p.compare(step, mark); err != nil {
				h.fail("after the %s: %v", step.operation, err)
			}
		}
	}
}

func (p *pairTrial) takeWithHelm(step pairStep) commandResult {
	h := p.helm.h
	args := []string{"uninstall", h.namespace}
	switch step.operation {
	case "install", "upgrade":
		folder := h.writeFiles(p.helm.files(step.to).With(chartFiles{"given.yaml": step.to.values}))
		args = []string{step.operation, h.namespace, folder, "--values", filepath.Join(folder, "given.yaml"), "--disable-openapi-validation"}
	case "rollback":
		args = []string{"rollback", h.namespace, "1"}
	}
	return h.run(h.command("helm", args...))
}

func (p *pairTrial) takeWithBallast(step pairStep) {
	h := p.h
	addon := h.addon(h.name)
	switch step.operation {
	case "install":
		h.createAddon(p.ballast.files(step.to), withValues(step.to.values), withSpec(pairSpec))
	case "upgrade":
		addon.setChart(p.ballast.files(step.to), withValues(step.to.values))
	case "rollback":
		h.addonctl("rollback", h.name, "--timeout="+patience.String()).wantCode(0)
		return
	case "delete":
		addon.delete()
		addon.waitGone()
		return
	}
	ended := addon.waitFor("Ready or Stalled", addonHasEnded)
	wantSame(h, "Ready after the "+step.operation, addonIsReady(ended), !step.fails)
}

// compare describes how Ballast's side differs from Helm's, beyond the known differences.
func (p *pairTrial) compare(step pairStep, since audit.Mark) error {
	helmWrites, ballastWrites := p.h.ownWrites(since).Accepted(), p.h.objectWrites(since)
	var report strings.Builder
	if diff := cmp.Diff(p.helm.creations(step, helmWrites), p.ballast.creations(step, ballastWrites)); diff != "" {
		fmt.Fprintf(&report, "hooks that ran, and objects that were made again (-Helm +Ballast):\n%s", diff)
	}
	objects, written := map[pairID]objectTree{}, p.helm.targets(helmWrites)
	for _, id := range p.ballast.pair.ids {
		got, kept := p.ballast.read(id)
		want, marks := p.helm.read(id)
		lost := slices.DeleteFunc(marks, func(mark string) bool { return slices.Contains(kept, mark) })
		if got != nil && p.objects[id] != nil && len(lost) > 0 {
			fmt.Fprintf(&report, "%s has lost what it keeps under Helm: %s\n", id, lost)
		}
		if made := p.ballast.timesMade(id, ballastWrites); made > max(1, p.helm.timesMade(id, helmWrites)) {
			fmt.Fprintf(&report, "%s was made %d times\n", id, made)
		}
		s := objectStep{
			id: id, operation: step.operation, from: step.from.rendered(id), to: step.to.rendered(id),
			before: p.objects[id], got: got, want: want, marks: kept, restored: p.ballast.pair.neighbours.backup,
		}
		if !slices.Contains(written, id) {
			s.want = s.before // A known difference lasts for as long as Helm leaves the object alone.
		}
		for _, difference := range knownDifferences {
			if difference.applies(s) {
				s.want = difference.want(s)
			}
		}
		if diff := cmp.Diff(s.want, s.got); diff != "" {
			fmt.Fprintf(&report, "%s (-Helm +Ballast):\n%s", id, diff)
		}
		objects[id] = s.got
	}
	if report.Len() > 0 {
		return errors.New(report.String())
	}
	p.objects = objects
	return nil
}

// creations lists, in order, the hooks that a step has created, and any object that it should have changed in place.
func (s pairSide) creations(step pairStep, writes audit.Requests) (names []string) {
	for _, id := range s.targets(writes.Where(created)) {
		if to := step.to.rendered(id); to.place == inHooks || to.managed() && to.place == step.from.rendered(id).place {
			names = append(names, id.String())
		}
	}
	return names
}

func (s pairSide) timesMade(id pairID, writes audit.Requests) int {
	return len(slices.DeleteFunc(s.targets(writes.Where(created)), func(other pairID) bool { return other != id }))
}

func (p chartPair) describe() string {
	var text strings.Builder
	fmt.Fprintf(&text, "=== neighbours %+v\n", p.neighbours)
	for _, chart := range []pairChart{p.old, p.new} {
		fmt.Fprintf(&text, "=== version %s, with the values %s\n", chart.version, chart.values)
		files := chart.files(sideName)
		for _, name := range slices.Sorted(maps.Keys(files)) {
			fmt.Fprintf(&text, "== %s\n%s", name, files[name])
		}
	}
	return text.String()
}
