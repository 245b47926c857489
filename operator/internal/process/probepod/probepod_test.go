package probepod

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAProbeFailsOnlyIfEveryTryDoes(t *testing.T) {
	for failures, want := range map[int]int{0: http.StatusOK, tries - 1: http.StatusOK, tries: http.StatusServiceUnavailable} {
		var tried int
		try := func(context.Context) error {
			tried++
			if tried <= failures {
				return errors.New("no route")
			}
			return nil
		}
		var output strings.Builder
		response := httptest.NewRecorder()
		handler(try, &output)(response, httptest.NewRequest(http.MethodGet, "/", nil))
		if response.Code != want || strings.Contains(output.String(), "no route") != (want != http.StatusOK) {
			t.Errorf("after %d failures: got %d and the output %q, want %d", failures, response.Code, output.String(), want)
		}
	}
}

func TestTheNetworkWorksOnlyIfBothAddressesAnswer(t *testing.T) {
	listen := func() net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		return listener
	}
	up, down := listen(), listen()
	down.Close()
	for _, test := range []struct {
		name               string
		apiServer, service net.Listener
		works              bool
	}{
		{"both answer", up, up, true},
		{"the API server does not", down, up, false},
		{"the new Service does not", up, down, false},
	} {
		host, port, _ := net.SplitHostPort(test.apiServer.Addr().String())
		t.Setenv("KUBERNETES_SERVICE_HOST", host)
		t.Setenv("KUBERNETES_SERVICE_PORT", port)
		if err := reach(t.Context(), test.service.Addr().String()); (err == nil) != test.works {
			t.Errorf("%s: got the error %v", test.name, err)
		}
	}
}
