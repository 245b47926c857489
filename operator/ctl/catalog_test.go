package ctl

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func catalogOutput(t *testing.T, args ...string) []byte {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := run(t.Context(), append([]string{"catalog"}, args...), &stdout, &stderr); code != exit.Yes {
		t.Fatalf("catalog %v: exit %d: %s", args, code, &stderr)
	}
	return []byte(stdout.String())
}

func TestCatalogDescribesEveryChartAndSavesIt(t *testing.T) {
	var list struct{ Items []files.CatalogEntry }
	if err := json.Unmarshal(catalogOutput(t, "-o", "json"), &list); err != nil || len(list.Items) != len(charts.Builtin()) {
		t.Fatalf("got %+v, %v", list, err)
	}
	for _, entry := range list.Items {
		var values struct{ Image struct{ Repository string } }
		if err := yaml.Unmarshal(catalogOutput(t, entry.Name), &values); err != nil || values.Image.Repository == "" {
			t.Errorf("catalog %s is not a values file: %v", entry.Name, err)
		}
		path := filepath.Join(t.TempDir(), "chart.tgz")
		catalogOutput(t, entry.Name, "--version", entry.Version, "--save", path)
		data, err := os.ReadFile(path)
		if err == nil {
			_, err = addons.Open(v1.Chart{Name: entry.Name, Version: entry.Version}, data)
		}
		if err != nil {
			t.Errorf("the saved %s: %v", entry.Name, err)
		}
	}
}

func TestCatalogAndAdoptNameTheWrongUsage(t *testing.T) {
	t.Setenv("KUBECONFIG", os.DevNull)
	for args, want := range map[string]string{
		"catalog dns":                        "coredns, metrics-server",
		"catalog coredns --version 1.0.0":    "use version 1.1.0",
		"catalog --save a.tgz":               "need a chart's name",
		"adopt Web,a=b":                      "not a valid name",
		"adopt web --repository bitnami":     "aliases",
		"adopt web --chart dns":              `no built-in chart "dns"`,
		"adopt web --chart dns --release ab": "release",
	} {
		var stdout, stderr strings.Builder
		if code := run(t.Context(), strings.Fields(args), &stdout, &stderr); code != exit.Usage || !strings.Contains(stderr.String(), want) {
			t.Errorf("addonctl %s: exit %d, want 2 and %q in %s", args, code, want, &stderr)
		}
	}
}
