package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/process"
)

// testFleet is three real clusters, each with an elected operator.
type testFleet struct {
	*harness

	canary, eu, us *harness
	kubeconfig     string
}

func startFleet(t *testing.T) testFleet {
	f := testFleet{harness: isolated(t)}
	all := []*harness{f.harness}
	for range 2 {
		c, err := cluster.Start(t.Context(), cluster.Options{})
		f.check(err)
		t.Cleanup(func() { f.check(c.Stop()) })
		all = append(all, newHarness(t, c))
	}
	f.canary, f.eu, f.us = all[0], all[1].in(f.namespace), all[2].in(f.namespace)
	merged := clientcmdapi.NewConfig()
	// Only the canary's Lease has to lapse. A short one can also lapse on a busy machine, which would stop a rollout.
	f.canary.startOperator(electionFlags...)
	f.eu.startOperator("--leader-elect")
	f.us.startOperator("--leader-elect")
	for i, name := range []string{"canary", "eu-1", "us-1"} {
		own, err := clientcmd.LoadFromFile(all[i].Kubeconfig)
		f.check(err)
		context := own.Contexts[own.CurrentContext]
		merged.Clusters[name], merged.AuthInfos[name] = own.Clusters[context.Cluster], own.AuthInfos[context.AuthInfo]
		merged.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	}
	f.kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	f.check(clientcmd.WriteToFile(*merged, f.kubeconfig))
	return f
}

// wantExit waits for a background command to end.
func (h *harness) wantExit(p *process.Process, code int, texts ...string) {
	h.t.Helper()
	h.eventually("the command to end", func() error {
		if p.Running() {
			return fmt.Errorf("its output is:\n%s", p.Output())
		}
		return nil
	})
	if missing := missingFrom(p.Output(), texts); p.ExitCode() != code || len(missing) > 0 {
		h.fail("want exit code %d and %q, but got %d:\n%s", code, missing, p.ExitCode(), p.Output())
	}
}

func TestAChangeThatFailsInTheCanaryNeverTouchesTheOtherClusters(t *testing.T) {
	f := startFleet(t)
	t.Run("the guide", func(t *testing.T) {
		testFleet{f.with(t), f.canary.with(t), f.eu.with(t), f.us.with(t), f.kubeconfig}.followGuide()
	})

	chart := f.publish(f.name, namedChart())
	filesFor := func(image string, refuses ...string) string {
		files := map[string]string{}
		for _, context := range []string{"canary", "eu-1", "us-1"} {
			files[context+"/addon.yaml"] = f.addonYAML(f.name, chart, withValues("image: '"+image+"'"), withSpec("valuesFrom: [{kind: ConfigMap, name: values}]"))
			values := "colour: " + context
			if len(refuses) > 0 && refuses[0] == context {
				values = "refuse: not here"
			}
			files[context+"/values.yaml"] = fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: %q}}", values)
		}
		return filepath.Join(f.writeFiles(files), "{context}")
	}
	start := func(files string, args ...string) *process.Process {
		return f.background(f.historyUnaided(append([]string{"rollout", "-f", files, "--kubeconfig", f.kubeconfig, "--wave=canary", "--wave=eu-*", "--wave=*"}, args...)...))
	}
	soaking := func(files string, args ...string) *process.Process {
		p := start(files, args...)
		f.waitPrinted(p, "[canary] Waiting for "+f.name+": soaking")
		return p
	}
	untouched := func() {
		t.Helper()
		for _, h := range []*harness{f.eu, f.us} {
			wantSame(h, "the generation in a later wave", h.addon(f.name).get().Generation, 1)
		}
	}
	breakPods := func(h *harness, image string) {
		h.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == image }))
	}
	f.wantExit(start(filesFor("web:1")), 0, "has passed in 3 clusters")
	f.us.object("ConfigMap", f.name).wantField(".data.colour", "us-1")

	f.wantExit(start(filesFor("web:2"), "--dry-run"), 0, "web:1 → web:2", "nothing was written")
	f.wantExit(start(filesFor("web:2", "us-1")), 1, "wrote nothing", "not here")
	wantSame(f.harness, "the canary's generation", f.addon(f.name).get().Generation, 1)

	// It fails in the soak, while the command is dead. The next run does not pass, and undoes what the first did.
	bad := filesFor("web:2")
	soaking(bad, "--soak=1h").Kill()
	breakPods(f.canary, "web:2")
	f.addon(f.name).waitNot("Ready")
	f.wantExit(start(bad, "--soak=1s", "--timeout=2s", "--undo"), 3, "Rolled "+f.name+" back to revision 1", "old (back to 1)")
	f.object("Deployment", f.name).wantField(firstImage, "web:1")
	f.wantExit(start(bad), 1, "wrote nothing", "rolled back")
	untouched()

	// It fails in the soak while the command watches.
	reports := f.t.TempDir()
	p := soaking(filesFor("web:3"), "--soak=1h", "-o", "json", "--junit", filepath.Join(reports, "x.xml"), "--summary", filepath.Join(reports, "x.md"))
	breakPods(f.canary, "web:3")
	f.wantExit(p, 1, "SoakFailed", `"state": "NotStarted"`, `"hasSpec": false`)
	wantSame(f.harness, "the report", fmt.Sprint(f.readJUnit(filepath.Join(reports, "x.xml")).Failures), "1")
	if summary, _ := os.ReadFile(filepath.Join(reports, "x.md")); !strings.Contains(string(summary), "| 2 | eu-1 | 1h0m0s | NotStarted |") {
		f.fail("the summary is:\n%s", summary)
	}
	untouched()

	// It fails and recovers between two of the command's looks.
	p = soaking(filesFor("web:4"), "--soak=1h")
	p.Signal(syscall.SIGSTOP)
	time.Sleep(time.Second) // A status has only whole seconds.
	breakPods(f.canary, "web:4")
	f.addon(f.name).waitNot("Ready")
	f.rulePods(nil)
	f.addon(f.name).waitReady()
	p.Signal(syscall.SIGCONT)
	f.wantExit(p, 1, "has recovered since")
	untouched()

	// The operator goes away, and then the API server. Ready still stands in the status, and the soak's time passes.
	good := filesFor("web:5")
	soaking(good, "--soak=1h").Kill()
	f.operator.kill()
	f.wantExit(start(good, "--soak=6s", "--timeout=4s"), 4, "no operator is running")
	f.operator.start()
	p = soaking(good, "--soak=30s", "--timeout=2s")
	f.stopAPIServer()
	f.wantExit(p, 4, "Stopped in wave 1")
	f.wantExit(start(good), 4, "wrote nothing")
	untouched()
	f.startAPIServer()

	// A finished soak is not repeated, and a failure in a later wave takes the earlier ones back too.
	p = start(good, "--soak=3s")
	f.waitPrinted(p, "[eu-1] Waiting for "+f.name+": soaking")
	p.Kill()
	f.us.rulePods(podsWhere(node.Hold, func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == "web:5" }))
	p = start(good, "--soak=3s", "--timeout=10s", "--undo")
	f.wantExit(p, 3, "[canary] Passed", "[eu-1] Passed", "Stopped in wave 3")
	if strings.Contains(p.Output(), "[canary] Waiting") || strings.Contains(p.Output(), "[canary] Applied") {
		f.fail("the canary's part was repeated:\n%s", p.Output())
	}
	for _, h := range []*harness{f.canary, f.eu, f.us} { // The canary's web:3 and web:4 never passed either.
		h.object("Deployment", f.name).wantField(firstImage, "web:1")
	}

	// A rollout that has passed is final, whatever a later run of it finds.
	final := filesFor("web:6")
	f.wantExit(start(final, "--undo"), 0)
	f.us.rulePods(podsWhere(node.Hold, func(*corev1.Pod) bool { return true }))
	f.us.addon(f.name).waitNot("Ready")
	f.wantExit(start(final, "--timeout=2s", "--undo"), 3, "Stopped in wave 3")
	f.object("Deployment", f.name).wantField(firstImage, "web:6")
}

// followGuide writes each file that docs/guides/pipelines.md prints, and runs its scripts. Only the soaks are shortened, by a flag.
func (f testFleet) followGuide() {
	guide, err := os.ReadFile("../../docs/guides/pipelines.md")
	f.check(err)
	files := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(# ((?:fleet|ci)/\\S+)\n.*?)```").FindAllSubmatch(guide, -1) {
		files[string(block[2])] = string(block[1])
	}
	dir := f.writeFiles(files)
	run := func(script string, args ...string) commandResult {
		cmd := f.command("/bin/sh", append([]string{script}, args...)...)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "PATH="+filepath.Dir(f.program("addonctl"))+":"+os.Getenv("PATH"), "KUBECONFIG="+f.kubeconfig, "ADDONCTL_HISTORY_URL=")
		return f.run(cmd)
	}
	run("ci/review.sh").wantCode(0)
	if comment, _ := os.ReadFile(filepath.Join(dir, "diff.md")); !strings.Contains(string(comment), "us-1 | coredns | Changed |") {
		f.fail("the comment is:\n%s", comment)
	}
	// Stand-in pods have no address, so CoreDNS's checks cannot be asked.
	run("ci/deploy.sh", "--soak=1s", "--undo=false").wantCode(4).wantOutput("Unverified", "Stopped in wave 1")
	run("ci/deploy.sh", "--soak=1s", "--allow-unverified").wantCode(0)
	wantSame(f.harness, "the suites", len(f.readJUnit(filepath.Join(dir, "rollout.xml")).Suites), 3)
	for h, memory := range map[*harness]string{f.canary: "256Mi", f.us: "512Mi"} {
		h.in("kube-system").object("Deployment", "coredns").wantField(firstContainer+".resources.limits.memory", memory)
	}
}

func TestFortyClustersSoakTogetherWithFewAskedAtATime(t *testing.T) {
	h := exclusive(t)
	h.startOperator(electionFlags...)
	a := h.install(namedChart())
	proxy, user := h.proxy()
	var mu sync.Mutex
	var open, most int
	proxy.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		// Each round of work on a cluster has one such list in flight at a time.
		if r.URL.Path == "/apis/ballast.sh/v1/addons" && r.URL.RawQuery == "" {
			count := func(change int) {
				mu.Lock()
				defer mu.Unlock()
				open, most = open+change, max(most, open+change)
			}
			count(1)
			time.Sleep(20 * time.Millisecond)
			count(-1)
		}
		apiServer.ServeHTTP(w, r)
	})
	config, err := clientcmd.LoadFromFile(user.Kubeconfig)
	h.check(err)
	for i := range 40 {
		config.Contexts[fmt.Sprint("edge-", i)] = config.Contexts[config.CurrentContext].DeepCopy()
	}
	h.check(clientcmd.WriteToFile(*config, user.Kubeconfig))
	files := h.writeFiles(map[string]string{"addon.yaml": h.addonYAML(h.name, a.get().Spec.Chart, withValues("colour: green"))})
	p := h.background(h.historyUnaided("rollout", "-f", files, "--wave=edge-*", "--soak=1h", "--parallel=4", "--kubeconfig", user.Kubeconfig))
	// The clusters come in any order, and together take longer than one wait may on a busy machine.
	for i := range 40 {
		h.eventually("one more review", func() error {
			if strings.Count(p.Output(), "] Reviewed") <= i {
				return fmt.Errorf("the output is:\n%s", p.Output())
			}
			return nil
		})
	}
	for i := range 40 {
		h.waitPrinted(p, fmt.Sprintf("[edge-%d] Waiting for %s: soaking", i, h.name))
	}
	p.Signal(syscall.SIGTERM)
	h.wantExit(p, 4, "Interrupted", "new (2)")
	mu.Lock()
	defer mu.Unlock()
	if most < 2 || most > 4 {
		h.fail("%d clusters were asked at a time", most)
	}
}
