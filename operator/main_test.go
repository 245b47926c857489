package operator

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/utils/clock"

	"github.com/google/go-cmp/cmp"
)

func TestDefaultsDependOnWhetherThePodsAccountIsUsed(t *testing.T) {
	type defaults struct {
		History, Metrics, Health, DataDir string
		Elect                             bool
	}
	outside := defaults{"127.0.0.1:19471", "127.0.0.1:19472", "127.0.0.1:19473", "ballast-data", false}
	for _, c := range []struct {
		args  string
		inPod bool
		want  defaults
	}{
		{"", false, outside},
		{"--kubeconfig other", true, outside},
		{"", true, defaults{"127.0.0.1:19471", ":19472", ":19473", "/var/lib/ballast", true}},
		{"--leader-elect=false --metrics-addr 0", true, defaults{"127.0.0.1:19471", "0", ":19473", "/var/lib/ballast", false}},
	} {
		s, err := parseFlags(strings.Fields(c.args), c.inPod)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.want, defaults{s.HistoryAddr, s.MetricsAddr, s.HealthAddr, s.DataDir, s.LeaderElect}); diff != "" {
			t.Errorf("%q, in a pod = %v:\n%s", c.args, c.inPod, diff)
		}
	}
}

// Each case names a kubeconfig that does not exist, so that no guard that fails can reach a cluster.
func TestCommandLineErrorsNameTheirCause(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	for _, c := range []struct {
		args string
		code int
		want string
	}{
		{"--help", 0, "--leader-elect"},
		{"--version", 0, "addon-operator "},
		{"", 1, missing},
		{"--nonsense", 2, "unknown flag: --nonsense"},
		{"run", 2, `unexpected argument "run"`},
		{"--namespace Not_One", 2, "--namespace"},
		{"--namespace one --namespace two", 2, "--namespace is given twice"},
		{"--data-dir=", 2, "--data-dir is empty"},
		{"--concurrency 0", 2, "at least 1"},
		{"--lease-duration 1s", 2, "at least 3s"},
		{"--lease-duration 3500ms", 2, "whole seconds"},
		{"--request-timeout 0", 2, "above 0"},
		{"--metrics-addr 9090", 2, "give HOST:PORT"},
		{"--history-addr :19471", 2, "must be on loopback"},
		{"--history-addr 0.0.0.0:19471", 2, "must be on loopback"},
		{"--pprof --metrics-addr 0", 2, "needs the metrics listener"},
		{"--log-level 9", 2, "give info or debug"},
		{"--log-format xml", 2, "give text or json"},
	} {
		var out bytes.Buffer
		code := command(append(strings.Fields(c.args), "--kubeconfig", missing), clock.RealClock{}, &out, &out)
		if code != c.code || !strings.Contains(out.String(), c.want) {
			t.Errorf("%q: exit %d, want %d and %q in:\n%s", c.args, code, c.code, c.want, &out)
		}
	}
}

func TestTakenPortNamesItsFlag(t *testing.T) {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	address := taken.Addr().String()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	text := `{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "http://` + address + `"}}]}`
	if err := os.WriteFile(kubeconfig, []byte("# YAML\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	code := command([]string{"--kubeconfig", kubeconfig, "--history-addr=0", "--metrics-addr=0", "--health-addr", address}, clock.RealClock{}, &out, &out)
	if code != 1 || !strings.Contains(out.String(), "choose another address with --health-addr") {
		t.Errorf("exit %d:\n%s", code, &out)
	}
}
