package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestThePipelineGuidesScriptGatesAnUpgrade(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	guide, err := os.ReadFile("../../docs/pipelines.md")
	h.check(err)
	script := regexp.MustCompile("(?s)```sh\n(#!/bin/sh\n.*?)```").FindSubmatch(guide)
	if script == nil {
		t.Fatal("the guide has no script")
	}
	chart, fleet := h.publish(h.name, namedChart()), h.fleetKubeconfig("staging", "production")
	path := strings.Join([]string{filepath.Dir(h.program("addonctl")), filepath.Dir(h.program("kubectl")), os.Getenv("PATH")}, ":")
	upgrade := func(spec string) (commandResult, string) {
		dir := h.writeFiles(map[string]string{"upgrade.sh": string(script[1]), "addons/web.yaml": h.addonYAML(h.name, chart, withSpec(spec))})
		cmd := h.command("/bin/sh", "upgrade.sh", "addons", "1.35", "staging,production")
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "PATH="+path, "KUBECONFIG="+fleet)
		return h.run(cmd), dir
	}
	wantFile := func(dir, name, text string) {
		t.Helper()
		if data, err := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(data), text) {
			t.Errorf("want %q in %s (error: %v):\n%s", text, name, err, data)
		}
	}

	result, dir := upgrade("values: {image: web:1}")
	result.wantCode(0)
	wantFile(dir, "diff.md", "Deployment")
	for _, report := range []string{"preflight.xml", "wait-1.xml", "wait-2.xml"} {
		if got := h.readJUnit(filepath.Join(dir, report)); got.Tests == 0 || got.Failures+got.Errors > 0 {
			t.Errorf("%s is %+v, want passes", report, got)
		}
	}

	result, dir = upgrade(brokenUpgrade)
	result.wantCode(1)
	wantFile(dir, "diff.md", "web:broken")
	wantFile(dir, "wait-1.xml", "<failure")
	wantFile(dir, "history.txt", "web:broken")
	if _, err := os.Stat(filepath.Join(dir, "wait-2.xml")); err == nil {
		t.Error("the script went on to the second cluster")
	}
}
