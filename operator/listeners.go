package operator

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"ballast.sh/ballast/store/eventlog"
)

// listen opens the ports for history and metrics, and returns their servers for the manager to run. After an error it returns those
// that it has opened.
func (p *process) listen(ctx context.Context) (servers []*manager.Server, err error) {
	if !off(p.HistoryAddr) {
		history, err := p.newServer(ctx, p.HistoryAddr, eventlog.Handler(p.leadersLog, p.token.Value))
		if err != nil {
			return servers, nameFlag(err, "--history-addr")
		}
		servers = append(servers, history)
		p.historyAddr = history.Server.Addr
	}
	metricsAddr := p.MetricsAddr
	if !off(p.MetricsAddr) {
		metrics, err := p.newServer(ctx, p.MetricsAddr, p.metricsHandler())
		if err != nil {
			return servers, nameFlag(err, "--metrics-addr")
		}
		servers = append(servers, metrics)
		metricsAddr = metrics.Server.Addr
	}
	p.Logger.Info("Listening", "history", p.historyAddr, "metrics", metricsAddr, "health", p.HealthAddr)
	return servers, nil
}

// closeListeners frees the ports of servers that were never started.
func closeListeners(servers []*manager.Server) {
	for _, server := range servers {
		_ = server.Listener.Close()
	}
}

// nameFlag adds the way out to an error about a port.
func nameFlag(err error, flag string) error {
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	return err
}

func (p *process) newServer(ctx context.Context, address string, handler http.Handler) (*manager.Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	// Following history is one long answer. So there is no write timeout, and a stop does not wait for answers to end.
	server := &http.Server{
		Addr:              listener.Addr().String(),
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(logr.ToSlogHandler(p.Logger), slog.LevelError),
	}
	server.RegisterOnShutdown(func() { _ = server.Close() })
	return &manager.Server{Server: server, Listener: listener}, nil
}

func (p *process) metricsHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", p.metrics.Handler())
	if p.Pprof {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	return mux
}

// addProbes adds checks that ask neither the API server nor the disk: restarting the operator would cure neither.
func (p *process) addProbes(mgr manager.Manager) error {
	started := func(*http.Request) error {
		if !p.ready.Load() {
			return errors.New("neither leading nor standing by yet")
		}
		return nil
	}
	return errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("started", started))
}
