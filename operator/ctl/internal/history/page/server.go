package page

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/store"
)

// refreshWait is how long an update waits for the reads that it has started. A later one carries what they bring after that.
const refreshWait = time.Second

// Server serves the page on loopback, to whoever has its URL.
type Server struct {
	// URL has the token.
	URL string

	listener net.Listener
	token    string
	scope    scope
	feeds    []*feed
}

// Listen takes a port, or with 0 any that is free. The page has the history of a fleet from some time on.
func Listen(ctx context.Context, port uint16, fleet *cluster.FleetFlags, where *history.Flags, since time.Time) (*Server, error) {
	query := store.Query{Since: since}
	feeds, err := feedsOf(ctx, fleet, where, query)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, exit.Usage.Errorf("%w; choose another with --port", err)
	}
	token := strings.ToLower(rand.Text())
	url := fmt.Sprintf("http://%s/?token=%s", listener.Addr(), token)
	return &Server{URL: url, listener: listener, token: token, scope: scopeOf(query, nil), feeds: feeds}, nil
}

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.servePage)
	// A feed's connection outlives the request that opens it.
	mux.HandleFunc("GET /update", func(w http.ResponseWriter, r *http.Request) { s.serveUpdate(ctx, w, r) })
	server := &http.Server{Handler: s.guard(mux), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// guard keeps out other users of this machine, and web pages whose names have been pointed at loopback.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
		switch host, _, _ := strings.Cut(r.Host, ":"); {
		case !slices.Contains([]string{"127.0.0.1", "localhost"}, host):
			http.Error(w, "This server answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
		case subtle.ConstantTimeCompare([]byte(r.URL.Query().Get("token")), []byte(s.token)) != 1:
			http.Error(w, "Open the whole address that addonctl ui has printed, with its token.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// servePage answers at once, with nothing read. The page then asks for updates.
func (s *Server) servePage(w http.ResponseWriter, _ *http.Request) {
	d := document{Live: true, Time: time.Now().UnixMilli(), Scope: s.scope}
	for _, f := range s.feeds {
		d.Clusters = append(d.Clusters, update{Context: problem.Legible(f.context)})
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = d.write(w) // The browser has gone.
}

// serveUpdate takes the parameter have once for each cluster, with the number of events that the page has of it.
func (s *Server) serveUpdate(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	var have []int
	for _, text := range r.URL.Query()["have"] {
		if count, err := strconv.Atoi(text); err == nil && count >= 0 {
			have = append(have, count)
		}
	}
	if len(have) != len(s.feeds) {
		http.Error(w, "The parameter have must be given once for each cluster, as a number.", http.StatusBadRequest)
		return
	}
	s.refresh(ctx)
	d := document{Live: true, Time: time.Now().UnixMilli(), Scope: s.scope}
	for i, f := range s.feeds {
		d.Clusters = append(d.Clusters, f.update(have[i]))
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(d) // The browser has gone.
}

// refresh reads the clusters, and waits only a moment for them, so that a silent one holds up no other.
// Since only a page's request starts a read, the clusters get no requests while no page is open.
func (s *Server) refresh(ctx context.Context) {
	var group sync.WaitGroup
	for _, f := range s.feeds {
		f.refresh(ctx, &group)
	}
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(refreshWait):
	}
}
