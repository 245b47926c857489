package cluster

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
)

func TestAnEmptyKubeconfigNamesNoCluster(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	set := pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags := AddFlags(set)
	if err := set.Parse([]string{"--kubeconfig", path}); err != nil {
		t.Fatal(err)
	}
	if _, err := flags.Connect(); !errors.Is(err, ErrNoCluster) {
		t.Errorf("got %v, want %v", err, ErrNoCluster)
	}
}

func TestASilentServerIsGivenUpOn(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	defer func(usual time.Duration) { answerTimeout = usual }(answerTimeout)
	answerTimeout = 10 * time.Millisecond
	cluster, err := newConn(&rest.Config{Host: server.URL}, "")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := cluster.ListAddons(t.Context()); err == nil || !strings.Contains(err.Error(), "did not answer within 10ms") {
		t.Errorf("got %v", err)
	}
}

func TestAnAnswerThatHasBegunMayTakeItsTime(t *testing.T) {
	defer func(usual time.Duration) { answerTimeout = usual }(answerTimeout)
	answerTimeout = time.Second
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = http.NewResponseController(w).Flush()
		time.Sleep(1200 * time.Millisecond)
		_, _ = io.WriteString(w, `{"gitVersion": "v1.34.3"}`)
	}))
	defer server.Close()
	cluster, err := newConn(&rest.Config{Host: server.URL}, "")
	if err != nil {
		t.Fatal(err)
	}
	if version, err := cluster.ServerVersion(t.Context()); version != "v1.34.3" {
		t.Errorf("got %q, %v", version, err)
	}
}
