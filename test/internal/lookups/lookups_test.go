package lookups

import (
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"ballast.sh/ballast/test/internal/poll"
)

func TestLongestOutageIsTheLongestRunOfFailures(t *testing.T) {
	var sent []*lookup
	for i, outcome := range "x..xxx.xx" {
		l := &lookup{at: time.Time{}.Add(time.Duration(i) * interval), took: time.Duration(i) * time.Second / 2}
		if outcome == 'x' {
			l.err = errors.New("refused")
		}
		sent = append(sent, l)
	}
	want := "6 of 9 lookups failed, the slowest answer took 3s, and the longest outage was 300ms; the first was at 00:00:00.0: refused"
	if got := sumUp(sent).String(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLoadCountsAWrongAnswerAndASilentServerAsFailures(t *testing.T) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	var address atomic.Value
	address.Store("192.0.2.1")
	go func() {
		_ = dns.ActivateAndServe(nil, socket, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
			if record, err := dns.NewRR("a.test. A " + address.Load().(string)); err == nil && address.Load() != "" {
				reply := new(dns.Msg).SetReply(query)
				reply.Answer = []dns.RR{record}
				_ = w.WriteMsg(reply)
			}
		}))
	}()
	load, err := Start(t.Context(), Query{Server: socket.LocalAddr().String(), Name: "a.test", Want: "192.0.2.1"}, NewAndKeptSockets)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ address, want string }{
		{"192.0.2.1", "0 of"}, {"192.0.2.2", "want 192.0.2.1"}, {"", "timeout"},
	} {
		address.Store(step.address)
		if err := poll.Until(t.Context(), time.Minute, func() error {
			if result := load.Take(); result.Asked == 0 || !strings.Contains(result.String(), step.want) {
				return errors.New(result.String())
			}
			return nil
		}); err != nil {
			t.Errorf("when the server answers %q, want a result with %q: %v", step.address, step.want, err)
		}
	}
}
