package e2e

import (
	"encoding/json"
	"fmt"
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

// madeUpLog writes a log file. Its clock starts at midnight, and moves on only through the function that fill gets.
func (h *harness) madeUpLog(fill func(log *eventlog.Log, pass func(time.Duration))) (file string) {
	dir, clock := h.t.TempDir(), clocktesting.NewFakeClock(time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC))
	log := eventlog.Open(eventlog.Options{Dir: dir, Now: clock.Now})
	fill(log, clock.Step)
	h.check(log.Close())
	return filepath.Join(dir, "events.db")
}

// exportPage runs history -o html.
func (h *harness) exportPage(args ...string) (url string) {
	h.t.Helper()
	page := h.addonctl(append([]string{"history", "-o", "html"}, args...)...).wantCode(0).Stdout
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
	file := h.madeUpLog(func(log *eventlog.Log, pass func(time.Duration)) {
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
				log.Append(store.Event{
					Addon: "coredns", Type: store.Contested, Object: dnsDeployment, Message: "It is contested.",
					Cause: "dns-autoscaler and old-operator keep reversing each other. Ballast stays out of it.", Memo: store.Memo{Fights: []store.Fight{fight}},
				})
			}
		}
		quoted, _ := json.Marshal(hostile)
		log.Append(store.Event{
			Addon: "coredns", Type: store.Repaired, Message: hostile, Author: store.Author{Actor: hostile, Reason: "a reason"},
			Changes: []store.Change{{Path: ".data.text", From: quoted, To: []byte(`"hello"`)}},
		})
		log.Append(store.Event{Addon: "metrics-server", Type: store.Reported, Memo: store.Memo{Status: []byte(`{"observedGeneration": 1,
			"contested": [{"path": ".data", "managers": ["rival"], "object": {"kind": "ConfigMap", "name": "a"}}]}`)}})
		log.Append(store.Event{
			Addon: "metrics-server", Type: store.Contested, Cause: "rival undid 3 repairs.",
			Memo: store.Memo{Fights: []store.Fight{{Path: ".data", Managers: []string{"rival"}}}},
		})
	})
	url := h.exportPage("--log-file", file)
	b := h.startBrowser()
	b.do(chromedp.Navigate(url))
	b.waitText("coredns", "metrics-server", "rival keeps undoing Ballast's repairs", "rival undid 3 repairs")
	b.do(chromedp.KeyEvent(kb.Tab+"core"), chromedp.Focus(chromedp.CSS("#addons a")), chromedp.KeyEvent(kb.Enter))
	b.waitText("old-operator: 24 down", "dns-autoscaler: 24 up", "dns-autoscaler and old-operator, over .spec.replicas", "of 53, newest first")
	b.wantText(".notice", "dns-autoscaler and old-operator keep changing", "42 changes of .spec.replicas since 2026-03-01 00:15:00")
	if teeth := strings.Count(b.eval(`document.querySelector("path.replicas").getAttribute("d")`), "H"); teeth < 48 {
		h.fail("the count is drawn with %d steps", teeth)
	}
	b.screenshot("fight")
	wantSame(h, "the gaps drawn", b.eval(`document.querySelectorAll("rect.gap").length > 0`), "true")

	// The keyboard zooms, filters and opens an event, and a link leads back to all of that.
	b.do(chromedp.Focus(chromedp.CSS("#timeline")), chromedp.KeyEvent("+"))
	b.waitText("old-operator: 12 down")
	b.do(chromedp.KeyEvent("0" + kb.Tab + "a reason" + kb.Tab + kb.Tab + kb.Tab + kb.Enter))
	b.waitText("1 to 3 of 3", "a reason", `.data.text`, `onerror="document.title='owned'">\u202e`)
	b.do(chromedp.Reload())
	b.waitText("1 to 3 of 3", "restored hello")
	wantSame(h, "what the text did", b.eval(`[document.title, document.images.length, performance.getEntriesByType("resource").length]`), "coredns · Ballast,0,0")

	b.do(chromedp.Navigate(url + "#addon=coredns"))
	b.waitText("of 53")
	b.do(chromedp.MouseEvent("mousePressed", 200, 320, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseReleased", 400, 320, chromedp.ButtonLeft, chromedp.ClickCount(1)))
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
	file := h.madeUpLog(func(log *eventlog.Log, pass func(time.Duration)) {
		for i := range count {
			pass(30 * time.Second)
			if log.Append(scaledEvent(fmt.Sprint("manager-", i%2), 1+i%2*3, 4-i%2*3)); i%2000 == 0 {
				_ = log.Sync(h.ctx)
			}
		}
	})
	url := h.exportPage("--log-file", file)
	b := h.startBrowser()
	b.do(chromedp.Navigate(url + "#addon=coredns"))
	b.waitText(fmt.Sprintf("of %d,002, newest first", count/1000))
	wantSame(h, "whether the page is small", b.eval(`document.querySelectorAll("*").length < 2500 && document.querySelector("svg").outerHTML.length < 100000`), "true")
	t.Logf("%d events: the page loaded in %s ms, and draws again in %s ms", count, b.eval(`Math.round(performance.getEntriesByType("navigation")[0].loadEventEnd)`),
		b.eval(`((start) => (render(), Math.round(performance.now() - start)))(performance.now())`))
}
