package ctl

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func TestWrongUsageExits2BeforeAnyRequest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("got a request for %s", r.URL) }))
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "config")
	content := `{"current-context": "eu", "contexts": [{"name": "eu", "context": {"cluster": "eu"}}],
		"clusters": [{"name": "eu", "cluster": {"server": "` + server.URL + `"}}]}`
	if err := os.WriteFile(kubeconfig, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", kubeconfig)
	for args, want := range map[string]string{
		"stats":                               "Did you mean",
		"completion csh":                      `unknown command "csh"`,
		"status --wach":                       "--wach",
		"status -o xml":                       "use json or yaml",
		"status --context us":                 `"us"`,
		"status --contexts eu,us":             `no context named "us"`,
		"status --contexts=":                  "no contexts",
		"status --contexts eu --all-contexts": "all-contexts",
		"status --contexts eu --context eu":   "--context names one cluster",
		"wait":                                "names of addons or --all",
		"wait dns --all":                      "names of addons or --all",
		"wait dns --timeout -1s":              "negative",
		"watch --for -1s":                     "negative",
		"watch -A -n dns":                     "all-namespaces",
		"suspend":                             "name of an addon",
		"rollback dns --to last":              "--to",
	} {
		var stdout, stderr strings.Builder
		code := run(t.Context(), strings.Fields(args), &stdout, &stderr)
		if code != exit.Usage || stdout.Len() > 0 || !strings.Contains(stderr.String(), want) {
			t.Errorf("addonctl %s: exit %d, want 2 and %q on standard error:\n%s%s", args, code, want, &stdout, &stderr)
		}
	}
}
