// Package probe sends the DNS queries and HTTP requests of checks.
package probe

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sync/semaphore"

	"ballast.sh/ballast/operator/internal/core/check"
)

const (
	timeout = 2 * time.Second
	// tries covers a lost packet.
	tries = 2
	// batch is how many of one probe's questions are open at once, and sockets how many of all probes'.
	batch, sockets = 32, 512
)

// Network answers a question. Its detail completes a sentence about whoever was asked.
type Network interface {
	Ask(ctx context.Context, q check.Question) check.Answer
}

// All asks questions until one gets no right answer, and returns the worst answer.
func All(ctx context.Context, network Network, questions []check.Question) check.Answer {
	asked := 0
	for some := range slices.Chunk(questions, batch) {
		answers := make([]check.Answer, len(some))
		var asking sync.WaitGroup
		for i, q := range some {
			asking.Go(func() {
				answers[i] = network.Ask(ctx, q)
				answers[i].Detail = q.Asked + ", and " + answers[i].Detail
			})
		}
		asking.Wait()
		asked += len(some)
		if worst := slices.MaxFunc(answers, func(a, b check.Answer) int { return int(a.Outcome - b.Outcome) }); worst.Outcome != check.Right {
			worst.Asked = asked
			worst.Missed = len(slices.DeleteFunc(answers, func(a check.Answer) bool { return a.Outcome == check.Right }))
			return worst
		}
	}
	return check.Answer{Outcome: check.Right, Asked: asked}
}

// Direct is the real Network. It uses no proxy, and a new connection for each question.
type Direct struct {
	open      *semaphore.Weighted
	transport *http.Transport
}

// NewDirect returns a Direct.
func NewDirect() *Direct {
	// A pod's certificate seldom names its address, and nothing secret is sent.
	insecure := &tls.Config{InsecureSkipVerify: true}
	transport := &http.Transport{TLSClientConfig: insecure, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10}
	return &Direct{semaphore.NewWeighted(sockets), transport}
}

// Ask implements Network.
func (d *Direct) Ask(ctx context.Context, q check.Question) check.Answer {
	if d.open.Acquire(ctx, 1) != nil {
		return check.Answer{}
	}
	defer d.open.Release(1)
	ask := d.get
	if q.Name != "" {
		ask = resolve
	}
	var err error
	for range tries {
		limited, cancel := context.WithTimeout(ctx, timeout)
		var answer check.Answer
		answer, err = ask(limited, q)
		cancel()
		if err == nil {
			return answer
		}
	}
	return check.Answer{Outcome: check.Silent, Detail: silence(err)}
}

// silence does not pass the error's text on, since that can quote an answer.
func silence(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Sprintf("could not be reached (%s)", errno)
	}
	if late, ok := errors.AsType[net.Error](err); ok && late.Timeout() {
		return fmt.Sprintf("did not answer in %s", timeout)
	}
	return "gave no answer that could be read"
}

func resolve(ctx context.Context, q check.Question) (check.Answer, error) {
	kind := dns.StringToType[q.Type]
	client := dns.Client{Net: q.Network, Timeout: timeout}
	reply, _, err := client.ExchangeContext(ctx, new(dns.Msg).SetQuestion(dns.Fqdn(q.Name), kind), q.Address)
	switch {
	case err != nil:
		return check.Answer{}, err
	case reply.Rcode != dns.RcodeSuccess:
		return check.Answer{Outcome: check.Wrong, Detail: "answered " + dns.RcodeToString[reply.Rcode]}, nil
	case reply.Truncated || slices.ContainsFunc(reply.Answer, func(record dns.RR) bool { return record.Header().Rrtype == kind }):
		return check.Answer{Outcome: check.Right}, nil
	}
	return check.Answer{Outcome: check.Wrong, Detail: "answered NOERROR with no such record"}, nil
}

// get uses the transport and not a client, which would follow a redirect.
func (d *Direct) get(ctx context.Context, q check.Question) (check.Answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, q.URL, nil)
	if err != nil {
		return check.Answer{}, err
	}
	request.Header.Set("User-Agent", "ballast-check")
	response, err := d.transport.RoundTrip(request)
	if err != nil {
		return check.Answer{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != q.Status {
		return check.Answer{Outcome: check.Wrong, Detail: fmt.Sprintf("answered %d, not %d", response.StatusCode, q.Status)}, nil
	}
	return check.Answer{Outcome: check.Right}, nil
}
