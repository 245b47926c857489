// Package faults fails requests to the API server, and damages files.
// Its choices come from a seed, so that a run that fails can be made again.
package faults

import (
	"context"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Fault is one way to fail a request.
type Fault string

// The faults. Only lostAnswer and cutWatches let the request reach the API server.
const (
	forbidden   Fault = "403"
	notFound    Fault = "404"
	throttled   Fault = "429"
	serverError Fault = "500"
	silence     Fault = "silence"
	lostAnswer  Fault = "lost answer"
	cutWatches  Fault = "cut watches"
)

// All lists every fault.
var All = []Fault{forbidden, notFound, throttled, serverError, silence, lostAnswer, cutWatches}

var codes = map[Fault]int{
	forbidden: http.StatusForbidden, notFound: http.StatusNotFound,
	throttled: http.StatusTooManyRequests, serverError: http.StatusInternalServerError,
}

// Schedule fails a share of the requests that pass through a proxy.
type Schedule struct {
	mu     sync.Mutex
	random *rand.Rand
	rate   float64
	// deck is dealt to its end before it is shuffled again, so that a short run meets every fault.
	deck     []Fault
	injected map[Fault]int
	// watches ends, and is replaced, when the open watches are cut.
	watches context.Context
	cut     context.CancelFunc
}

// NewSchedule returns a schedule that fails nothing yet.
func NewSchedule(seed uint64) *Schedule {
	s := &Schedule{random: rand.New(rand.NewPCG(seed, 0)), injected: map[Fault]int{}}
	s.watches, s.cut = context.WithCancel(context.Background())
	return s
}

// SetRate sets the share of requests that fail, from 0 to 1.
func (s *Schedule) SetRate(rate float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rate = rate
}

// Injected counts the faults so far.
func (s *Schedule) Injected() map[Fault]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.injected)
}

// draw picks a request's fault, or "", and whether an error comes in the API server's own format.
func (s *Schedule) draw() (fault Fault, asStatus bool, watches context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rate == 0 || s.random.Float64() >= s.rate {
		return "", false, s.watches
	}
	if len(s.deck) == 0 {
		for _, i := range s.random.Perm(len(All)) {
			s.deck = append(s.deck, All[i])
		}
	}
	fault, s.deck = s.deck[0], s.deck[1:]
	s.injected[fault]++
	if fault == cutWatches {
		s.cut()
		s.watches, s.cut = context.WithCancel(context.Background())
	}
	return fault, s.random.IntN(2) == 0, s.watches
}

// Intercept is a proxy.Interceptor.
func (s *Schedule) Intercept(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
	fault, asStatus, watches := s.draw()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	watch := r.URL.Query().Get("watch") == "true"
	if watch {
		defer context.AfterFunc(watches, cancel)()
	}
	switch fault {
	case "", cutWatches:
		apiServer.ServeHTTP(w, r.WithContext(ctx))
	case silence:
		<-r.Context().Done()
	case lostAnswer:
		if !watch {
			apiServer.ServeHTTP(httptest.NewRecorder(), r)
		}
		panic(http.ErrAbortHandler)
	default:
		refuse(w, r, codes[fault], asStatus)
	}
}

// refuse answers as a load balancer would, or as an API server that is still starting.
// Neither names an object: no client could tell that from the truth.
func refuse(w http.ResponseWriter, r *http.Request, code int, asStatus bool) {
	if !asStatus {
		http.Error(w, http.StatusText(code), code)
		return
	}
	status := apierrors.NewGenericServerResponse(code, r.Method, schema.GroupResource{}, "", "injected fault", 0, false).ErrStatus
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(status) // Only a client that has gone makes this fail.
}
