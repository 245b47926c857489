package e2e

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/mattn/go-runewidth"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

// addonctlWait runs addonctl wait with time to spare.
func (h *harness) addonctlWait(args ...string) commandResult {
	h.t.Helper()
	return h.addonctl(append([]string{"wait", "--timeout=" + patience.String()}, args...)...)
}

// historyUnaided prepares addonctl with no history URL, so that it has to find the operator.
func (h *harness) historyUnaided(args ...string) *exec.Cmd {
	cmd := h.command("addonctl", args...)
	cmd.Env = append(cmd.Env, "ADDONCTL_HISTORY_URL=")
	return cmd
}

// diffItem is one item of `diff -o json`.
type diffItem struct {
	Context, Name, Result string
	Revision              int64
	Settings              []store.Change
	Objects               []struct {
		Action   string
		Object   v1.ObjectRef
		Changes  []store.Change
		Restarts int
	}
	Hooks []struct{ Object v1.ObjectRef }
}

func (h *harness) diff(manifests string, args ...string) commandResult {
	h.t.Helper()
	return h.pipe(manifests, h.command("addonctl", append([]string{"diff", "-f", "-"}, args...)...))
}

func (r commandResult) diffItems() []diffItem {
	r.h.t.Helper()
	var list struct{ Items []diffItem }
	r.decode(&list)
	return list.Items
}

func (r commandResult) wantPlainColumns() commandResult {
	r.h.t.Helper()
	for line := range strings.SplitSeq(r.Stdout, "\n") {
		if runewidth.StringWidth(line) > 100 || strings.ContainsAny(line, "\x1b\a") {
			r.h.fail("want plain text within 100 columns, but a line is %q", line)
		}
	}
	return r
}

// fleetKubeconfig writes a kubeconfig with these contexts, the first of them current. All are the test's cluster but two:
// "gone" has no server, and the server of "down" answers 404 to everything.
func (h *harness) fleetKubeconfig(contexts ...string) string {
	h.t.Helper()
	config, err := clientcmd.LoadFromFile(h.Kubeconfig)
	h.check(err)
	working := config.Contexts[config.CurrentContext]
	config.Clusters["gone"] = &clientcmdapi.Cluster{Server: "https://" + h.loopbackAddress()}
	config.Clusters["down"] = &clientcmdapi.Cluster{Server: h.repo.URL}
	config.Contexts, config.CurrentContext = map[string]*clientcmdapi.Context{}, contexts[0]
	for _, name := range contexts {
		config.Contexts[name] = working.DeepCopy()
		if config.Clusters[name] != nil {
			config.Contexts[name].Cluster = name
		}
	}
	path := filepath.Join(h.t.TempDir(), "kubeconfig")
	h.check(clientcmd.WriteToFile(*config, path))
	return path
}

type junitReport struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Suites   []struct {
		Name     string   `xml:"name,attr"`
		Failures []string `xml:"testcase>failure"`
	} `xml:"testsuite"`
}

func (h *harness) readJUnit(path string) junitReport {
	h.t.Helper()
	data, err := os.ReadFile(path)
	h.check(err)
	var report junitReport
	if err := xml.Unmarshal(data, &report); err != nil {
		h.fail("%v in:\n%s", err, data)
	}
	return report
}
