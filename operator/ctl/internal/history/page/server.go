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
	"time"

	"ballast.sh/ballast/operator/internal/core/problem"
)

// Server serves the page on loopback, to whoever has its URL.
type Server struct {
	// URL has the token.
	URL string

	listener net.Listener
	token    string
	feeds    []*Feed
}

// Listen takes a port, or with 0 any that is free.
func Listen(ctx context.Context, port uint16, feeds []*Feed) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, err
	}
	token := strings.ToLower(rand.Text())
	return &Server{URL: fmt.Sprintf("http://%s/?token=%s", listener.Addr(), token), listener: listener, token: token, feeds: feeds}, nil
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

// servePage answers at once, and leaves it to the page to ask for each cluster, so that a silent one holds up no other.
func (s *Server) servePage(w http.ResponseWriter, _ *http.Request) {
	d := document{Live: true}
	for _, feed := range s.feeds {
		d.Clusters = append(d.Clusters, update{Context: problem.Legible(feed.Context)})
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = d.write(w) // The browser has gone.
}

func (s *Server) serveUpdate(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	index, err := strconv.Atoi(r.URL.Query().Get("cluster"))
	have, haveErr := strconv.Atoi(r.URL.Query().Get("have"))
	if err != nil || haveErr != nil || index < 0 || index >= len(s.feeds) {
		http.Error(w, "The parameters cluster and have must be numbers, and name one of the clusters.", http.StatusBadRequest)
		return
	}
	u, _ := s.feeds[index].read(ctx, have) // The update says what failed.
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(u)
}
