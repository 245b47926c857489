package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
)

func TestRequestsThatHangHoldUpNoOtherAddon(t *testing.T) {
	h := exclusive(t)
	operator, proxy := h.newProxiedOperator("--request-timeout=1h")
	operator.start()
	const stuck = 12
	chart := h.publish("any", chartOf(chartConfigMap(releaseName, "colour: red")))
	for i := range stuck {
		h.install(nil, withName(fmt.Sprint("stuck-", i)), withChart(chart))
	}
	h.install(nil, withName("other"), withChart(chart))

	var hanging atomic.Int32
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/configmaps/stuck-") {
			hanging.Add(1)
			<-r.Context().Done()
			return
		}
		apiServer.ServeHTTP(w, r)
	})
	for i := range stuck {
		h.object("ConfigMap", fmt.Sprint("stuck-", i)).patch("someone", "data: {colour: blue}")
	}
	h.object("ConfigMap", "other").patch("someone", "data: {colour: blue}")
	h.object("ConfigMap", "other").waitField(".data.colour", "red")
	h.eventually("each of the others to be tried", func() error {
		if n := hanging.Load(); n != stuck {
			return fmt.Errorf("%d requests hang", n)
		}
		return nil
	})
}

func TestARefusalWhoseTextVariesIsBackedOffAndLoggedOnce(t *testing.T) {
	h := exclusive(t)
	_, clock := h.startOperatorWithClock()
	webhook := h.webhook("configmaps")
	h.apply("admin", webhook.manifest)
	a := h.install(chartOf(chartSetting))
	webhook.waitInEffect(h.object("ConfigMap", "settings"))
	var denials atomic.Int32
	webhook.deny.Store(new(func(string) string { return fmt.Sprint("denied, see request ", denials.Add(1)) }))

	a.update(withValues("setting: new"))
	a.waitStalled("Refused", "denied, see request")
	for range 3 {
		h.settle()
		clock.Step(10 * time.Second)
	}
	h.settle()
	if n := denials.Load(); n < 3 || n > 15 {
		t.Errorf("there were %d dry runs in half a minute", n)
	}
	wantSame(h, "the stalls in history", len(a.history(store.Stalled)), 1)
}

func TestARivalThatRewritesThousandsOfKeysIsOneChangeAndOneFight(t *testing.T) {
	h := shared(t)
	a := h.install(chartOf(chartConfigMap("big", ` {{ range until 3000 }}key{{ . }}: ours, {{ end }}`)))
	var theirs strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&theirs, "key%d: theirs, ", i)
	}
	big := h.object("ConfigMap", "big")
	rewrite := func() { big.patch("rival", "data: {"+theirs.String()+"}") }
	for i := 1; i <= 3; i++ {
		rewrite()
		repair := a.waitEvents(store.Repaired, i)[i-1]
		wantSame(h, "the repair's changes", len(repair.Changes), 1)
		big.waitField(".data.key2999", "ours")
	}
	rewrite()
	a.waitCondition(v1.ConditionContested, "", ".data in ConfigMap", "rival")
	wantSame(h, "the contested fields", len(a.get().Status.Contested), 1)
	h.before(firstContestedTry).wantNoRequests(h.settle())
}

func TestRapidEditsUnderDriftReportAreCoalesced(t *testing.T) {
	h := exclusive(t)
	_, clock := h.startOperatorWithClock()
	a, settings := h.install(chartOf(chartSetting), withSpec("{drift: Report, values: {setting: ours}}")), h.object("ConfigMap", "settings")
	mark := h.settle()
	const edits = 200
	for i := range edits {
		settings.patch("someone", fmt.Sprintf("data: {setting: edit-%d}", i))
	}
	h.settle()
	clock.Step(2 * time.Minute)
	h.eventually("the last edit to be reported", func() error {
		changes := a.changesTo(store.Drifted, ".data.setting")
		if len(changes) == 0 || string(changes[len(changes)-1].From) != fmt.Sprintf(`"edit-%d"`, edits-1) {
			return fmt.Errorf("the reports are %s", changes)
		}
		return nil
	})
	// Reads and dry runs are not counted: one that an edit overtakes is made again, so their number depends on timing.
	if events, writes := len(a.history(store.Drifted)), len(h.requests(mark).Resource("addons")); events > 20 || writes > 20 {
		t.Errorf("%d edits made %d events and %d status writes", edits, events, writes)
	}
}

var heapInUse = regexp.MustCompile(`# HeapAlloc = (\d+)`)

func TestPrunedObjectsAreFreed(t *testing.T) {
	h := alone(t)
	operator := h.startOperator("--pprof")
	wantHeap := func(what string, holds func(mebibytes int) bool) (mebibytes int) {
		h.eventually(what, func() error {
			_, profile := h.httpGet("http://"+operator.MetricsAddr+"/debug/pprof/heap?gc=1&debug=1", "")
			bytes, err := strconv.Atoi(heapInUse.FindStringSubmatch(profile)[1])
			if mebibytes = bytes >> 20; err == nil && !holds(mebibytes) {
				return fmt.Errorf("the heap has %d MiB", mebibytes)
			}
			return err
		})
		return mebibytes
	}
	a := h.install(chartOf(chartSetting))
	before := wantHeap("a profile", func(int) bool { return true })
	// Aliases make each object a megabyte. Parsing that much YAML under the race detector would use up a render's CPU time.
	const megabyte = `text: &text {{ repeat 50000 "x" }}{{ range until 19 }}, copy{{ . }}: *text {{ end }}`
	a.setChart(chartOf(chartSetting, "{{ range until 12 }}", chartConfigMap("big-{{ . }}", megabyte), "{{ end }}"))
	a.waitReady()
	wantHeap("the objects to be in memory", func(now int) bool { return now > before+12 })

	a.setChart(chartOf(chartSetting))
	a.waitReady()
	wantHeap("the objects to be freed", func(now int) bool { return now < before+6 })
}

// withoutBookmarks drops the bookmarks from a watch, whose events the server writes one at a time.
type withoutBookmarks struct{ http.ResponseWriter }

func (w withoutBookmarks) Write(events []byte) (int, error) {
	for event := range strings.Lines(string(events)) {
		if strings.HasPrefix(event, `{"type":"BOOKMARK"`) {
			continue
		}
		if _, err := w.ResponseWriter.Write([]byte(event)); err != nil {
			return 0, err
		}
	}
	return len(events), nil
}

func (w withoutBookmarks) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func TestAStreamedListThatNeverEndsFallsBackToAList(t *testing.T) {
	h := exclusive(t)
	proxy, user := h.proxy()
	var streamed atomic.Bool
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.URL.Query().Get("sendInitialEvents") == "true" {
			streamed.Store(true)
			r.Header.Del("Accept-Encoding")
			w = withoutBookmarks{w}
		}
		apiServer.ServeHTTP(w, r)
	})
	h.newOperator(ballast.Options{User: user}).start()
	a, settings := h.install(chartOf(chartSetting), withValues("setting: ours")), h.object("ConfigMap", "settings")
	wantSame(h, "whether a streamed list was asked for", streamed.Load(), true)
	h.settle()
	settings.patch("someone", "data: {setting: theirs}")
	settings.waitField(".data.setting", "ours")
	h.diff(h.addonYAML(a.name, a.get().Spec.Chart, withValues("setting: new")), "--kubeconfig", user.Kubeconfig).wantCode(1).wantOutput(".data.setting")
}

func TestAWatchThatIsNotSyncedShowsInTheStatus(t *testing.T) {
	h := exclusive(t)
	proxy, user := h.proxy()
	_, clock := h.startOperatorWithClock(ballast.Options{User: user})
	a, settings := h.install(chartOf(chartSetting), withValues("setting: ours")), h.object("ConfigMap", "settings")
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.URL.Path == "/api/v1/configmaps" {
			http.Error(w, "no watches", http.StatusBadGateway)
			return
		}
		apiServer.ServeHTTP(w, r)
	})
	proxy.Cut()
	h.eventually("the status to tell of the watch", func() error {
		clock.Step(time.Second)
		if conditions := fmt.Sprint(a.get().Status.Conditions); !strings.Contains(conditions, "the watch of ConfigMap") {
			return fmt.Errorf("the conditions are %s", conditions)
		}
		return nil
	})
	settings.patch("someone", "data: {setting: theirs}")
	settings.waitField(".data.setting", "ours")

	proxy.Intercept(nil)
	a.waitNot(v1.ConditionDrifted)
	a.waitReady()
}
