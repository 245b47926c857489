// Package lookups measures a DNS server from outside: it sends queries at a steady rate, and counts those that fail.
package lookups

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/miekg/dns"
)

const (
	interval = 100 * time.Millisecond
	// timeout is that of the C library's resolver.
	timeout = 5 * time.Second
	// resendAfter is how long a lookup on the kept socket waits before it is sent once more.
	resendAfter = time.Second
	// conntrackTimeout is longer than a node remembers which pod answered a source port.
	conntrackTimeout = time.Minute
)

// Query is a name, the server to ask as HOST:PORT, and the IPv4 address that it must answer.
type Query struct{ Server, Name, Want string }

// Ask sends the query once, over UDP and from a socket of its own. Any answer but the right one is an error.
func (q Query) Ask() error {
	socket, err := dns.Dial("udp", q.Server)
	if err != nil {
		return err
	}
	// An open socket keeps its port from the next lookups, which conntrack would send to the same pod even if that is gone.
	time.AfterFunc(conntrackTimeout, func() { socket.Close() })
	return q.askOn(socket, timeout)
}

func (q Query) askOn(socket *dns.Conn, timeout time.Duration) error {
	reply, _, err := (&dns.Client{Timeout: timeout}).ExchangeWithConn(new(dns.Msg).SetQuestion(dns.Fqdn(q.Name), dns.TypeA), socket)
	if err != nil {
		return err
	}
	isWanted := func(record dns.RR) bool {
		a, ok := record.(*dns.A)
		return ok && a.A.String() == q.Want
	}
	if !slices.ContainsFunc(reply.Answer, isWanted) {
		return fmt.Errorf("the answer for %s is %s %v, want %s", q.Name, dns.RcodeToString[reply.Rcode], reply.Answer, q.Want)
	}
	return nil
}

// Load asks one query ten times a second. A slow lookup delays no other.
type Load struct {
	mu   sync.Mutex
	sent []*lookup
}

type lookup struct {
	at     time.Time
	took   time.Duration
	done   chan struct{}
	err    error
	resent bool
}

// Sockets says where a load's lookups are sent from.
type Sockets int

const (
	// NewSockets sends each lookup from a new socket, as the C library's resolver does.
	NewSockets Sockets = iota
	// NewAndKeptSockets sends every second lookup from one socket that stays open, as a proxy's resolver does.
	// Conntrack holds such a socket to one pod, until that pod is no longer a serving endpoint. A query that is in flight
	// when kube-proxy then deletes the entry loses its answer, whatever the pod does. So on this socket one that times out is resent, once.
	NewAndKeptSockets
)

// Start runs a load until the context ends.
func Start(ctx context.Context, query Query, sockets Sockets) (*Load, error) {
	kept, err := dns.Dial("udp", query.Server)
	if err != nil {
		return nil, err
	}
	var keptInUse sync.Mutex
	load := &Load{}
	go func() {
		defer kept.Close()
		for n, ticks := 0, time.Tick(interval); ctx.Err() == nil; n++ {
			l := &lookup{at: time.Now(), done: make(chan struct{})}
			load.mu.Lock()
			load.sent = append(load.sent, l)
			load.mu.Unlock()
			go func() {
				defer close(l.done)
				if sockets == NewAndKeptSockets && n%2 == 0 && keptInUse.TryLock() {
					defer keptInUse.Unlock()
					if l.err = query.askOn(kept, resendAfter); errors.Is(l.err, os.ErrDeadlineExceeded) {
						l.err, l.resent = query.askOn(kept, timeout), true
					}
				} else {
					l.err = query.Ask()
				}
				l.took = time.Since(l.at)
			}()
			<-ticks
		}
	}()
	return load, nil
}

// Take sums up the lookups that were sent since the last Take. It waits for those that are still in flight.
func (l *Load) Take() Result {
	l.mu.Lock()
	sent := l.sent
	l.sent = nil
	l.mu.Unlock()
	for _, lookup := range sent {
		<-lookup.done
	}
	return sumUp(sent)
}

// Result is what a load saw over some time.
type Result struct {
	Asked, Failed, Resent int
	// Slowest is the longest wait for a right answer. It tells a stall from a loss: if the machine stood still for long enough
	// to fail a lookup, then the lookups just after that one took nearly the whole timeout.
	Slowest time.Duration
	// LongestOutage is the longest time in which every lookup that was sent failed.
	LongestOutage time.Duration
	// FirstError says when the first failed lookup was sent, and why it failed.
	FirstError error
}

func sumUp(sent []*lookup) Result {
	result := Result{Asked: len(sent)}
	var outageBegan time.Time
	for i, l := range sent {
		if l.resent {
			result.Resent++
		}
		if l.err == nil {
			result.Slowest = max(result.Slowest, l.took)
			continue
		}
		if result.Failed++; result.Failed == 1 {
			result.FirstError = fmt.Errorf("at %s: %w", l.at.Format("15:04:05.0"), l.err)
		}
		if i == 0 || sent[i-1].err == nil {
			outageBegan = l.at
		}
		result.LongestOutage = max(result.LongestOutage, l.at.Sub(outageBegan)+interval)
	}
	return result
}

func (r Result) String() string {
	text := fmt.Sprintf("%d of %d lookups failed", r.Failed, r.Asked)
	if r.Resent > 0 {
		text += fmt.Sprintf(" (%d resent on the kept socket)", r.Resent)
	}
	if r.Failed < r.Asked {
		text += fmt.Sprintf(", the slowest answer took %v", r.Slowest.Round(time.Millisecond))
	}
	if r.Failed > 0 {
		text += fmt.Sprintf(", and the longest outage was %v; the first was %v", r.LongestOutage.Round(interval), r.FirstError)
	}
	return text
}
