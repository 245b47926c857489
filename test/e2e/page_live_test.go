package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"ballast.sh/ballast/test/internal/process"
)

// startUI runs addonctl ui, and returns the address that it prints.
func (h *harness) startUI(args ...string) (server *process.Process, url string) {
	h.t.Helper()
	server = h.background(h.historyUnaided(append([]string{"ui"}, args...)...))
	h.waitPrinted(server, "Open that address")
	url, _, _ = strings.Cut(server.Output(), "\n")
	return server, url
}

func TestTheLivePageAnswersOnlyItsOwner(t *testing.T) {
	h := shared(t)
	_, url := h.startUI()
	base, _, _ := strings.Cut(url, "?")
	update := func(have string) string { return strings.Replace(url, "/?", "/update?"+have+"&", 1) }
	for _, test := range []struct {
		method, url, host string
		want              int
	}{
		{"GET", url, "", 200}, {"GET", base, "", 401}, {"GET", base + "update?have=0&token=wrong", "", 401},
		{"GET", url, "attacker.example", 403}, {"POST", url, "", 405},
		{"GET", update("have=999999"), "", 200}, {"GET", update("have=0&have=0"), "", 400}, {"GET", update("have=-1"), "", 400},
	} {
		request, err := http.NewRequestWithContext(h.ctx, test.method, test.url, nil)
		h.check(err)
		request.Host = test.host
		response, err := http.DefaultClient.Do(request)
		h.check(err)
		h.check(response.Body.Close())
		wantSame(h, fmt.Sprint("the answer to ", test), response.StatusCode, test.want)
	}
}

func TestThePageIsLiveOnlyWhileTheOperatorAndAddonctlRun(t *testing.T) {
	h := exclusive(t)
	operator := h.installOperator()
	operator.start()
	server, url := h.startUI("--kubeconfig", h.fleetKubeconfig("eu", "gone"))
	b := h.startBrowser()
	b.open(url)
	b.waitText("Addons in eu", "Live.", "There are no addons yet")
	b.screenshot("none")

	a := h.install(diffChart, withValues("replicas: 2"))
	b.waitText(h.name, "1 well", "No addon needs attention")
	b.do(chromedp.Click(chromedp.CSS("#addons a")))
	a.upgrade(withValues("{replicas: 2, image: 'web:2'}"))
	b.waitText("Revision 2 is healthy.", "Deployment "+h.namespace+"/web")

	operator.stop()
	b.waitText("Not up to date.", "was Ready", "no operator holds the Lease", "kubectl --context eu", "This is the copy of history")
	b.screenshot("operator-stopped")
	wantSame(h, "what is green without an operator", b.count("header .good"), "0")

	operator.start()
	b.waitText("Live.")
	wantSame(h, "the state", b.text(".badge.good"), "Ready")
	a.upgrade(withValues("{replicas: 2, image: 'web:3'}"))
	b.waitText("Revision 3 is healthy.")
	b.waitNoText("This is the copy of history")
	wantSame(h, "how often revision 2 is told", strings.Count(b.text("body"), "Revision 2 is healthy."), 1)

	h.check(server.Stop())
	b.waitText("addonctl ui does not answer", "Not live since", "was Ready", "has not been able to read history")
	b.screenshot("addonctl-stopped")
	wantSame(h, "what is green without addonctl", b.count("header .good"), "0")

	var list struct{ Items []struct{ Context string } }
	fleet := []string{"history", "--kubeconfig", h.fleetKubeconfig("eu", "gone"), "--all-contexts"}
	h.run(h.historyUnaided(append(fleet, "-o", "json")...)).wantCode(4).decode(&list)
	wantSame(h, "the context", list.Items[0].Context, "eu")
	h.run(h.historyUnaided(append(fleet, "-o", "html")...)).wantCode(4).wantOutput("Revision 2 is healthy.", "kubectl --context gone", "API server does not answer")
	h.uninstallOperator()
}
