package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

// logWithAGap has healthy pods from 00:00, a gap from 01:00 until 02:00, a repair at 02:10, and moves of the count at 03:00 and 04:00.
func logWithAGap(log *eventlog.Log, pass func(time.Duration)) {
	healthy := &store.Observation{Object: dnsDeployment, Pods: &store.Pods{Ready: 4, Desired: 4, Lowest: 4}}
	log.Append(
		store.Event{Addon: "coredns", Type: store.RevisionStarted, Revision: 1, Message: "Installing."},
		store.Event{Addon: "coredns", Type: store.SignatureVerified, Revision: 1, Message: "The chart is signed."},
		store.Event{Addon: "coredns", Type: store.Observed, Object: dnsDeployment, Memo: store.Memo{Observation: healthy}},
	)
	pass(2 * time.Hour)
	log.Append(store.Event{Type: store.Gap, Message: "Another operator led.", Memo: store.Memo{Since: time.Date(2026, 3, 1, 1, 0, 0, 0, time.UTC)}})
	pass(10 * time.Minute)
	log.Append(store.Event{
		Addon: "coredns", Type: store.Repaired, Object: dnsDeployment, Message: "Repaired it.", Author: store.Author{Actor: "kubectl-set"},
		Changes: []store.Change{
			{Path: ".image", From: []byte(`"dns:dev"`), To: []byte(`"dns:1"`), Manager: "kubectl-set"},
			{Path: ".cpu", To: []byte(`"100m"`), Manager: "kubectl-set"},
		},
	})
	pass(50 * time.Minute)
	log.Append(scaledEvent("autoscaler", 4, 5))
	pass(time.Hour)
	log.Append(scaledEvent("autoscaler", 5, 6))
}

// wantHatchedAt checks whether a point of the timeline's Repairs lane, given as a share of its width, is drawn as not known.
func (b browser) wantHatchedAt(share, want string) {
	b.h.t.Helper()
	wantSame(b.h, "whether the timeline is hatched at "+share, b.eval(`(() => {
		const lane = [...document.querySelectorAll("text")].find((text) => text.textContent === "Repairs").getBoundingClientRect();
		const x = 76 + lane.left + (document.querySelector("#timeline").clientWidth - 84) * `+share+`;
		return document.elementFromPoint(x, lane.top + 5).matches(".gap");
	})()`), want)
}

func TestThePageNeverShowsWhatItLacksAsQuiet(t *testing.T) {
	h := shared(t)
	file := h.madeUpLog(logWithAGap)
	whole := h.exportPage("--log-file", file) + "#addon=coredns"
	const gap = "Events may be missing from 2026-03-01 01:00:00 until 2026-03-01 02:00:00. Another operator led."
	const allNight = "#addon=coredns&from=2026-03-01T00:00:00Z&to=2026-03-01T04:00:00Z"
	b := h.startBrowser()

	b.run("a range inside a gap", func(h *harness, b browser) {
		b.open(whole + "&from=2026-03-01T01:10:00Z&to=2026-03-01T01:20:00Z")
		b.wantText("#events", "cannot tell what happened", gap)
		b.wantNoText("#events", "filter")
		wantSame(h, "the lines of pods", b.count("path.ready, path.replicas"), "0")
	})
	b.run("a filter keeps the gaps", func(_ *harness, b browser) {
		b.open(whole + "&group=Fights")
		b.screenshot("gap")
		b.wantText("#events", "No event matches the filter", gap)
	})
	for _, limited := range []struct{ flag, says, unknown, known string }{
		{"--since=2026-03-01T02:05:00Z", "Events are left out before 2026-03-01 02:05:00", "0.1", "0.9"},
		{"--until=2026-03-01T02:30:00Z", "Events are left out since 2026-03-01 02:30:00", "0.9", "0.1"},
		{"--limit=2", "Events are left out before 2026-03-01 03:00:00", "0.6", "0.9"},
		{"--type=Scaled", "only events of the type Scaled", "0.9", ""},
		{"--object=deploy/coredns", "only events about Deployment/coredns", "0.9", ""},
	} {
		b.run(limited.flag, func(h *harness, b browser) {
			b.open(h.exportPage("--log-file", file, limited.flag) + allNight)
			flag, _, _ := strings.Cut(limited.flag, "=")
			b.screenshot("limited" + flag)
			b.wantText("body", limited.says, flag)
			b.wantHatchedAt(limited.unknown, "true")
			if limited.known != "" {
				b.wantHatchedAt(limited.known, "false")
			}
		})
	}
	b.run("a repair names both sides", func(h *harness, b browser) {
		b.open(whole + "&group=Repairs&text=repaired")
		b.do(chromedp.Click(chromedp.CSS("summary:has(.type.warn):not(.unknown > *)")))
		b.screenshot("repair")
		b.wantText("details[open]", "Edited by\nkubectl-set\nUndone by\nBallast", "found    dns:dev", "restored dns:1", "found    (none)")
	})
	b.run("the address follows the open event", func(h *harness, b browser) {
		b.open(whole)
		b.do(chromedp.Click(chromedp.CSS("summary:has(.type.plain)")))
		b.open(b.eval("location.href"))
		b.wantText("details[open]", "scaled Deployment kube-system/coredns to 6")
		b.do(chromedp.Click(chromedp.CSS("details[open] summary")))
		wantSame(h, "the address once it is closed", b.eval("location.href"), whole)
	})
	b.run("a link to a missing event", func(_ *harness, b browser) {
		b.open(whole + "&event=other/7")
		b.wantText("body", "The event that this link names is not on this page")
	})
	b.run("From is later than To", func(h *harness, b browser) {
		b.open(whole)
		b.eval(`((from) => (from.value = "2026-03-02T00:00:00", from.dispatchEvent(new Event("change"))))(document.querySelector("[type=datetime-local]"))`)
		b.wantText("body", "From is later than To")
		b.wantText("label", "From", "To")
	})
	b.run("words stay whole", func(h *harness, b browser) {
		b.open(whole)
		wantSame(h, "the names that break", b.eval(`[...document.querySelectorAll(".type, .badge")].filter((e) => {
			const range = document.createRange();
			range.selectNodeContents(e);
			return new Set([...range.getClientRects()].map((box) => box.top)).size > 1 || e.scrollWidth > e.clientWidth + 1;
		}).map((e) => e.innerText)`), "")
	})
	b.run("an unknown name", func(h *harness, _ browser) {
		for _, where := range [][]string{{"--log-file", file}, {}, {"--kubeconfig", h.fleetKubeconfig("eu", "us"), "--all-contexts"}} {
			result := h.addonctl(append([]string{"history", "nosuch", "-o", "html"}, where...)...).wantCode(2).wantOutput(`"nosuch"`)
			wantSame(h, "the page", result.Stdout, "")
		}
	})
	b.run("a missing log file", func(h *harness, _ browser) {
		wantSame(h, "the page", h.addonctl("history", "-o", "html", "--log-file", file+".gone").wantCode(2).wantOutput("there is no file").Stdout, "")
	})
	b.run("an export names its cluster, and takes a fleet's links", func(h *harness, b browser) {
		h.install(webChart())
		url := h.exportPage(h.name, "--kubeconfig", h.fleetKubeconfig("us", "eu"), "--context=eu")
		b.open(url)
		b.wantText("h1", "eu")
		b.wantText("body", "only the addon "+h.name)
		b.open(url + "#cluster=eu&addon=" + h.name)
		b.wantText("#events", "Revision 1 is healthy.")
		b.open(url + "#cluster=us&addon=" + h.name)
		b.wantText("body", "This link is to "+h.name+" in us, a cluster that is not on this page")
	})
}
