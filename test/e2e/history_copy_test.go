package e2e

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
)

var electionFlags = []string{"--leader-elect", "--lease-duration=4s"}

// promisedDelay is how old an event must be for the copy to have it. The short form may share its cores with other tests.
func promisedDelay(e store.Event) time.Duration {
	if e.Type == store.Scaled {
		return time.Minute
	}
	return soakCount(15*time.Second, 5*time.Second)
}

func TestSoakHistoryOutlivesTheLeadersDisk(t *testing.T) {
	h := exclusive(t)
	op, random := h.startOperator(electionFlags...), mathrand.New(mathrand.NewPCG(h.faultSeed(), 0))
	a := h.install(diffChart, withValues("replicas: 1"))
	h.waitCopied()
	var seen []store.Event
	kills, lost := soakCount(2, 50), 0
	for kill := range kills {
		for end, round := time.Now().Add(time.Duration(random.Int64N(int64(9*time.Second)))), 0; round == 0 || time.Now().Before(end); round++ {
			a.upgrade(withValues(fmt.Sprintf("{replicas: 1, text: 'round %d.%d'}", kill, round)))
			h.object("Deployment", "web").scale("autoscaler", 1+random.IntN(3))
			time.Sleep(time.Duration(random.Int64N(int64(time.Second))))
		}
		before := withoutPasses(op.events(store.Query{}))
		killed := time.Now()
		op.kill()
		h.check(os.RemoveAll(op.DataDir))
		op.start()

		after := withoutPasses(op.events(store.Query{}))
		kept := 0
		for kept < len(before) && kept < len(after) && before[kept].Cursor() == after[kept].Cursor() {
			kept++
		}
		wantSame(h, "the events that were kept", after[:kept], before[:kept])
		gap := after[slices.IndexFunc(after, func(e store.Event) bool { return e.Type == store.Gap && e.Time.After(killed) })]
		for _, e := range before[kept:] {
			// A Gap that was lost is inside the next.
			if killed.Sub(e.Time) > promisedDelay(e) || e.Time.Before(gap.Memo.Since) || e.Memo.Since.Before(gap.Memo.Since) && e.Type == store.Gap && e.Addon == "" {
				h.fail("kill %d, at %s, lost %+v; the Gap is %+v", kill, killed, e, gap)
			}
		}
		seen, lost = after, lost+len(before)-kept
	}
	for i := 1; i < len(seen); i++ {
		if seen[i].Seq <= seen[i-1].Seq || seen[i].Time.Before(seen[i-1].Time) {
			h.fail("%+v follows %+v", seen[i], seen[i-1])
		}
	}
	t.Logf("%d kills: %d events kept, once and in order; %d lost, each inside a Gap", kills, len(seen), lost)
}

func TestANewNodeRemembersFightsAndItsGapCoversOnlyTheMove(t *testing.T) {
	h := exclusive(t)
	op := h.startOperator(electionFlags...)
	a := h.install(diffChart)
	settings := h.object("ConfigMap", "settings")
	edit := func() { settings.patch("rival", "data: {text: mine}") }
	for repairs := range 3 {
		edit()
		a.waitEvents(store.Repaired, repairs+1)
	}
	h.waitCopied()
	quiet := time.Now()
	h.eventually("the Lease to vouch for the quiet since", func() error {
		var list struct{ Gaps []struct{} }
		if h.run(h.historyUnaided("history", "--copy", "--since", quiet.Format(time.RFC3339Nano), "-o", "json")).decode(&list); list.Gaps != nil {
			return fmt.Errorf("the copy ends before")
		}
		return nil
	})
	op.kill()
	h.check(os.RemoveAll(op.DataDir))
	op.start()
	if gaps := op.logged(store.Gap); len(gaps) != 2 || gaps[1].Memo.Since.Before(quiet) {
		h.fail("want a second Gap that begins after %s, got %+v", quiet, gaps)
	}
	edit()
	a.waitCondition(v1.ConditionContested, "", "rival")
	wantSame(h, "the repairs", len(a.history(store.Repaired)), 3)

	// A leader that is told to stop copies its last events first.
	a.upgrade(withValues("image: 'web:2'"))
	before := withoutPasses(a.history())
	op.stop()
	h.check(os.RemoveAll(op.DataDir))
	op.start()
	wantSame(h, "the history after a drain", withoutPasses(a.history())[:len(before)], before)
}

func TestHistoryNeedsNeitherTheOperatorNorSecrets(t *testing.T) {
	h := exclusive(t)
	op := h.startOperator()
	a := h.install(diffChart)
	reader, err := h.cluster.User(h.name + "-reader")
	h.check(err)
	h.kubectl("create", "clusterrole", h.name, "--verb=get,list", "--resource=addons.ballast.sh,addonhistories.ballast.sh,deployments,configmaps,services")
	h.kubectl("create", "clusterrolebinding", h.name, "--clusterrole", h.name, "--user", reader.Name)
	as := func(args ...string) commandResult {
		return h.run(h.historyUnaided(append(args, "--kubeconfig", reader.Kubeconfig)...))
	}
	h.waitCopied()
	then := time.Now()
	follower := h.background(h.historyUnaided("history", "--follow", "--kubeconfig", reader.Kubeconfig))
	h.waitPrinted(follower, "Revision 1 is healthy.")
	a.upgrade(withValues("image: 'web:2'"))
	h.waitPrinted(follower, "Revision 2 is healthy.")
	wantSame(h, "how often the follower told of revision 1", strings.Count(follower.Output(), "Revision 1 is healthy."), 1)
	events := h.waitCopied()

	// A settled cluster and a restart cost no write.
	mark := h.mark()
	op.restart()
	h.passTimers()
	op.stop()
	h.wantEmpty("writes", h.audited(mark).By(op.User.Name).Work().Writes())

	wantSame(h, "the copy", as("history", "--limit=0", "-o", "json").wantCode(0).wantOutput("the copy of history").events(), events)
	var status struct{ Status v1.AddonStatus }
	as("status", h.name, "--at", then.Format(time.RFC3339Nano), "-o", "json").wantCode(0).decode(&status)
	wantSame(h, "the revision then", status.Status.Revision, 1)
	const ofCopy = "This is the copy of history"
	blamed := as("blame", h.name).wantCode(0).wantOutput("Deployment "+h.namespace+"/web", "You do not have permission to read it.", ofCopy)
	if strings.Contains(blamed.Stderr, "cannot be read") {
		h.fail("blame did without the copy: %s", blamed.Stderr)
	}
	h.run(h.historyUnaided("history", h.name)).wantCode(0).wantOutput("web:1 → web:2", ofCopy)
	a.update(withValues("image: 'web:3'"))
	h.run(h.historyUnaided("wait", h.name, "--timeout=0")).wantCode(3).wantOutput("Revision 2 is healthy.", ofCopy)
}

func TestARefusedCopyDelaysNoRepairAndADamagedOneIsAGap(t *testing.T) {
	h := exclusive(t)
	op, proxy := h.newProxiedOperator("--history-copy-size=1Mi")
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if strings.Contains(r.URL.Path, "/addonhistories") && r.Method != http.MethodGet {
			http.Error(w, "etcdserver: mvcc: database space exceeded", http.StatusInternalServerError)
			return
		}
		apiServer.ServeHTTP(w, r)
	})
	op.start()
	a := h.install(chartOf(chartConfigMap("settings", ` {{ range $i, $v := .Values.texts }}k{{ $i }}: {{ $v }}, {{ end }}`)), withValues("texts: [a]"))
	op.waitMetric("ballast_history_copy_failing", 1)
	settings := h.object("ConfigMap", "settings")
	settings.patch("someone", "data: {k0: b}")
	settings.waitField(".data.k0", "a")
	proxy.Intercept(nil)
	h.waitCopied()
	op.waitMetric("ballast_history_copy_failing", 0)

	// Each upgrade logs about 150 KiB that do not compress.
	for range 10 {
		var texts []string
		for range 30 {
			text := "x"
			for range 140 {
				text += rand.Text()
			}
			texts = append(texts, text)
		}
		a.upgrade(withValues("texts: [" + strings.Join(texts, ", ") + "]"))
	}
	h.waitCopied()
	h.eventually("the copy to be trimmed", func() error {
		size := 0
		for _, segment := range h.segments() {
			size += len(fmt.Sprint(segment.Object["data"]))
		}
		if size > 1<<20 || h.segments()[0].GetName() == "segment-00000001" {
			return fmt.Errorf("it has %d bytes", size)
		}
		return nil
	})
	h.run(h.historyUnaided("history", "--copy", "--limit=0", "--type=Gap,Healthy")).wantCode(0).wantOutput("keeps nothing older", "Revision 11 is healthy.")

	op.stop()
	segments := h.segments()
	last := segments[len(segments)-1]
	last.Object["data"] = "not base64"
	_, err := h.copyClient().Update(h.ctx, &last, metav1.UpdateOptions{})
	h.check(err)
	h.in(ballast.Namespace).create("someone", `{apiVersion: ballast.sh/v1, kind: AddonHistory, metadata: {name: stray, annotations: {ballast.sh/segment: "["}}}`)
	h.check(os.RemoveAll(op.DataDir))
	op.start()
	a.upgrade(withValues("texts: [c]"))
	for _, source := range [][]string{{"history"}, {"history", "--copy"}} {
		h.waitCopied()
		h.run(h.historyUnaided(append(source, "--limit=0", "--type=Gap,Healthy")...)).wantCode(0).wantOutput("is damaged", "Revision 12 is healthy.")
	}
}

func TestNoCopyIsKeptOnRequest(t *testing.T) {
	h := exclusive(t)
	op := h.startOperator("--history-copy-size=0")
	h.install(diffChart)
	op.stop()
	h.wantEmpty("requests about the copy", h.audited(h.began).By(op.User.Name).Copying())
	h.run(h.historyUnaided("history")).wantCode(4).wantOutput("seems to be down", "has no copy of history")
}
