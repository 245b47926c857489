package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/cluster"
)

// withEntries replaces spec.kubernetes with these members of a list, in YAML's flow style.
func withEntries(format string, args ...any) addonEdit {
	return func(a *v1.Addon) {
		a.Spec.Kubernetes = nil
		withSpec("kubernetes: [" + fmt.Sprintf(format, args...) + "]")(a)
	}
}

// versioned gives a chart a version, and the versions of Kubernetes that it is for.
func versioned(files chartFiles, name, version, kubeVersion string) chartFiles {
	return files.With(chartFiles{"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: %s, version: %s, kubeVersion: %q}", name, version, kubeVersion)})
}

// plans returns each addon's result, plan and blockers on one line.
func (r commandResult) plans() map[string]string {
	var list struct {
		Items []struct {
			Context, Name, Result, Plan, UpgradeTo string
			Findings                               []struct{ Severity, Reason string }
		}
	}
	r.decode(&list)
	plans := map[string]string{}
	for _, item := range list.Items {
		words := []string{item.Result, item.Plan, item.UpgradeTo}
		for _, f := range item.Findings {
			if f.Severity == "Blocker" {
				words = append(words, f.Reason)
			}
		}
		plans[strings.TrimSpace(item.Context+" "+item.Name)] = strings.Join(strings.Fields(strings.Join(words, " ")), " ")
	}
	return plans
}

func TestPreflightHasAPlanForEachAddon(t *testing.T) {
	h := shared(t)
	running := func(kind string) chartFiles {
		return chartOf(workload{kind: kind, name: releaseName, image: "{{ .Values.image }}"}.yaml())
	}
	agent, server := h.publish("agent", running("DaemonSet")), h.publish("server", running("Deployment"))
	proxy := func(tag string) string { return "{image: 'mirror.example.com/eks/kube-proxy:" + tag + "-eksbuild.2'}" }
	scaler := func(tag string) string {
		return "{image: 'registry.k8s.io/autoscaling/cluster-autoscaler:" + tag + "'}"
	}
	capped := h.publish("capped", versioned(namedChart(), "capped", "1.0.0", "<1.35.0-0"))
	bridge := h.publish("capped", versioned(namedChart(), "capped", "1.1.0", ">=1.33.0-0 <1.36.0-0"))
	h.publish("capped", versioned(namedChart(), "capped", "2.0.0", ">=1.35.0-0"))
	abrupt := h.publish("abrupt", versioned(namedChart(), "abrupt", "1.0.0", "<1.35.0-0"))
	h.publish("abrupt", versioned(namedChart(), "abrupt", "2.0.0", ">=1.35.0-0"))
	generating := h.publish("generating", chartOf(
		chartConfigMap(releaseName, `password: "{{ randAlphaNum 9 }}", major: "{{ .Capabilities.KubeVersion.Major }}"`)))

	var files []string
	args := []string{"preflight", "-f-"}
	want := map[string]string{}
	add := func(name, plan string, chart v1.Chart, edits ...addonEdit) {
		name = h.name + "-" + name
		files = append(files, h.addonYAML(name, chart, edits...))
		args = append(args, name)
		want[name] = plan
	}
	const followsTo = `{version: "1.34"}, {version: "1.35", values: %s}`
	add("proxy-old", "Blocked UpgradeFirst kube-proxy 1.34 KubeProxySkew", agent, withValues(proxy("v1.31.4")))
	add("proxy-late", "Blocked UpgradeFirst kube-proxy 1.34 KubeProxySkew", agent, withValues(proxy("v1.31.4")), withEntries(followsTo, proxy("v1.35.0")))
	add("proxy-fits", "Passed NothingToDo", agent, withValues(proxy("v1.32.0")))
	add("proxy-ahead", "Blocked Blocks KubeProxySkew", agent, withValues(proxy("v1.34.0")), withEntries(followsTo, proxy("v1.36.0")))
	add("scaler-old", "Blocked UpgradeFirst cluster-autoscaler 1.34 AutoscalerSkew", server, withValues(scaler("v1.30.7")))
	add("scaler-stays", "Blocked Blocks AutoscalerSkew", server, withValues(scaler("v1.34.3")), withEntries(`{version: ">=1.34"}`))
	add("scaler-follows", "Passed Follows", server, withValues(scaler("v1.34.3")), withEntries(followsTo, scaler("v1.35.2")))
	add("builtin", "Passed Follows", v1.Chart{Name: "cluster-autoscaler"}, withValues("{cloud: aws, clusterName: test}"))
	add("silent", "Passed NotKnown", server, withValues("image: web:1"))
	add("open-ended", "Passed NotKnown", h.publish("open", versioned(namedChart(), "open", "1.0.0", ">=1.24.0-0")))
	add("vouched", "Passed NothingToDo", server, withValues("image: web:1"), withEntries(`{version: ">=1.34 <1.36"}`))
	add("unlisted", "Blocked Blocks Unsupported", server, withValues("image: web:1"), withEntries(`{version: "1.34"}`))
	add("bounded", "Passed NothingToDo", bridge)
	add("generating", "Passed NothingToDo", generating)
	add("capped", "Blocked UpgradeFirst chart 1.1.0 RenderFailed", capped)
	add("abrupt", "Blocked Blocks RenderFailed", abrupt)
	add("planned", "Passed Follows", abrupt, withEntries(`{version: "1.34"}, {version: "1.35", chartVersion: 2.0.0}`))
	add("mispinned", "Unknown NotKnown", abrupt,
		withEntries(`{version: "1.34"}, {version: "1.35", chartVersion: 2.0.0, chartDigest: "sha256:%064d"}`, 0))
	all := strings.Join(files, "---\n")
	run := func(args ...string) commandResult { return h.pipe(all, h.command("addonctl", args...)) }

	wantSame(h, "the plans", run(append(args, "--kube-version=1.35", "-ojson")...).plans(), want)
	run(append(args, "--kube-version=1.35")...).wantPlainColumns().wantOutput(
		"nothing to do", "follows by itself", "blocks", "not known", "upgrade it first, to kube-proxy 1.34",
		"runs kube-proxy 1.31, and Kubernetes 1.35 needs 1.32 to 1.35; upgrade it to 1.34 first",
		"runs cluster-autoscaler 1.30, and Kubernetes 1.35 needs 1.35; upgrade it to 1.34 first, and give it 1.35 in an entry",
		"chart 2.0.0 renders for 1.35, so make it the chartVersion")
	run("preflight", "-f-", h.name+"-scaler-old", "--kube-version=1.35").wantCode(1)
	run("preflight", "-f-", h.name+"-scaler-old", "--kube-version=1.34").wantCode(0).wantOutput("Warning (AutoscalerSkew)")
	run("preflight", "-f-", h.name+"-silent", "--kube-version=1.35").wantCode(0)
	run("preflight", "-f-", h.name+"-silent", "--kube-version=1.35", "--strict").wantCode(4)

	for kubeVersion, want := range map[string]string{"1.34": "1.0.0 1.1.0", "1.35": " 2.0.0", "1.32": "1.0.0 1.0.0"} {
		var list struct {
			Items []struct{ NewestPatch, Newest string }
		}
		run("outdated", "-f-", h.name+"-capped", "--kube-version", kubeVersion, "-ojson").wantCode(0).decode(&list)
		wantSame(h, "the charts for "+kubeVersion, list.Items[0].NewestPatch+" "+list.Items[0].Newest, want)
	}
	run("outdated", "-f-", h.name+"-planned", "--kube-version=1.35", "-ojson").wantCode(0).wantOutput(`"running": "2.0.0"`, `"outdated": false`)
	run("outdated", "-f-", h.name+"-unlisted", "--kube-version=1.35").wantCode(0).wantOutput("has no entry")
	following := h.addonYAML("scaler", server, withEntries(followsTo, scaler("v1.35.2")))
	h.pipe(following, h.command("addonctl", "images", "-f-", "--kube-version=1.35")).wantCode(0).wantOutput("v1.35.2")
	h.pipe(following, h.command("addonctl", "template", "-f-", "--kube-version=v1.35.1-gke.100")).wantCode(0).wantOutput("v1.35.2")
}

func TestEntriesFollowTheServersVersion(t *testing.T) {
	h := exclusive(t)
	operator, p := h.newProxiedOperator()
	p.ReportVersion("v1.34.3-eks-1")
	operator.start()
	through := "--kubeconfig=" + operator.User.Kubeconfig
	first := h.publish("web", namedChart())
	h.publish("web", namedChart())
	h.publish("web", namedChart().With(chartFiles{"templates/bad.yaml": workload{name: "bad", image: "web:broken"}.yaml()}))
	web := h.install(nil, withName("web"), withChart(first), withValuesYAML("colour: blue"))
	left := h.install(namedChart(), withName("left"), withEntries(`{version: "1.34"}`))
	paused := h.install(namedChart(), withName("paused"), withEntries(`{version: "1.34"}, {version: ">=1.35", values: {colour: red}}`))
	paused.update(withSpec("suspend: true"))
	h.createAddon(namedChart(), withName("typo"), withEntries(`{version: "1.34"}, {version: "1.35 up"}`)).
		waitStalled("InvalidSpec", `spec.kubernetes[1].version is "1.35 up"`)

	plan := withEntries(`{version: "1.34"}, {version: "1.35", chartVersion: 2.0.0, values: {colour: hunter2}}, {version: "1.36", chartVersion: 3.0.0}`)
	preview := h.diff(h.addonYAML("web", first, withValuesYAML("colour: blue"), plan), through).wantCode(1).
		wantOutput(".spec.kubernetes[1].chartVersion", ".spec.kubernetes[1].values.colour")
	web.update(plan)
	web.waitReady()
	changed := web.waitEvents(store.SpecChanged, 1)[0]
	if shown := fmt.Sprintf("%v %s", preview, changed.Changes); strings.Contains(shown, "hunter2") {
		t.Errorf("an entry's value is shown: %s", shown)
	}
	wantSame(h, "the plans", h.addonctl("preflight", "--kube-version=1.35", "-ojson", through).wantCode(1).plans(), map[string]string{
		"web": "Passed Follows", "left": "Blocked Blocks Unsupported", "paused": "Passed NotKnown", "typo": "Blocked Blocks InvalidSpec",
	})

	operator.Signal(syscall.SIGSTOP)
	p.ReportVersion("v1.35.0-eks-1")
	h.addonctl("wait", "web", "--timeout=0", through).wantCode(3).wantOutput("the server runs Kubernetes v1.35.0-eks-1")
	operator.Signal(syscall.SIGCONT)
	h.addonctlWait("web", through).wantCode(0)
	wantSame(h, "the chart", web.get().Status.Chart.Version, "2.0.0")
	h.object("ConfigMap", "web").wantField(".data.colour", "hunter2")
	h.addonctl("history", "web").wantCode(0).wantOutput("Kubernetes went from v1.34.3-eks-1 to v1.35.0-eks-1")
	h.addonctl("get", "values", "web").wantCode(0).wantOutput("hunter2")

	left.waitCondition(v1.ConditionUnsupported, "NoEntryMatches", "v1.35.0-eks-1")
	h.addonctlWait("left", through).wantCode(1).wantOutput("Unsupported", `only for "1.34"`)
	h.waitNotice("Addon", "left", "Stalled")
	h.wantNoRequests(h.settle())

	// A chart that an entry names is undone by a rollback, and stays undone while other inputs change.
	web.update(withSpec("timeout: 2s"))
	p.ReportVersion("v1.36.0")
	web.waitRolledBack()
	web.update(withValuesYAML("{colour: blue, image: 'web:2'}"), withSpec("timeout: 5m"))
	h.object("Deployment", "web").waitField(firstImage, "web:2")
	web.waitFor("a revision with the chart from before", func(a *v1.Addon) bool { return a.Status.Revision == 5 && a.Status.Chart.Version == "2.0.0" })
	h.object("ConfigMap", "web").wantField(".data.colour", "hunter2")
}

func TestSoakAddonsFollowARealUpgradeOfKubernetesOnTwoClusters(t *testing.T) {
	if !soaking {
		t.Skip("TestEntriesFollowTheServersVersion is the short version; make soak runs this one")
	}
	const from, to = "1.33.4", "1.34.3"
	eu := isolated(t, cluster.Options{KubeVersion: from}).in("apps")
	second, err := cluster.Start(t.Context(), cluster.Options{KubeVersion: from})
	eu.check(err)
	t.Cleanup(func() { eu.check(second.Stop()) })
	us := newHarness(t, second).in("apps")
	clusters := map[string]*harness{"eu": eu, "us": us}
	config := clientcmdapi.NewConfig()
	for name, h := range clusters {
		h.startOperator()
		own, err := clientcmd.LoadFromFile(h.Kubeconfig)
		h.check(err)
		config.Clusters[name] = own.Clusters[own.Contexts[own.CurrentContext].Cluster]
		config.AuthInfos[name] = own.AuthInfos[own.Contexts[own.CurrentContext].AuthInfo]
		config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	eu.check(clientcmd.WriteToFile(*config, kubeconfig))
	onBoth := func(files string, args ...string) commandResult {
		dir := eu.writeFiles(map[string]string{"addons.yaml": files})
		return eu.addonctl(append(args, "-f", dir, "--contexts=eu,us", "--kubeconfig", kubeconfig)...)
	}

	steady := func(image string) chartFiles {
		return chartOf(workload{name: releaseName, image: image, spec: "replicas: 2, strategy: {rollingUpdate: {maxUnavailable: 0}}"}.yaml())
	}
	network := eu.publish("network", versioned(steady("network:1"), "network", "1.0.0", "<1.34.0-0"))
	eu.publish("network", versioned(steady("network:2"), "network", "2.0.0", ">=1.34.0-0"))
	server := eu.publish("server", steady("{{ .Values.image }}"))
	images := []struct{ addon, before, after string }{
		{"network", "network:1", "network:2"}, {"dns", "dns:1", "dns:2"}, {"scaler", "cluster-autoscaler:v1.33.5", "cluster-autoscaler:v1.34.3"},
	}
	files := func(planned bool) string {
		var all []string
		for i, image := range images {
			chart, change := network, "chartVersion: 2.0.0"
			var edits []addonEdit
			if i > 0 {
				chart, change = server, fmt.Sprintf("values: {image: %q}", image.after)
				edits = append(edits, withValues("image: "+image.before), dependingOn(images[i-1].addon))
			}
			if planned {
				edits = append(edits, withEntries(`{version: "1.33"}, {version: "1.34", %s}`, change))
			}
			all = append(all, eu.addonYAML(image.addon, chart, edits...))
		}
		return strings.Join(all, "---\n")
	}
	onBoth(files(false), "rollout").wantCode(0)
	var counts []*replicaWatch
	for _, h := range clusters {
		for _, image := range images {
			h.object("Deployment", image.addon).scale("autoscaler", 4)
			h.addon(image.addon).waitYieldedFor(".spec.replicas", "ScaleSubresource")
			counts = append(counts, h.object("Deployment", image.addon).watchReplicas())
		}
	}
	wantPlans := func(planned bool, code int, plans ...string) {
		want := map[string]string{}
		for i, image := range images {
			want["eu "+image.addon] = plans[i]
			want["us "+image.addon] = plans[i]
		}
		wantSame(eu, "the plans", onBoth(files(planned), "preflight", "--kube-version=1.34", "-ojson").wantCode(code).plans(), want)
	}
	wantPlans(false, 1, "Blocked Blocks RenderFailed", "Passed NotKnown", "Blocked Blocks AutoscalerSkew")
	onBoth(files(true), "rollout").wantCode(0)
	wantPlans(true, 0, "Passed Follows", "Passed Follows", "Passed Follows")

	for _, h := range []*harness{eu, us} {
		for _, image := range images {
			h.object("Deployment", image.addon).wantField(firstImage, image.before)
		}
		h.check(h.cluster.Upgrade(h.ctx, to))
		h.addonctlWait("--all").wantCode(0)
		var lastHealthy uint64
		for _, image := range images {
			addon, deployment := h.addon(image.addon), h.object("Deployment", image.addon)
			deployment.wantField(firstImage, image.after)
			deployment.wantField(".status.readyReplicas", "4")
			wantSame(h, "the revision", addon.get().Status.Revision, 2)
			started := addon.waitEvents(store.RevisionStarted, 2)[1]
			if started.Seq < lastHealthy || !strings.HasPrefix(started.Cause, "Kubernetes went from v"+from+" to v"+to) {
				t.Errorf("%s started at event %d, and its dependency was healthy at %d: %s", image.addon, started.Seq, lastHealthy, started.Cause)
			}
			healthy := addon.history(store.Healthy)
			lastHealthy = healthy[len(healthy)-1].Seq
			wantSame(h, "the troubles", len(addon.history(store.Unavailable, store.Unhealthy, store.Failed, store.Stalled)), 0)
		}
	}
	for _, count := range counts {
		count.wantNoDips()
	}
}

func TestLintChecksEveryEntryOfSpecKubernetes(t *testing.T) {
	h := shared(t)
	chart := h.publish("web", namedChart())
	lint := func(entries string, args ...string) commandResult {
		addon := fmt.Sprintf(`apiVersion: ballast.sh/v1
kind: Addon
metadata: {name: web}
spec:
  chart: {name: web, repository: %q}
  kubernetes:
%s`, chart.Repository, entries)
		return h.offline(map[string]string{"web.yaml": addon}).addonctl(append([]string{"lint", "-f", "web.yaml"}, args...)...)
	}
	lint("  - version: '1.34'\n  - values: {}\n    version: 1.35 and up").wantCode(1).wantOutput("web.yaml:9: error", `version is "1.35 and up"`)
	lint("  - version: 1.30").wantCode(1).wantOutput("web.yaml:7: error")
	lint(`  - {version: "1.34", values: {colour: red}}
  - {version: "1.35", values: {refuse: not today}}
  - {version: "1.36", values: {colur: red, password: hunter2hunter2}}
  - {version: "1.34.1"}`).wantCode(1).wantOutput(
		"web.yaml:8: error: Addon web: on Kubernetes v1.35.0, ", "not today", "spec.kubernetes[2].values.colur changes nothing",
		"spec.kubernetes[2].values.password looks like a password", "web.yaml:10: warning: Addon web: spec.kubernetes[3] never applies")
	lint("  - version: '1.35'").wantCode(0).wantOutput("web.yaml:6: warning", "no entry for Kubernetes v1.34.0")
	lint("  - version: '1.35'", "--kube-version=1.36").wantCode(1).wantOutput("no entry for Kubernetes v1.36.0")
}

func TestKeepPutsAnEditInTheEntryThatSetsTheValue(t *testing.T) {
	h := shared(t)
	a := h.install(webChart(), withEntries(`{version: "1.2", values: {colour: grey}}, {version: ">1.2", values: {colour: blue}}`))
	a.upgrade(withEntries(`{version: "1.2", values: {colour: grey}}, {version: ">1.2", values: {colour: blue, image: "web:2"}}`))
	rollBackAndEdit(a)

	kept := h.addonctl("keep", a.name).wantCode(0).wantOutput("as the value colour", "colour: grey", "spec.kubernetes")
	h.kubectlApply(kept.Stdout)
	spec := a.get().Spec
	wantSame(h, "the entry's values", string(spec.Kubernetes[1].Values.Raw), `{"colour":"green"}`)
	wantSame(h, "the patches", len(spec.Patches), 0)
}
