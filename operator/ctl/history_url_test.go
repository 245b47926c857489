package ctl

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// serveSuspendedAddon is an API server with one Addon, on which a wait fails at once, and with a token for history.
func serveSuspendedAddon(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch filepath.Base(r.URL.Path) {
	case "version":
		_, _ = io.WriteString(w, `{"gitVersion": "v1.34.0"}`)
	case "addons":
		_, _ = io.WriteString(w, `{"apiVersion": "ballast.sh/v1", "kind": "AddonList", "items": [{"metadata": {"name": "dns"}, "spec": {"suspend": true}}]}`)
	case "ballast-history":
		_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "Secret", "data": {"token": "dG9rZW4="}}`)
	default:
		http.NotFound(w, r)
	}
}

func TestTheHistoryURLGetsNoTokenOfAFleet(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(serveSuspendedAddon))
	defer api.Close()
	var asked atomic.Bool
	history := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(true)
		http.NotFound(w, r)
	}))
	defer history.Close()
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"plan.yaml": "waves: [{contexts: [eu]}, {contexts: [us]}]",
		"config": `{"current-context": "eu", "clusters": [{"name": "c", "cluster": {"server": "` + api.URL + `"}}],
			"contexts": [{"name": "eu", "context": {"cluster": "c"}}, {"name": "us", "context": {"cluster": "c"}}]}`,
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("KUBECONFIG", "config")
	t.Setenv("ADDONCTL_HISTORY_URL", history.URL)

	for flags, want := range map[string]bool{
		"--context eu":        true,
		"--contexts eu,us":    false,
		"--all-contexts":      false,
		"--wave eu --wave us": false,
		"--plan plan.yaml":    false,
	} {
		var out strings.Builder
		run(t.Context(), strings.Fields("wait dns --timeout 0 "+flags), &out, io.Discard)
		if got := asked.Swap(false); got != want || !strings.Contains(out.String(), "Suspended") {
			t.Errorf("with %s, the URL was asked: %t, want %t\n%s", flags, got, want, &out)
		}
	}
}
