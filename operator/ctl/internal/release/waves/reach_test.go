package waves

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
)

func TestAClusterThatRefusesIsNotUnreachable(t *testing.T) {
	for code, want := range map[int]bool{
		http.StatusUnauthorized: false, http.StatusForbidden: false, http.StatusNotFound: false,
		http.StatusInternalServerError: true, http.StatusBadGateway: true,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }))
		t.Cleanup(server.Close)
		config := &rest.Config{Host: server.URL}
		c := &target{api: &cluster.Conn{Config: config, Namespace: "ballast-system", Kube: kubernetes.NewForConfigOrDie(config)}}
		if err := c.ping(t.Context()); errors.Is(err, errUnreachable) != want {
			t.Errorf("with %d, got %v", code, err)
		}
	}
}
