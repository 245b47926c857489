package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/proxy"
)

// slicedFleet is many contexts on one real API server, with one real operator. Each context has its own address, a proxy that lists only
// the Addons with its label. So each has its own Addons, revisions and pods, and can stop answering on its own.
type slicedFleet struct {
	*harness

	chart    v1.Chart
	contexts []string
	slices   map[string]*fleetSlice
}

type fleetSlice struct {
	cluster clientcmdapi.Cluster
	// refuses gives it an address at which nothing listens.
	refuses bool
	// hangs is set while it answers nothing. hangsAfter sets it once a request has been carried out.
	hangs      atomic.Bool
	hangsAfter atomic.Pointer[func(*http.Request) bool]
}

func startSlicedFleet(t *testing.T, contexts ...string) slicedFleet {
	h := shared(t)
	f := slicedFleet{harness: h, chart: h.publish(h.name, namedChart()), contexts: contexts, slices: map[string]*fleetSlice{}}
	for _, context := range contexts {
		front, err := proxy.Start(h.Config) // As the test's own user, so that what it makes is cleaned up.
		h.check(err)
		t.Cleanup(front.Close)
		slice := &fleetSlice{cluster: clientcmdapi.Cluster{Server: front.Config.Host, CertificateAuthorityData: front.Config.CAData}}
		f.slices[context] = slice
		front.Intercept(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
			if slice.hangs.Load() {
				<-r.Context().Done()
				return
			}
			if r.Method == http.MethodGet && r.URL.Path == "/apis/ballast.sh/v1/addons" {
				query := r.URL.Query()
				query.Set("labelSelector", "slice="+h.name+"-"+context)
				r.URL.RawQuery = query.Encode()
			}
			if last := slice.hangsAfter.Load(); last != nil && (*last)(r) {
				slice.hangs.Store(true)
			}
			apiServer.ServeHTTP(w, r)
		})
	}
	return f
}

func (s *fleetSlice) hangAfter(last func(*http.Request) bool) { s.hangsAfter.Store(&last) }

func (s *fleetSlice) recover() {
	s.hangsAfter.Store(nil)
	s.hangs.Store(false)
	s.refuses = false
}

func writesSpec(r *http.Request) bool {
	return r.Header.Get("Content-Type") == "application/json-patch+json"
}

func (f slicedFleet) nameOf(context, addon string) string {
	return f.name + "-" + context + "-" + addon
}

func (f slicedFleet) addonIn(context, addon string) *testAddon {
	return f.addon(f.nameOf(context, addon))
}

// specs has each addon's spec, by its name. A key such as eu/web replaces web's in one context, and {context} starts an Addon's name.
type specs map[string]string

func (f slicedFleet) files(all specs) string {
	files := map[string]string{}
	for _, context := range f.contexts {
		label := func(a *v1.Addon) { a.Labels = map[string]string{"slice": f.name + "-" + context} }
		for addon, spec := range all {
			if strings.Contains(addon, "/") {
				continue
			}
			if own, replaced := all[context+"/"+addon]; replaced {
				spec = own
			}
			spec = strings.ReplaceAll(spec, "{context}", f.name+"-"+context)
			files[context+"/"+addon+".yaml"] = f.addonYAML(f.nameOf(context, addon), f.chart, withSpec(spec), label)
		}
	}
	return filepath.Join(f.writeFiles(files), "{context}")
}

func (f slicedFleet) kubeconfig() string {
	config := clientcmdapi.NewConfig()
	config.AuthInfos["user"] = &clientcmdapi.AuthInfo{Token: "unused"}
	for context, slice := range f.slices {
		config.Clusters[context] = slice.cluster.DeepCopy()
		if slice.refuses {
			config.Clusters[context].Server = "https://" + f.loopbackAddress()
		}
		config.Contexts[context] = &clientcmdapi.Context{Cluster: context, AuthInfo: "user"}
	}
	path := filepath.Join(f.t.TempDir(), "kubeconfig")
	f.check(clientcmd.WriteToFile(*config, path))
	return path
}

// args are those of a rollout. Unless they give a timeout, it has one that no test could wait for.
func (f slicedFleet) args(files string, args []string) []string {
	if !slices.Contains(args, "--timeout") {
		args = append([]string{"--timeout=1h"}, args...)
	}
	return append([]string{"rollout", "-f", files, "--kubeconfig", f.kubeconfig()}, args...)
}

func (f slicedFleet) rollOut(all specs, args ...string) commandResult {
	f.t.Helper()
	return f.addonctl(f.args(f.files(all), args)...)
}

func (f slicedFleet) wantImage(addon, image string, contexts ...string) {
	f.t.Helper()
	for _, context := range contexts {
		f.object("Deployment", f.nameOf(context, addon)).wantField(firstImage, image)
	}
}

const firstInstall = `{values: {image: "web:1"}}`

func TestAFleetIsUndoneFixedAndFinishedWithRolloutAlone(t *testing.T) { surviveAFleet(t, 4) }

func TestSoakThirtyContextsAreUndoneFixedAndFinishedWithRolloutAlone(t *testing.T) {
	if !soaking {
		t.Skip("make soak runs it")
	}
	surviveAFleet(t, 30)
}

func surviveAFleet(t *testing.T, size int) {
	const dead, failing = "eu-0", "us"
	contexts := []string{"canary", failing}
	for i := range size - 2 {
		contexts = append(contexts, fmt.Sprint("eu-", i))
	}
	f := startSlicedFleet(t, contexts...)
	reachable := slices.DeleteFunc(slices.Clone(contexts), func(context string) bool { return context == dead })
	dir := f.writeFiles(map[string]string{"plan.yaml": "maxUnreachable: 1\nwaves: [{contexts: [canary]}, {contexts: [eu-*]}, {contexts: ['*']}]"})
	plan, junit := "--plan="+filepath.Join(dir, "plan.yaml"), filepath.Join(dir, "junit.xml")
	f.rollOut(specs{"web": firstInstall}, plan, "--no-review").wantCode(0)

	f.slices[dead].refuses = true
	bad := specs{"web": soundUpgrade, failing + "/web": brokenUpgrade}
	f.rollOut(bad, plan, "--no-review", "--max-unreachable=0").wantCode(4).wantOutput("wrote nothing, because of "+dead, "--max-unreachable")
	f.rollOut(bad, plan, "--undo").wantCode(1).wantOutput("[canary] Passed", "Stopped in wave 3, because of us", "Skipped "+dead)
	f.wantImage("web", "web:1", contexts...)

	// Only the last wave's files change.
	fixed := specs{"web": soundUpgrade}
	f.rollOut(fixed, "--wave=canary,us", "--undo").wantCode(1).wantOutput("wrote nothing", "--retry")
	r := f.rollOut(fixed, plan, "--undo", "--retry", "--junit", junit).wantCode(4)
	r.wantOutput(fmt.Sprintf("passed in %d clusters", size-1), "Skipped "+dead)
	if strings.Index(r.Stderr, "[eu-1] Retrying") < strings.Index(r.Stderr, "[canary] Passed") {
		f.fail("the retries did not keep to the waves:\n%s", r.Stderr)
	}
	report := f.readJUnit(junit)
	wantSame(f.harness, "the suites, failures and errors", []int{len(report.Suites), report.Failures, report.Errors}, []int{size, 0, 1})
	f.wantImage("web", "web:2", reachable...)
	f.wantImage("web", "web:1", dead)

	f.slices[dead].recover()
	r = f.rollOut(fixed, plan, "--undo", "--retry").wantCode(0).wantOutput("[" + dead + "] Applied")
	wantSame(f.harness, "the writes of the run that catches up", strings.Count(r.Stderr, "] Applied")+strings.Count(r.Stderr, "] Retrying"), 1)
	f.wantImage("web", "web:2", contexts...)
}

func TestClustersThatHangAreSkippedLongBeforeTheTimeout(t *testing.T) {
	f := startSlicedFleet(t, "canary", "hung", "last")
	args := []string{"--wave=canary,hung", "--wave=last", "--no-review", "--max-unreachable=2"}
	f.rollOut(specs{"web": firstInstall}, args...).wantCode(0)
	upgrade := specs{"web": soundUpgrade}

	// A wave with no cluster left has verified nothing.
	f.slices["canary"].refuses = true
	f.rollOut(upgrade, "--wave=canary", "--wave=last", "--no-review", "--max-unreachable=2").wantCode(4).wantOutput("wrote nothing", "wave 1 has no")
	f.wantImage("web", "web:1", "last")
	f.slices["canary"].recover()

	f.slices["hung"].hangs.Store(true)
	f.rollOut(upgrade, args...).wantCode(4).wantOutput("passed in 2 clusters", "Skipped hung")
	f.wantImage("web", "web:2", "canary", "last")
}

func TestACanaryThatGoesSilentStopsTheRolloutAndIsUndoneOnceItIsBack(t *testing.T) {
	f := startSlicedFleet(t, "first", "second", "third", "last")
	args := []string{"--wave=second", "--wave=first,third", "--wave=last", "--max-unreachable=2", "--undo"}
	f.rollOut(specs{"web": firstInstall}, append(args, "--no-review")...).wantCode(0)

	// One cluster of wave 2 goes as it gets the change, and that of wave 1 as it is asked to roll back.
	f.slices["third"].hangAfter(writesSpec)
	f.slices["second"].hangAfter(func(r *http.Request) bool { return r.Method == http.MethodPatch && f.slices["third"].hangs.Load() })
	upgrade := specs{"web": soundUpgrade}
	r := f.rollOut(upgrade, append(args, "--no-review", "--timeout", "40s")...).wantCode(4)
	r.wantOutput("which may be the cause", "[second] Cannot roll back", "[third] Cannot roll back")
	f.wantImage("web", "web:1", "first", "last")

	f.slices["second"].recover()
	f.slices["third"].recover()
	f.rollOut(upgrade, args...).wantCode(1)
	f.wantImage("web", "web:1", f.contexts...)
}

func TestAnInterruptedRolloutIsUndoneThoughTheFilesHaveChangedSince(t *testing.T) {
	f := startSlicedFleet(t, "canary", "us")
	args := []string{"--wave=canary", "--wave=us", "--undo", "--no-review"}
	f.rollOut(specs{"web": firstInstall, "db": firstInstall, "dropped": firstInstall}, args...).wantCode(0)
	p := f.background(f.command("addonctl", f.args(f.files(specs{"web": soundUpgrade, "db": soundUpgrade, "dropped": soundUpgrade}), append(args, "--soak=1h"))...))
	for _, addon := range []string{"web", "db", "dropped"} {
		f.addonIn("canary", addon).waitRevision(2)
	}
	p.Signal(syscall.SIGTERM)
	f.wantExit(p, 4, "Interrupted")

	// One Addon is new and fails, one has changed again, and one has left the files.
	summary := filepath.Join(t.TempDir(), "summary.md")
	next := specs{"web": soundUpgrade, "db": `{values: {image: "web:3"}}`, "new": firstInstall, "us/new": brokenUpgrade}
	f.rollOut(next, append(args, "--summary", summary)...).wantCode(1)
	f.wantImage("web", "web:1", f.contexts...)
	f.wantImage("db", "web:1", f.contexts...)
	f.wantImage("dropped", "web:2", "canary")
	if text, _ := os.ReadFile(summary); !strings.Contains(string(text), "has not passed: "+f.nameOf("canary", "dropped")+"\n") {
		f.fail("the summary is:\n%s", text)
	}
}

func TestARolloutWritesNothingIfOneOfItsAddonsCouldNotPass(t *testing.T) {
	f := startSlicedFleet(t, "only")
	f.rollOut(specs{"web": firstInstall, "held": firstInstall}, "--wave=only", "--no-review").wantCode(0)
	held := f.addonIn("only", "held")
	wantBlocked := func(heldSpec, text string) {
		t.Helper()
		r := f.rollOut(specs{"web": soundUpgrade, "held": heldSpec}, "--wave=only", "--no-review")
		wantSame(f.harness, "the other addon's generation", f.addonIn("only", "web").get().Generation, 1)
		r.wantCode(1).wantOutput("wrote nothing", text)
	}
	f.addonctl("suspend", held.name, "--object", "deploy/"+held.name).wantCode(0)
	wantBlocked(firstInstall, "is suspended")
	f.addonctl("resume", held.name).wantCode(0)

	wantBlocked("{suspend: true}", "spec.suspend")

	held.update(withSpec("deletionPolicy: Delete"))
	held.waitFinalizer()
	f.addonctl("freeze", held.name).wantCode(0)
	held.delete()
	wantBlocked(firstInstall, "is being deleted")
	f.addonctl("unfreeze", held.name).wantCode(0)
	held.waitGone()
}
