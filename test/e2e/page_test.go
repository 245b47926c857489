package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	clocktesting "k8s.io/utils/clock/testing"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

// browser is a tab of a real Chromium, which can reach nothing but loopback.
type browser struct {
	h   *harness
	ctx context.Context
}

func (h *harness) startBrowser() browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(h.program("chromium")), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Env("TZ=UTC"), chromedp.WSURLReadTimeout(patience))
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(h.ctx), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	h.t.Cleanup(func() { closeTab(); stop() })
	h.check(chromedp.Do(ctx, chromedp.EmulateViewport(1100, 820)))
	return browser{h, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.h.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.h.check(chromedp.Do(ctx, steps...))
}

// eval returns the value of a JavaScript expression, as text.
func (b browser) eval(expression string) string {
	b.h.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	b.h.check(err)
	return text
}

func (b browser) waitText(texts ...string) {
	b.h.t.Helper()
	b.h.eventually(fmt.Sprintf("the page to show %q", texts), func() error {
		if shown := b.eval("document.body.innerText"); len(missingFrom(shown, texts)) > 0 {
			return fmt.Errorf("it shows:\n%.3000s", shown)
		}
		return nil
	})
}

// screenshot saves a picture for a person to look at, if BALLAST_SCREENSHOTS names a folder.
func (b browser) screenshot(name string) {
	if dir := os.Getenv("BALLAST_SCREENSHOTS"); dir != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		b.h.check(err)
		b.h.check(os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o644))
	}
}

// pageOf writes the page of a log that fill makes up. Its clock starts at midnight, and moves on only through the function that fill gets.
func (h *harness) pageOf(fill func(log *eventlog.Log, pass func(time.Duration))) (url string) {
	dir, clock := h.t.TempDir(), clocktesting.NewFakeClock(time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC))
	log := eventlog.Open(eventlog.Options{Dir: dir, Now: clock.Now})
	fill(log, clock.Step)
	h.check(log.Close())
	page := h.addonctl("history", "--log-file", filepath.Join(dir, "events.db"), "-o", "html").wantCode(0).Stdout
	return "file://" + filepath.Join(h.writeFiles(map[string]string{"history.html": page}), "history.html")
}

var dnsDeployment = store.Object{Group: "apps", Kind: "Deployment", Namespace: "kube-system", Name: "coredns"}

func scaledEvent(manager string, from, to int) store.Event {
	return store.Event{
		Addon: "coredns", Type: store.Scaled, Revision: 1, Object: dnsDeployment, Author: store.Author{Actor: manager},
		Message: fmt.Sprintf("%s scaled Deployment kube-system/coredns to %d.", manager, to),
		Changes: []store.Change{{Path: ".spec.replicas", From: fmt.Append(nil, from), To: fmt.Append(nil, to), Manager: manager}},
	}
}

func TestThePageShowsAFightAtAGlanceAndWorksByKeyboard(t *testing.T) {
	h := shared(t)
	const hostile = `</script><img src=x onerror="document.title='owned'">` + "\u202e"
	url := h.pageOf(func(log *eventlog.Log, pass func(time.Duration)) {
		log.Append(store.Event{Addon: "coredns", Type: store.RevisionStarted, Revision: 1, Message: "Installing chart coredns 1.1.0, as revision 1."})
		log.Append(store.Event{Addon: "coredns", Type: store.Reported, Memo: store.Memo{Status: []byte(`{"observedGeneration": 1, "revision": 1,
			"conditions": [{"type": "Ready", "status": "True"}], "contested": [{"path": ".spec.replicas", "managers": ["dns-autoscaler", "old-operator"],
			"object": {"kind": "Deployment", "namespace": "kube-system", "name": "coredns"}}]}`)}})
		for round := range 24 {
			pass(280 * time.Second)
			log.Append(scaledEvent("old-operator", 4, 1))
			pass(20 * time.Second)
			log.Append(scaledEvent("dns-autoscaler", 1, 4))
			if fight := (store.Fight{Object: dnsDeployment, Path: ".spec.replicas", Managers: []string{"dns-autoscaler", "old-operator"}}); round == 2 {
				log.Append(store.Event{Addon: "coredns", Type: store.Contested, Object: dnsDeployment, Message: "It is contested.", Memo: store.Memo{Fights: []store.Fight{fight}}})
			}
		}
		quoted, _ := json.Marshal(hostile)
		log.Append(store.Event{
			Addon: "coredns", Type: store.Repaired, Message: hostile, Author: store.Author{Actor: hostile, Reason: "a reason"},
			Changes: []store.Change{{Path: ".data.text", From: quoted, To: []byte(`"hello"`)}},
		}, store.Event{Addon: "metrics-server", Type: store.Healthy, Message: "Revision 1 is healthy."})
	})
	b := h.startBrowser()
	b.do(chromedp.Navigate(url))
	b.waitText("coredns", "metrics-server")
	b.do(chromedp.KeyEvent(kb.Tab + "core" + kb.Tab + kb.Enter))
	b.waitText("old-operator: 24 down", "dns-autoscaler: 24 up", "dns-autoscaler and old-operator, over .spec.replicas", "of 52, newest first")
	if teeth := strings.Count(b.eval(`document.querySelector("path.replicas").getAttribute("d")`), "H"); teeth < 48 {
		h.fail("the count is drawn with %d steps", teeth)
	}
	b.screenshot("fight")
	wantSame(h, "the gaps drawn", b.eval(`document.querySelectorAll("rect.gap").length > 0`), "true")

	// The keyboard zooms, filters and opens an event, and a link leads back to all of that.
	b.do(chromedp.Focus(chromedp.CSS("#timeline")), chromedp.KeyEvent("+"))
	b.waitText("old-operator: 12 down")
	b.do(chromedp.KeyEvent("0" + kb.Tab + "a reason" + kb.Tab + kb.Tab + kb.Enter))
	b.waitText("1 to 1 of 1", "a reason", `.data.text`, `onerror="document.title='owned'">\u202e`)
	b.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	b.do(chromedp.Reload())
	b.waitText("1 to 1 of 1", "Link to this event")
	wantSame(h, "what the text did", b.eval(`[document.title, document.images.length, performance.getEntriesByType("resource").length]`), "coredns · Ballast history,0,0")

	b.do(chromedp.Navigate(url + "#addon=coredns"))
	b.waitText("of 52")
	b.do(chromedp.MouseEvent("mousePressed", 200, 220, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseReleased", 400, 220, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	b.waitText("old-operator: 5 down")
	light := b.eval("getComputedStyle(document.body).backgroundColor")
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}})
	h.check(err)
	b.do(chromedp.EmulateViewport(360, 760), chromedp.Reload())
	b.waitText("old-operator: 5 down")
	b.screenshot("phone")
	if dark := b.eval("getComputedStyle(document.body).backgroundColor"); dark == light || b.eval("document.documentElement.scrollWidth <= 360") != "true" {
		h.fail("on a dark phone, the page is %s and %s pixels wide", dark, b.eval("document.documentElement.scrollWidth"))
	}
}

// The page's work does not grow with the events, but for going through them: it makes no element for one that it does not show.
func TestSoakThePageStaysSmallWithManyEvents(t *testing.T) {
	h := shared(t)
	count := soakCount(10_000, 100_000)
	url := h.pageOf(func(log *eventlog.Log, pass func(time.Duration)) {
		for i := range count {
			pass(30 * time.Second)
			if log.Append(scaledEvent(fmt.Sprint("manager-", i%2), 1+i%2*3, 4-i%2*3)); i%2000 == 0 {
				_ = log.Sync(h.ctx)
			}
		}
	})
	b := h.startBrowser()
	b.do(chromedp.Navigate(url + "#addon=coredns"))
	b.waitText(fmt.Sprintf("of %d,001, newest first", count/1000))
	wantSame(h, "whether the page is small", b.eval(`document.querySelectorAll("*").length < 2500 && document.querySelector("svg").outerHTML.length < 100000`), "true")
	t.Logf("%d events: the page loaded in %s ms, and draws again in %s ms", count, b.eval(`Math.round(performance.getEntriesByType("navigation")[0].loadEventEnd)`),
		b.eval(`((start) => (render(), Math.round(performance.now() - start)))(performance.now())`))
}

func TestTheLivePageFollowsClustersAndAnswersOnlyItsOwner(t *testing.T) {
	h := exclusive(t)
	op := h.startOperator()
	server := h.background(h.historyUnaided("ui", "--kubeconfig", h.fleetKubeconfig("eu", "gone"), "--contexts=eu,gone"))
	h.waitPrinted(server, "Open that address")
	url, _, _ := strings.Cut(server.Output(), "\n")
	base, _, _ := strings.Cut(url, "?")
	for _, test := range []struct {
		method, url, host string
		want              int
	}{
		{"GET", url, "", 200}, {"GET", base, "", 401}, {"GET", base + "update?cluster=0&have=0&token=wrong", "", 401},
		{"GET", url, "attacker.example", 403}, {"POST", url, "", 405}, {"GET", strings.Replace(url, "/?", "/update?cluster=9&have=0&", 1), "", 400},
	} {
		request, err := http.NewRequestWithContext(h.ctx, test.method, test.url, nil)
		h.check(err)
		request.Host = test.host
		response, err := http.DefaultClient.Do(request)
		h.check(err)
		h.check(response.Body.Close())
		wantSame(h, fmt.Sprint("the answer to ", test), response.StatusCode, test.want)
	}

	b := h.startBrowser()
	b.do(chromedp.Navigate(url))
	b.waitText("There are no addons yet", "gone", "Cannot read this cluster", "This page keeps trying")
	a := h.install(diffChart, withValues("replicas: 2"))
	b.waitText(h.name, "Ready")
	b.screenshot("overview")
	b.do(chromedp.Navigate(url + "#cluster=eu&addon=" + h.name))
	a.upgrade(withValues("{replicas: 2, image: 'web:2'}"))
	b.waitText("Revision 2 is healthy.", "Deployment "+h.namespace+"/web")
	op.stop()
	b.waitText("This is the copy of history")
	wantSame(h, "how often revision 2 is told", strings.Count(b.eval("document.body.innerText"), "Revision 2 is healthy."), 1)
	h.check(server.Stop())
	b.waitText("addonctl ui does not answer")

	var list struct{ Items []struct{ Context string } }
	fleet := []string{"history", "--kubeconfig", h.fleetKubeconfig("eu", "gone"), "--all-contexts"}
	h.run(h.historyUnaided(append(fleet, "-o", "json")...)).wantCode(4).decode(&list)
	wantSame(h, "the context", list.Items[0].Context, "eu")
	h.run(h.historyUnaided(append(fleet, "-o", "html")...)).wantCode(4).wantOutput("Revision 2 is healthy.", `"context":"gone"`)
}
