package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// madeUpFleet has 30 clusters with 200 addons. They are one API server, behind a proxy that tells them apart by the start of the path.
type madeUpFleet struct {
	// hanging makes the clusters ap-* stop answering, and upgraded gives eu-1 a new CoreDNS.
	hanging, upgraded atomic.Bool
}

func madeUpAddon(name, chart, app string) v1.Addon {
	addon := v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 1}}
	addon.Status = v1.AddonStatus{ObservedGeneration: 1, Revision: 3, Chart: &v1.ChartStatus{Name: name, Version: chart, AppVersion: app}}
	setCondition(&addon, v1.ConditionReady, metav1.ConditionTrue, "Healthy", "")
	setCondition(&addon, v1.ConditionAvailable, metav1.ConditionTrue, v1.ReasonServing, "")
	return addon
}

func setCondition(addon *v1.Addon, kind string, status metav1.ConditionStatus, reason, message string) {
	meta.SetStatusCondition(&addon.Status.Conditions, metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message})
}

func (f *madeUpFleet) addons(context string) []v1.Addon {
	addons := []v1.Addon{
		madeUpAddon("coredns", "1.1.0", "1.13.1"), madeUpAddon("cilium", "1.18.2", "1.18.2"), madeUpAddon("cert-manager", "1.19.1", "v1.19.1"),
		madeUpAddon("metrics-server", "3.13.0", "0.8.0"), madeUpAddon("ingress-nginx", "4.13.3", "1.13.3"), madeUpAddon("external-dns", "1.19.0", "0.19.0"),
	}
	dns, network, certs, metrics, ingress := &addons[0], &addons[1], &addons[2], &addons[3], &addons[4]
	stall := func(addon *v1.Addon, reason, message string) {
		setCondition(addon, v1.ConditionReady, metav1.ConditionFalse, reason, message)
		setCondition(addon, v1.ConditionStalled, metav1.ConditionTrue, reason, message)
	}
	switch context {
	case "eu-1":
		if f.upgraded.Load() {
			dns.Status.Chart.AppVersion = "1.14.0"
		}
	case "eu-2", "eu-3":
		network.Status.Running = &v1.RevisionChart{Revision: 2, Chart: *network.Status.Chart}
		network.Status.Chart = &v1.ChartStatus{Name: "cilium", Version: "1.19.0", AppVersion: "1.19.0"}
		stall(network, "TrialFailed", "the trial pod cannot pull its image")
	case "us-4":
		setCondition(dns, v1.ConditionReady, metav1.ConditionFalse, "Unhealthy", "Deployment kube-system/coredns has 0 of 4 pods ready")
		setCondition(dns, v1.ConditionAvailable, metav1.ConditionFalse, v1.ReasonNoReadyPods, "Deployment kube-system/coredns has 0 of 4 pods ready")
	case "us-5":
		stall(certs, "HookFailed", "Job cert-manager/startup-check failed")
		certs.Spec.Suspend = true
		setCondition(certs, v1.ConditionSuspended, metav1.ConditionTrue, "Suspended", "")
	case "eu-7":
		setCondition(metrics, v1.ConditionDrifted, metav1.ConditionTrue, "Drifted", "kubectl-edit changed Deployment kube-system/metrics-server")
	case "us-8":
		ingress.Status.Contested = []v1.ContestedField{{Object: v1.ObjectRef{Kind: "ConfigMap", Namespace: "ingress", Name: "nginx"}, Path: ".data.config", Managers: []string{"old-operator"}}}
	}
	if strings.HasPrefix(context, "ap-") {
		dns.Status.Chart.AppVersion = "1.11.3"
		return addons
	}
	return append(addons, madeUpAddon("cluster-autoscaler", "9.53.0", "1.35.2"))
}

func (f *madeUpFleet) serve(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
	context, _, _ := strings.Cut(r.URL.Path[1:], "/")
	asksHistory := strings.Contains(r.URL.Path, "/secrets") || strings.Contains(r.URL.Path, "/addonhistories")
	switch {
	case f.hanging.Load() && strings.HasPrefix(context, "ap-"):
		<-r.Context().Done()
	case context == "expired":
		w.WriteHeader(http.StatusUnauthorized)
	case context == "us-1" && asksHistory:
		w.WriteHeader(http.StatusForbidden)
	case strings.HasSuffix(r.URL.Path, "/addons"):
		list := v1.AddonList{TypeMeta: metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "AddonList"}, Items: f.addons(context)}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(list)
	default:
		http.StripPrefix("/"+context, apiServer).ServeHTTP(w, r)
	}
}

// kubeconfig has the 30 clusters, and two contexts that do not work: "gone" has no server, and "expired" is refused.
func (f *madeUpFleet) kubeconfig(h *harness) string {
	proxy, user := h.proxy()
	proxy.Intercept(f.serve)
	config, err := clientcmd.LoadFromFile(user.Kubeconfig)
	h.check(err)
	working := config.Contexts[config.CurrentContext]
	config.Contexts, config.CurrentContext = map[string]*clientcmdapi.Context{}, "eu-1"
	add := func(context, server string) {
		config.Clusters[context] = config.Clusters[working.Cluster].DeepCopy()
		config.Clusters[context].Server = server + "/" + context
		config.Contexts[context] = &clientcmdapi.Context{Cluster: context, AuthInfo: working.AuthInfo}
	}
	add("gone", "https://"+h.loopbackAddress())
	add("expired", proxy.Config.Host)
	for _, region := range []string{"ap", "eu", "us"} {
		for i := range 10 {
			add(fmt.Sprintf("%s-%d", region, i+1), proxy.Config.Host)
		}
	}
	path := filepath.Join(h.t.TempDir(), "kubeconfig")
	h.check(clientcmd.WriteToFile(*config, path))
	return path
}

func TestThePageOfAFleetSaysWhatIsWrongAndWhere(t *testing.T) {
	h := exclusive(t)
	h.startOperator("--leader-elect")
	var fleet madeUpFleet
	kubeconfig := fleet.kubeconfig(h)
	// A Lease that is not read within seconds is unknown, and one busy machine stands in for all 30 clusters.
	// That is too many for the race detector, so it gets an export of two.
	h.run(h.historyUnaided("history", "-o", "html", "--kubeconfig", kubeconfig, "--contexts=eu-1,eu-2")).wantOutput("pull its image")
	var page string
	h.eventually("an export that has read every Lease", func() error {
		export := h.historyUnaided("history", "-o", "html", "--kubeconfig", kubeconfig, "--all-contexts")
		export.Path = h.program("addonctl")
		page = h.run(export).wantCode(4).Stdout
		if strings.Contains(page, `"operator":"unknown"`) {
			return errors.New("an operator's state is unknown")
		}
		return nil
	})
	url := "file://" + filepath.Join(h.writeFiles(map[string]string{"fleet.html": page}), "fleet.html")
	b := h.startBrowser()

	b.run("the unwell are counted and come first", func(h *harness, b browser) {
		b.do(chromedp.EmulateViewport(1200, 1500))
		b.open(url)
		b.screenshot("fleet")
		b.wantText("#summary", "6 of 200 addons need attention, in 6 of 32 clusters", "The state of 2 clusters is not known", "4 failing", "2 warning", "194 well")
		wantSame(h, "the order", b.text("#attention li > :nth-child(2) strong, #attention li > strong"), "coredns\ncert-manager\ncilium\nexpired\ngone\ningress-nginx\nmetrics-server")
		b.wantText(`[id="trouble us-5/cert-manager"]`, "Suspended", "Stalled", "startup-check failed")
		b.wantText(`[id="trouble eu-7/metrics-server"]`, "Drifted", "kubectl-edit changed")
		wantSame(h, "what is green among the unwell", b.count("#attention .good"), "0")
	})
	b.run("versions", func(h *harness, b browser) {
		b.wantText(`[id="trouble eu-2/cilium"]`, "eu-2", "eu-3", "runs 1.18.2", "tried 1.19.0")
		wantSame(h, "the versions of CoreDNS", b.text(`[id="versions coredns"] td:not(:last-child)`), "1.13.1 (chart 1.1.0)\n20\n1.11.3 (chart 1.1.0)\n10")
		b.wantNoText(`[id="versions cilium"]`, "1.19.0")
	})
	b.run("each failure to read has its own advice", func(_ *harness, b browser) {
		b.wantText(`[id="stale gone"]`, "does not answer", "kubectl --context gone get --raw /readyz")
		b.wantText(`[id="stale expired"]`, "credentials were refused", "kubectl --context expired auth whoami")
		b.wantText(`[id="cluster us-1"]`, "7 addons", "no history")
		b.open(url + "#cluster=us-1&addon=coredns")
		b.screenshot("no-history")
		b.wantText("body", "Ready", "You may not read history", "addonctl --context us-1 history", "cannot tell what happened")
		b.wantNoText("body", "Nothing", "Cannot read")
	})
	b.run("the filter", func(h *harness, b browser) {
		for filter, want := range map[string]string{"eu-1": "7 addons", "1.11.3": "10 addons", "pull+its+image": "2 addons", "us-+failing": "2 addons"} {
			b.open(url + "#filter=" + filter)
			b.wantText("body", "The filter matches "+want)
		}
		b.open(url)
		b.do(chromedp.Focus(chromedp.CSS("[type=search]")), chromedp.KeyEvent("drifted"), chromedp.Click(chromedp.CSS("#attention .places a")))
		b.waitText("metrics-server in eu-7")
		b.eval("history.back()")
		b.waitText("The filter matches 1 addon.")
		b.open(url + "#filter=us-4")
		b.screenshot("cluster")
		wantSame(h, "the first of one cluster's addons", b.text("#addons li:first-child strong"), "coredns")
	})
	b.run("silent clusters grow stale, and hold up no other", func(h *harness, b browser) {
		// The requests never time out, so the page has to notice by itself.
		_, url := h.startUI("--kubeconfig", kubeconfig, "--request-timeout=1h", "--contexts=ap-[1-6],eu-1,eu-2")
		b.open(url)
		b.waitText("Live.", "pull its image")
		wantSame(h, "the causes in links", b.count("a .cause"), "0")
		b.eval(`getSelection().selectAllChildren(document.querySelector(".cause"))`)

		fleet.hanging.Store(true)
		b.waitText("Not up to date for 6 of 8 clusters", "The API server has not answered since", "ap-1: not known")
		fleet.upgraded.Store(true)
		b.waitText("1.14.0")
		b.screenshot("silent")
		wantSame(h, "the selection after the updates", b.eval("getSelection()"), "the trial pod cannot pull its image")
	})
}
