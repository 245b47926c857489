package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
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

func (b browser) waitNoText(text string) {
	b.h.t.Helper()
	b.h.eventually(fmt.Sprintf("the page not to show %q", text), func() error {
		if shown := b.text("body"); strings.Contains(shown, text) {
			return fmt.Errorf("it shows:\n%.3000s", shown)
		}
		return nil
	})
}

// open loads a page afresh, as a link from someone else does.
func (b browser) open(url string) {
	b.h.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

// run is a subtest in the same tab, since a browser takes seconds to start.
func (b browser) run(name string, test func(h *harness, b browser)) {
	b.h.t.Run(name, func(t *testing.T) {
		h := b.h.with(t)
		test(h, browser{h, b.ctx})
	})
}

// text returns what all the elements that a selector matches show.
func (b browser) text(selector string) string {
	b.h.t.Helper()
	return b.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.innerText ?? e.textContent).join("\n")`, selector))
}

func (b browser) count(selector string) string {
	b.h.t.Helper()
	return b.eval(fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

func (b browser) wantText(selector string, texts ...string) {
	b.h.t.Helper()
	if missing := missingFrom(b.text(selector), texts); len(missing) > 0 {
		b.h.fail("%s lacks %q; the page shows:\n%.3000s", selector, missing, b.text("body"))
	}
}

func (b browser) wantNoText(selector string, texts ...string) {
	b.h.t.Helper()
	shown := b.text(selector)
	for _, text := range texts {
		if strings.Contains(shown, text) {
			b.h.fail("%s has %q:\n%.3000s", selector, text, shown)
		}
	}
}

// screenshot saves a picture for a person to look at, if BALLAST_SCREENSHOTS names a folder.
func (b browser) screenshot(name string) {
	if dir := os.Getenv("BALLAST_SCREENSHOTS"); dir != "" {
		picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		b.h.check(err)
		b.h.check(os.WriteFile(filepath.Join(dir, name+".png"), picture, 0o644))
	}
}
