package e2e

import (
	"fmt"
	"strings"
)

// wantViews checks that the page shows what status has said of each addon, with the operator up, down or unknown.
func (b browser) wantViews(views []addonView, operator string) {
	h := b.h
	h.t.Helper()
	server, url := h.startUI()
	b.open(url)
	b.waitText(map[string]string{"up": "Live.", "down": "may be out of date", "unknown": "May not be up to date."}[operator])
	counts := map[string]int{}
	for _, v := range views {
		counts[strings.Replace(v.Severity, "ok", "well", 1)]++
		words := []string{v.State}
		if len(v.Notes) > 0 {
			words = append(words, v.Notes[0].Kind)
		}
		badges := fmt.Sprintf(`[id="row %s"] .badge`, v.Name)
		b.wantText(badges, words...)
		what := fmt.Sprintf("whether the page shows %s, with the operator %s, as ", v.Name, operator)
		wantSame(h, what+"stale", strings.Contains(b.text(badges), "was "), operator == "down")
		wantSame(h, what+"green", b.count(badges+".good") != "0", v.Severity == "ok" && operator == "up")
		wantSame(h, what+"red", b.count(badges+".bad") != "0", v.Severity == "failing")
	}
	for severity, count := range counts {
		b.wantText("#summary .badge", fmt.Sprint(count, " ", severity))
	}
	h.check(server.Stop())
}
