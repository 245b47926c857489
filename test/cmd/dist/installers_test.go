package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ballast.sh/ballast/test/internal/release"
	"ballast.sh/ballast/test/internal/tools"
)

var released = release.Options{Version: "v1.2.3", Image: "r.example:5000/ballast:v1.2.3@sha256:" + strings.Repeat("a", 64), KeepPaths: true}

func TestTheReleasedChartFillsInWhatTheUserLeftOpenOfTheImage(t *testing.T) {
	helm, err := tools.Find(t.Context(), "helm")
	if err != nil {
		t.Fatal(err)
	}
	chart, err := packChart(released)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "chart.tgz")
	if err := os.WriteFile(path, chart, 0o600); err != nil {
		t.Fatal(err)
	}
	other := "sha256:" + strings.Repeat("b", 64)
	for set, want := range map[string]string{
		"replicas=1": released.Image,
		"image.repository=r.example:5000/ballast": released.Image,
		"image.repository=mirror.example/b":       "mirror.example/b:v1.2.3",
		"image.tag=v9":                            "r.example:5000/ballast:v9",
		"image.digest=" + other:                   "r.example:5000/ballast@" + other,
	} {
		output, err := exec.CommandContext(t.Context(), helm, "template", path, "--kube-version=1.34", "--set", set).CombinedOutput()
		if err != nil || !strings.Contains(string(output), `image: "`+want+`"`) {
			t.Errorf("--set %s does not give %s: %v: %.500s", set, want, err, output)
		}
	}
	output, err := exec.CommandContext(t.Context(), helm, "template", "../../../charts/ballast", "--kube-version=1.34").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "set image.repository") {
		t.Errorf("the chart in the source does not say what to set: %v: %.500s", err, output)
	}
}

func TestMakeReleaseRefusesAMistakeBeforeItBuilds(t *testing.T) {
	for args, want := range map[string]string{
		"IMAGE=localhost/ballast":                   "Give a VERSION",
		"IMAGE=localhost/ballast VERSION=1.2":       "Give a VERSION",
		"VERSION=v1.2.3":                            "Give an IMAGE",
		"VERSION=v1.2.3 IMAGE=localhost/ballast:v1": "Give an IMAGE",
	} {
		cmd := exec.CommandContext(t.Context(), "make", strings.Fields("-C ../../.. release "+args)...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
		if output, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s: got %v: %s, want %q", args, err, output, want)
		}
	}
}
