package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
)

// receiver takes notifications on loopback.
type receiver struct {
	*httptest.Server

	h *harness
	// trouble, if it is set, answers in its place.
	trouble atomic.Pointer[http.HandlerFunc]
	mu      sync.Mutex
	posts   []post
}

type post struct{ Body, Signature string }

func (h *harness) startReceiver() *receiver {
	r := &receiver{h: h}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		if trouble := r.trouble.Load(); trouble != nil {
			(*trouble)(w, request)
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.posts = append(r.posts, post{string(body), request.Header.Get("X-Ballast-Signature")})
	}))
	h.t.Cleanup(func() { r.CloseClientConnections(); r.Close() })
	return r
}

func (r *receiver) answerWith(trouble http.HandlerFunc) { r.trouble.Store(&trouble) }

func (r *receiver) received() []post {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.posts)
}

func (r *receiver) waitFor(text string) {
	r.h.t.Helper()
	r.h.eventually("a notification with "+text, func() error {
		if posts := r.received(); !strings.Contains(fmt.Sprint(posts), text) {
			return fmt.Errorf("there are %v", posts)
		}
		return nil
	})
}

// told lists the notifications as "KIND TYPE REVISION", with each repeat left out, as a receiver should.
func (r *receiver) told() (all []string) {
	seen := map[string]bool{}
	for _, p := range r.received() {
		var n struct {
			Kind string
			store.Event
		}
		r.h.check(json.Unmarshal([]byte(p.Body), &n))
		if key := fmt.Sprint(n.LogID, "/", n.Seq); !seen[key] {
			all, seen[key] = append(all, fmt.Sprint(n.Kind, " ", n.Type, " ", n.Revision)), true
		}
	}
	return all
}

func (r *receiver) waitTold(count int) {
	r.h.t.Helper()
	r.h.eventually(fmt.Sprint(count, " notifications"), func() error {
		if told := r.told(); len(told) < count {
			return fmt.Errorf("there are %q", told)
		}
		return nil
	})
}

func (h *harness) addNotifier(name, url, more string) {
	h.t.Helper()
	h.in(ballast.Namespace).apply("admin", fmt.Sprintf(
		`{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {ballast.sh/notifier: "true"}}, stringData: {url: %q, %s}}`, name, url, more))
}

func TestNotificationsArriveInOrderThroughBadReceiversAndANewLeader(t *testing.T) {
	h := exclusive(t)
	op := h.startOperator(electionFlags...)
	steady, flaky, slow := h.startReceiver(), h.startReceiver(), h.startReceiver()
	flaky.answerWith(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	slow.answerWith(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	h.addNotifier("steady", steady.URL+"/s3cr3t-path", "hmacKey: signing-key")
	h.addNotifier("flaky", flaky.URL+"/s3cr3t-path", "")
	h.addNotifier("slow", slow.URL+"/s3cr3t-path", "addons: "+h.name)
	h.addNotifier("down", "http://"+h.loopbackAddress()+"/s3cr3t-path", "")

	a := h.install(diffChart)
	a.update(withValues("port: -1"))
	steady.waitFor("Stalled")
	op.waitMetric(`ballast_notifier_failing{notifier="flaky"}`, 1)
	op.waitMetric(`ballast_notifier_failing{notifier="down"}`, 1)
	flaky.answerWith(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	h.addonctl("notify", "test", "down").wantCode(1).wantOutput("cannot be reached")
	h.waitCopied()

	op.kill()
	h.check(os.RemoveAll(op.DataDir))
	op.start()
	a.upgrade(withValues("port: 81"))
	a.update(withValues("port: -2"))
	a.waitStalled("Refused")
	a.upgrade(withValues("port: 81"))
	flaky.trouble.Store(nil)
	slow.trouble.Store(nil)
	slow.CloseClientConnections()
	want := []string{"failure Stalled 1", "recovery Healthy 2", "failure Stalled 2", "recovery Healthy 2"}
	for _, r := range []*receiver{steady, flaky, slow} {
		r.waitTold(len(want))
		wantSame(h, "the notifications", r.told(), want)
	}
	wantSame(h, "the posts, with repeats", len(steady.received()), len(want))
	mac := hmac.New(sha256.New, []byte("signing-key"))
	mac.Write([]byte(steady.received()[0].Body))
	wantSame(h, "the signature", steady.received()[0].Signature, fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	op.waitMetric(`ballast_notifier_failing{notifier="flaky"}`, 0)
	h.wantUnseen("Stalled", []string{"s3cr3t-path", strings.TrimPrefix(flaky.URL, "http://")}, map[string]string{})
}

func TestANotifierThatAsksForMoreTypesIsNotToldTheirPast(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	receiver := h.startReceiver()
	h.addNotifier("some", receiver.URL, "types: RevisionStarted")
	a := h.install(diffChart)
	receiver.waitFor("RevisionStarted")
	h.addNotifier("some", receiver.URL, "types: RevisionStarted Healthy")
	h.addonctl("notify", "test", "some").wantCode(0)
	a.upgrade(withValues("image: 'web:2'"))
	receiver.waitFor("Revision 2 is healthy")
	wantSame(h, "the notifications", receiver.told(), []string{"event RevisionStarted 1", "test Test 0", "event RevisionStarted 2", "event Healthy 2"})
}

func TestANotifierReachesAServiceWithoutClusterDNS(t *testing.T) {
	h := exclusive(t)
	op, p := h.newProxiedOperator()
	h.putServiceOnLoopback(p, "hook")
	op.start()
	r := h.startReceiver()
	h.addonctl("notify", "test").wantCode(2).wantOutput("ballast.sh/notifier=true")
	h.addNotifier("chat", strings.Replace(r.URL, "127.0.0.1", "hook."+h.namespace+".svc.cluster.local", 1), "format: slack")
	h.addNotifier("typo", "hooks.example/s3cr3t", "")
	h.addonctl("notify", "test", "chat").wantCode(0).wantOutput("chat: delivered")
	r.waitFor(`] Ballast: This is a test of notifier chat.`)
	h.addonctl("notify", "test").wantCode(1).wantOutput("chat: delivered", "typo: the key url must hold")
	op.stop()
	h.addonctl("notify", "test", "chat", "--timeout=1s").wantCode(3)
}

func TestAlertsFireAsTheirTestsSay(t *testing.T) {
	h := shared(t)
	h.run(exec.CommandContext(h.ctx, h.program("promtool"), "test", "rules", filepath.Join("testdata", "alerts_test.yaml"))).wantCode(0)
}
