// Package probepod is what runs in the containers of a probe pod. Each makes its check whenever the kubelet asks whether it is ready.
package probepod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"ballast.sh/ballast/operator/internal/core/names"
)

const (
	timeout = 2 * time.Second
	// tries covers a lost packet, and a DNS server on a node that has just died.
	tries = 4
)

// Main runs the operator's hidden subcommand, and returns its exit code if it cannot serve.
func Main(args []string, stderr io.Writer) int {
	var try func(context.Context) error
	switch {
	case len(args) == 3 && args[0] == "network":
		try = func(ctx context.Context) error { return reach(ctx, args[2]) }
	case len(args) == 2 && args[0] == "dns":
		try = resolve
	default:
		fmt.Fprintf(stderr, "usage: addon-operator %s network LISTEN SERVICE | dns LISTEN\n", names.ProbeCommand)
		return 2
	}
	server := http.Server{Addr: args[1], Handler: handler(try, stderr), ReadHeaderTimeout: timeout}
	fmt.Fprintln(stderr, server.ListenAndServe())
	return 1
}

func handler(try func(context.Context) error, stderr io.Writer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var err error
		for range tries {
			ctx, cancel := context.WithTimeout(r.Context(), timeout)
			err = try(ctx)
			cancel()
			if err == nil {
				return
			}
		}
		fmt.Fprintln(stderr, err)
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

// reach connects to the API server's Service, and to the probe's own.
func reach(ctx context.Context, service string) error {
	apiServer := net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	return errors.Join(connect(ctx, apiServer), connect(ctx, service))
}

func connect(ctx context.Context, address string) error {
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return connection.Close()
}

// resolve leaves the cluster's domain to the pod's search path, as workloads do.
func resolve(ctx context.Context) error {
	_, err := net.DefaultResolver.LookupHost(ctx, "kubernetes.default.svc")
	return err
}
