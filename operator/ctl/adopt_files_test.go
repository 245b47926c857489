package ctl

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// helmReleaseFile takes more members for the metadata, the chart's spec and the spec.
func helmReleaseFile(metadata, chart, spec string) string {
	return fmt.Sprintf("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, %s}\n"+
		"spec: {chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}, %s}}, %s}\n", metadata, chart, spec)
}

func TestAdoptConvertsHelmReleaseFiles(t *testing.T) {
	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "apiVersion: v1\nentries:\n  web:\n")
		for _, version := range []string{"1.2.0", "1.10.0", "2.0.0"} {
			fmt.Fprintf(w, "  - name: web\n    version: %s\n    urls: [web.tgz]\n", version)
		}
	}))
	defer repository.Close()
	const exact = "version: 1.0.0"
	patching := func(patch string) string {
		return helmReleaseFile("", exact, "postRenderers: [{kustomize: {patches: ["+patch+"]}}]")
	}
	source := "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: charts}\nspec: {url: '" + repository.URL + "'}\n"
	inFolder(t, map[string]string{
		"source.yaml":                 source,
		"git/base/source.yaml":        source,
		"git/base/release.yaml":       "\ufeff# ours\r\n---\r\n" + strings.ReplaceAll(helmReleaseFile("", "version: 1.x", "values: {limits: null}"), "\n", "\r\n"),
		"git/base/kustomization.yaml": "resources: [source.yaml, release.yaml]",
		"git/prod/kustomization.yaml": "{namespace: prod, resources: [../base], patches: [{path: patch.yaml}]}",
		"git/prod/patch.yaml":         helmReleaseFile("", "version: 1.2.0", "targetNamespace: apps, storageNamespace: records"),
		"secrets.yaml":                helmReleaseFile("", exact, "values: {db: {password: hunter2, token: '${TOKEN}'}}"),
		"secret-patch.yaml":           patching(`{patch: "{kind: Secret, metadata: {name: s}, stringData: {a: hunter2}}"}`),
		"secret-operation.yaml":       patching(`{target: {kind: App}, patch: "[{op: add, path: /spec/password, value: hunter2}]"}`),
		"selector.yaml":               patching("{target: {labelSelector: a=b}, patch: x}"),
		"oci.yaml": `---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: o}, spec: {url: "oci://r.example/web", ref: {tag: 1.0.0}}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {chartRef: {kind: OCIRepository, name: o}}}`,
		"target.yaml": helmReleaseFile("", exact, `targetNamespace: b, values: {db: {a.b: hunter2, kept: 1}},
  valuesFrom: [{kind: Secret, name: s, targetPath: 'db.a\.b'}]`),
		"list.yaml": helmReleaseFile("", exact, "values: {env: [{name: a}]}, valuesFrom: [{kind: Secret, name: s, targetPath: 'env[0].value'}]"),
		"signed.yaml": helmReleaseFile("", exact+", verify: {secretRef: {name: keys}}", "") + "---\n" +
			strings.Replace(source, repository.URL+"'", "oci://r.example', secretRef: {name: login}", 1),
		"sops.yaml":     helmReleaseFile("", exact, "values: {a: 'ENC[AES256_GCM,data:x]'}"),
		"number.yaml":   helmReleaseFile("", "version: 1.10", ""),
		"future.yaml":   helmReleaseFile("", "version: 9.x", ""),
		"twins.yaml":    helmReleaseFile("namespace: a", exact, "") + "---\n" + helmReleaseFile("namespace: b", exact, ""),
		"from-git.yaml": strings.Replace(helmReleaseFile("", exact, ""), "HelmRepository", "GitRepository", 1),
	})
	const with = "adopt -n a -f source.yaml -f "
	for _, test := range []struct {
		args  string
		code  exit.Code
		words []string
	}{
		{"adopt -f git/base -n a", exit.Yes, []string{"version: 1.10.0", `"1.x" became 1.10.0`, "limits: null", "adopt: true"}},
		{"adopt -k git/prod", exit.Yes, []string{"version: 1.2.0", "namespace: apps", "releaseName: apps-web", "helm-storage-namespace: records"}},
		{"adopt -f git/base", exit.No, []string{"give --namespace"}},
		{"adopt -R -f git -n a", exit.No, []string{"more than once", "-k"}},
		{"adopt -f git/base/release.yaml -n a", exit.No, []string{"HelmRepository a/charts, was not found"}},
		{"adopt -f source.yaml -f twins.yaml", exit.Yes, []string{"name: a-web", "name: b-web", "releaseName: web"}},
		{"adopt other -f twins.yaml", exit.Usage, []string{"no HelmRelease other"}},
		{with + "secrets.yaml", exit.Yes, []string{"values.db.password", "name: web-secret-values", "${TOKEN}"}},
		{with + "secret-patch.yaml", exit.No, []string{"Secret s has a credential"}},
		{with + "secret-operation.yaml", exit.No, []string{"App has a credential"}},
		{with + "selector.yaml", exit.No, []string{"patches[0] is left out", "kind: Addon", "incomplete"}},
		{with + "oci.yaml", exit.Yes, []string{"repository: oci://r.example\n", "adds a digest"}},
		{with + "target.yaml", exit.Yes, []string{"is removed from values", "kept: 1", "helm-storage-namespace: a"}},
		{with + "list.yaml", exit.No, []string{"env[0].value has no effect"}},
		{"adopt web -n a -f signed.yaml --repository oci://r.example/mirror", exit.Yes, []string{"r.example/mirror", "name: keys", "name: login"}},
		{"adopt web -n a -f signed.yaml --repository oci://other.example", exit.Yes, []string{"name: keys", "lacks the source's credentials"}},
		{with + "sops.yaml", exit.No, []string{"sops.yaml", "decrypt"}},
		{with + "number.yaml", exit.No, []string{"spec.chart.spec.version cannot be of type number"}},
		{with + "future.yaml", exit.Yes, []string{"version: 9.x", "must be exact"}},
		{with + "from-git.yaml", exit.No, []string{"GitRepository a/charts", "--repository"}},
		{with + "from-git.yaml --repository " + repository.URL, exit.Yes, []string{"repository: " + repository.URL}},
		{"adopt web --all", exit.Usage, []string{"one of NAME, --all and -f"}},
	} {
		if out := wantRun(t, test.args, test.code, test.words...); strings.Contains(out, "hunter2") {
			t.Errorf("addonctl %s prints a password:\n%s", test.args, out)
		}
	}
}
