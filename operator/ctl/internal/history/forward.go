package history

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
)

const forwardTimeout = 30 * time.Second

// forward makes a pod's loopback port reachable at a free loopback port of this machine.
func forward(ctx context.Context, conn *cluster.Conn, pod string, port uint16) (local string, stop func(), err error) {
	dialer, err := podDialer(conn, pod)
	if err != nil {
		return "", nil, err
	}
	ctx, stop = context.WithCancel(ctx)
	defer func(cancel func()) {
		if err != nil {
			cancel()
		}
	}(stop)
	ready, ended := make(chan struct{}), make(chan error, 1)
	forwarder, err := portforward.NewOnAddressesForStreamingWithContext(ctx, dialer,
		[]string{"127.0.0.1"}, []string{fmt.Sprint("0:", port)}, ready, io.Discard, io.Discard)
	if err != nil {
		return "", nil, err
	}
	go func() { ended <- forwarder.ForwardPorts() }()
	select {
	case <-ready:
	case err := <-ended:
		return "", nil, errors.Join(err, ctx.Err())
	case <-ctx.Done():
		return "", nil, ctx.Err()
	case <-time.After(forwardTimeout):
		return "", nil, fmt.Errorf("no answer in %s", forwardTimeout)
	}
	ports, err := forwarder.GetPorts()
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprint("127.0.0.1:", ports[0].Local), stop, nil
}

// podDialer prefers WebSockets, which pass more proxies, and falls back on SPDY for older servers.
func podDialer(conn *cluster.Conn, pod string) (httpstream.Dialer, error) {
	url := conn.Kube.CoreV1().RESTClient().Post().Namespace(conn.Namespace).Resource("pods").Name(pod).SubResource("portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(conn.Config)
	if err != nil {
		return nil, err
	}
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, conn.Config)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	return portforward.NewFallbackDialerForStreaming(websocket, plain, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}), nil
}
