package ctl

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// storedChart is a ConfigMap with the chart web, and an Addon that takes its chart from there.
func storedChart(t *testing.T, template, values string) string {
	t.Helper()
	archive, err := addons.Pack(fstest.MapFS{
		"Chart.yaml":       {Data: []byte("{apiVersion: v2, name: web, version: 1.0.0}")},
		"templates/a.yaml": {Data: []byte(template)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: chart}, binaryData: {chart.tgz: %s}}
---
{apiVersion: ballast.sh/v1, kind: Addon, metadata: {name: web}, spec: {chart: {name: web, from: {kind: ConfigMap, name: chart}}, values: {%s}}}
`, base64.StdEncoding.EncodeToString(archive.Data), values)
}

const colourTemplate = `{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {colour: {{ required "no colour" .Values.colour }} }}`

// addCheckout adds a repository with a plan, and an overlay with some values for each context.
func addCheckout(t *testing.T, files map[string]string, folder string, values map[string]string) {
	files[folder+"/fleet/rollout.yaml"] = `{kustomize: "clusters/{context}", waves: [{contexts: [canary]}, {contexts: [eu-*]}, {contexts: ["arn:*"]}]}`
	for context, own := range values {
		overlay := folder + "/fleet/clusters/" + context
		files[overlay+"/kustomization.yaml"] = "resources: [web.yaml]"
		files[overlay+"/web.yaml"] = storedChart(t, colourTemplate, own)
	}
}

func TestLintChecksEachClusterOfAPlanWithNoKubeconfig(t *testing.T) {
	files := map[string]string{"flat.yaml": `{files: [pr/fleet/clusters/canary/web.yaml], waves: [{contexts: ["*"]}]}`}
	addCheckout(t, files, "pr", map[string]string{"canary": "colour: red", "eu-1": "", "eu-2": "", "arn:cluster/us": "", "unplanned": ""})
	addCheckout(t, files, "lacking", map[string]string{"canary": "colour: red"})
	inFolder(t, files)
	out := wantRun(t, "lint --plan pr/fleet/rollout.yaml", exit.No, "pr/fleet/clusters/eu-1: error", "(in eu-1, eu-2, arn:cluster/us)")
	if strings.Count(out, "no colour") != 1 {
		t.Errorf("want the clusters' common fault once:\n%s", out)
	}
	wantRun(t, "lint --plan pr/fleet/rollout.yaml --context canary", exit.Yes, "nothing wrong with 1 Addon")
	wantRun(t, "lint --plan pr/fleet/rollout.yaml --contexts canary,eu-2 -o json", exit.No, `"contexts": [`)
	wantRun(t, "lint --plan flat.yaml", exit.Yes, "nothing wrong with 1 Addon")
	wantRun(t, "lint --plan lacking/fleet/rollout.yaml", exit.Usage, "eu-*", "lacking/fleet/clusters/{context}")
}

func TestAnOfflineDiffTakesAPlan(t *testing.T) {
	files := map[string]string{}
	addCheckout(t, files, "main", map[string]string{"canary": "colour: red", "eu-1": "colour: red", "eu-2": "colour: red"})
	addCheckout(t, files, ".", map[string]string{"canary": "colour: red", "eu-1": "colour: blue", "eu-2": "colour: blue", "arn:cluster/us": "colour: red"})
	files["torn/fleet/rollout.yaml"] = "waves: 3"
	inFolder(t, files)
	for _, earlier := range []string{"main", "main/fleet", "main/fleet/rollout.yaml", "main/fleet/clusters/{context}"} {
		wantRun(t, "diff --plan fleet/rollout.yaml -o markdown --against "+earlier, exit.No,
			"| canary | web | Unchanged |", "| eu-1, eu-2 | web | Changed | 1 to update |", "red → blue", "arn:cluster/us is treated as a new cluster")
	}
	wantRun(t, "diff --plan fleet/rollout.yaml --against main --context canary", exit.Yes)
	t.Chdir("fleet")
	wantRun(t, "diff --plan ../fleet/rollout.yaml --against ../main --context eu-1", exit.No, "red → blue")
	t.Chdir("..")
	wantRun(t, "diff --plan fleet/rollout.yaml --against torn", exit.Usage, "torn/fleet/rollout.yaml")
	wantRun(t, "diff --plan fleet/rollout.yaml --against mian", exit.Usage, "mian")
}

func TestNewGrantIsForUpgradesAndAPlanCanWaiveIt(t *testing.T) {
	const binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: web},
  roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: User, name: {{ .Values.user }} }]}`
	inFolder(t, map[string]string{
		"none/other.yaml": "{}", "old/web.yaml": storedChart(t, binding, "user: ann"), "new/web.yaml": storedChart(t, binding, "user: bob"),
		"plan.yaml": "{files: [new], waves: [{contexts: [a]}], waivers: [{addon: web, finding: NewGrant, reason: agreed}]}",
	})
	wantRun(t, "diff -f new --against none --fail-on warning", exit.Yes, "create ClusterRoleBinding")
	wantRun(t, "diff -f new --against old --fail-on warning", exit.No, "NewGrant")
	wantRun(t, "diff --plan plan.yaml --against old --fail-on warning", exit.Yes, "Waived (NewGrant), because agreed")
}
