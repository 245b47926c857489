package operator

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/process/election"
)

const (
	defaultConcurrency    = 8
	defaultLease          = 15 * time.Second
	defaultRequestTimeout = time.Minute
	defaultCopyBytes      = 16 << 20
	leastCopyBytes        = 1 << 20
)

// Options configures Run. Only Config and DataDir are required.
type Options struct {
	Config *rest.Config
	// Namespace holds the lease, the history token and the revisions.
	Namespace string
	// ClusterName is in each notification. The default is the UID of the namespace kube-system.
	ClusterName string
	// ProbeImage is the operator's own image, which probe pods run, and ProbePullSecrets are in Namespace. Without an image there are no probes.
	ProbeImage       string
	ProbePullSecrets []string
	// DataDir holds the event log.
	DataDir string
	// HistoryCopyBytes caps the copy of history in the API server. Zero means 16 MiB. A negative number turns the copy off.
	HistoryCopyBytes int64
	// The listeners' addresses, as host:port. "" or "0" turns one off. HistoryAddr must be on loopback.
	HistoryAddr, MetricsAddr, HealthAddr string
	// Pprof serves Go's profiles beside the metrics.
	Pprof bool
	// LeaderElect makes this operator write only while it holds the lease, which lasts LeaseDuration.
	LeaderElect   bool
	LeaseDuration time.Duration
	// RequestTimeout is how long the API server may take to answer a request.
	RequestTimeout time.Duration
	// Concurrency is how many addons are worked on at once.
	Concurrency int
	// Clock drives the controller and the log, never the election.
	Clock  clock.WithTickerAndDelayedExecution
	Logger logr.Logger
}

func (o Options) withDefaults() Options {
	o.Namespace = cmp.Or(o.Namespace, names.Namespace)
	o.Concurrency = cmp.Or(o.Concurrency, defaultConcurrency)
	o.LeaseDuration = cmp.Or(o.LeaseDuration, defaultLease)
	o.RequestTimeout = cmp.Or(o.RequestTimeout, defaultRequestTimeout)
	o.HistoryCopyBytes = cmp.Or(o.HistoryCopyBytes, defaultCopyBytes)
	if o.Clock == nil {
		o.Clock = clock.RealClock{}
	}
	return o
}

// check names each option by its flag, which is how most people set it.
func (o Options) check() error {
	if problems := validation.IsDNS1123Label(o.Namespace); len(problems) > 0 {
		return fmt.Errorf("--namespace %q: %s", o.Namespace, strings.Join(problems, "; "))
	}
	switch {
	case o.DataDir == "":
		return errors.New("--data-dir is empty; name a folder for the event log")
	case o.Concurrency < 1:
		return fmt.Errorf("--concurrency is %d; it must be at least 1", o.Concurrency)
	case o.LeaseDuration < election.MinLease || o.LeaseDuration%time.Second != 0:
		return fmt.Errorf("--lease-duration is %s; it must be whole seconds, and at least %s", o.LeaseDuration, election.MinLease)
	case o.RequestTimeout <= 0:
		return fmt.Errorf("--request-timeout is %s; it must be above 0", o.RequestTimeout)
	case o.HistoryCopyBytes > 0 && o.HistoryCopyBytes < leastCopyBytes:
		return fmt.Errorf("--history-copy-size is %d bytes; give at least 1Mi, or 0 to keep no copy", o.HistoryCopyBytes)
	case o.Pprof && off(o.MetricsAddr):
		return errors.New("--pprof needs the metrics listener; set --metrics-addr")
	}
	return cmp.Or(checkAddress("--history-addr", o.HistoryAddr), checkAddress("--metrics-addr", o.MetricsAddr),
		checkAddress("--health-addr", o.HealthAddr), checkLoopback(o.HistoryAddr))
}

func off(address string) bool { return address == "" || address == "0" }

func checkAddress(flag, address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil && !off(address) {
		return fmt.Errorf("%s is %q; give HOST:PORT, or 0 to turn it off", flag, address)
	}
	return nil
}

func checkLoopback(address string) error {
	host, _, _ := net.SplitHostPort(address)
	if off(address) || host == "localhost" || net.ParseIP(host).IsLoopback() {
		return nil
	}
	return fmt.Errorf("--history-addr is %q; history has no TLS, so it must be on loopback, such as %s", address, names.HistoryAddress)
}
