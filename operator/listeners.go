package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/go-logr/logr"

	"ballast.sh/ballast/store"
)

// listen starts the listeners, and returns a function that stops them, even after an error.
func (p *process) listen(ctx context.Context) (stop func(), err error) {
	var servers []*http.Server
	start := func(flag, address string, handler http.Handler) string {
		if off(address) || err != nil {
			return ""
		}
		var server *http.Server
		if server, err = serve(ctx, p.Logger, flag, address, handler); err != nil {
			return ""
		}
		servers = append(servers, server)
		return server.Addr
	}
	p.historyAddr = start("--history-addr", p.HistoryAddr, store.Handler(p.leadersLog, p.token.Value))
	metrics := start("--metrics-addr", p.MetricsAddr, p.metricsHandler())
	health := start("--health-addr", p.HealthAddr, p.healthHandler())
	if err == nil && len(servers) > 0 {
		p.Logger.Info("Listening", "history", p.historyAddr, "metrics", metrics, "health", health)
	}
	return func() {
		for _, server := range servers {
			_ = server.Close()
		}
	}, err
}

func serve(ctx context.Context, logger logr.Logger, flag, address string, handler http.Handler) (*http.Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with %s", err, flag)
	}
	// There is no write timeout, because following history is one long answer.
	server := &http.Server{
		Addr:              listener.Addr().String(),
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(logr.ToSlogHandler(logger), slog.LevelError),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error(err, "A listener has stopped", "flag", flag)
		}
	}()
	return server, nil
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

// healthHandler asks neither the API server nor the disk: restarting the operator would cure neither.
func (p *process) healthHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "ok\n")
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !p.ready.Load() {
			http.Error(w, "starting: neither leading nor standing by yet", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return mux
}
