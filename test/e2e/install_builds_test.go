package e2e

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/tools"
)

const futureVersion = "99.0.0"

// goInstall builds static programs, as a user does, and returns their folder.
func (h *harness) goInstall(args ...string) (bin string) {
	h.t.Helper()
	bin = h.t.TempDir()
	h.check(tools.Go(h.ctx, []string{"GOBIN=" + bin}, append([]string{"install"}, args...)...))
	return bin
}

// futureOperator builds a release to come, with a new field in the CRD and a new version of each built-in chart.
func (h *harness) futureOperator() string {
	h.t.Helper()
	root, err := tools.Root()
	h.check(err)
	source, err := os.ReadFile(filepath.Join(root, "charts", "charts.go"))
	h.check(err)
	files := map[string]string{"ballast/crds/ballast.sh_addons.yaml": h.futureCRD()}
	code := string(source)
	for _, chart := range charts.Builtin() {
		metadata, err := fs.ReadFile(chart.Files, "Chart.yaml")
		h.check(err)
		files[chart.Name+"/Chart.yaml"] = regexp.MustCompile(`(?m)^version: .*`).ReplaceAllString(string(metadata), "version: "+futureVersion)
		files[chart.Name+"/templates/future.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: future-" + chart.Name + "}}"
		code = strings.ReplaceAll(code, `Version: "`+chart.Version+`"`, `Version: "`+futureVersion+`"`)
	}
	files["charts.go"] = code

	dir, overlay := h.writeFiles(files), struct{ Replace map[string]string }{map[string]string{}}
	for name := range files {
		overlay.Replace[filepath.Join(root, "charts", name)] = filepath.Join(dir, name)
	}
	text, err := json.Marshal(overlay)
	h.check(err)
	h.check(os.WriteFile(filepath.Join(dir, "overlay.json"), text, 0o600))
	const program = "addon-operator-clocked"
	return filepath.Join(h.goInstall("-ldflags=-s -w", "-overlay="+filepath.Join(dir, "overlay.json"), "./test/cmd/"+program), program)
}

func (h *harness) futureCRD() string {
	h.t.Helper()
	var crd apiextensions.CustomResourceDefinition
	h.check(yaml.Unmarshal(charts.CRD(), &crd))
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, "ballast.sh/schema-revision", "9999")
	crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["future"] = apiextensions.JSONSchemaProps{Type: "string"}
	text, err := yaml.Marshal(crd)
	h.check(err)
	return string(text)
}

func TestUpgradingAndDowngradingBallastChangesNoAddon(t *testing.T) {
	h := isolated(t)
	system, future := h.in("kube-system"), h.futureOperator()
	operator := h.installOperator()
	operator.start()
	present := operator.Program
	dns := system.autoscaledDNS()
	version := dns.get().Status.Chart.Version

	mark := h.settle()
	operator.Program = future
	operator.restart()
	dns.waitFor("news of the newer chart", func(a *v1.Addon) bool { return a.Status.Chart.NewerVersion == futureVersion })
	h.wantNone("writes other than to its CRD", func() audit.Requests {
		return h.objectWrites(mark).Where(func(r audit.Request) bool { return r.Name != "addons.ballast.sh" })
	})
	stored := h.object("Addon.ballast.sh", dns.name)
	h.eventually("the newer CRD to be served", func() error {
		return h.Apply(h.ctx, "test", "", "{apiVersion: ballast.sh/v1, kind: Addon, metadata: {name: coredns}, spec: {future: kept}}")
	})
	// This addon's chart is one that the older build has never had.
	newer := system.install(nil, withBuiltin("cluster-autoscaler"), withValues("{cloud: aws, clusterName: any, minReadySeconds: 0}"))
	system.object("ConfigMap", "future-cluster-autoscaler").waitExists()

	// Uninstalling on the way makes the older addonctl and operator each write to the Addon, for its finalizer.
	mark = h.settle()
	h.uninstallOperator()
	if printed := h.addonctl("install", "-o", "yaml").wantCode(0); strings.Contains(printed.Stdout, "name: addons.ballast.sh") {
		t.Error("the printed manifests would downgrade the CRD")
	}
	h.addonctl("install").wantCode(0).wantOutput("CRD is newer")
	operator.Program = present
	operator.becomePod()
	operator.start()
	dns.waitFinalizer()
	dns.waitFor("no newer chart", func(a *v1.Addon) bool { return a.Status.Chart.NewerVersion == "" })
	h.wantNoObjectWrites(mark)
	stored.wantField(".spec.future", "kept")
	for addon, want := range map[*testAddon]string{dns: version, newer: futureVersion} {
		if got := addon.waitRevision(1).Status.Chart.Version; got != want {
			t.Errorf("%s is at chart version %s, want %s", addon.name, got, want)
		}
	}
	// The older build still looks after it.
	system.object("ConfigMap", "future-cluster-autoscaler").delete()
	system.object("ConfigMap", "future-cluster-autoscaler").waitExists()
}

func TestGoInstalledProgramsRunOutsideTheClone(t *testing.T) {
	h := exclusive(t).in("kube-system")
	bin := h.goInstall("./cmd/addon-operator", "./cmd/addonctl")
	// Each runs in an empty folder.
	outside := func(program string, args ...string) *exec.Cmd {
		cmd := h.command(filepath.Join(bin, program), append(args, "--kubeconfig="+h.Kubeconfig)...)
		cmd.Dir = t.TempDir()
		return cmd
	}
	h.run(outside("addonctl", "install", "--image", ballastImage, "-o", "yaml")).wantCode(0).wantOutput("kind: Deployment")
	operator := h.background(outside("addon-operator", "--data-dir=data", "--history-addr=0", "--metrics-addr=0", "--health-addr=0"))
	defer operator.Kill()
	h.createAddon(nil, withName("coredns"), withBuiltin("coredns"))
	h.run(outside("addonctl", "wait", "coredns", "--allow-unverified", "--timeout="+patience.String())).wantCode(0)
}
