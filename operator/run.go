// Package operator is the addon-operator process: its flags, listeners, election and event log,
// around the controller that keeps addons at their declared state.
package operator

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	bootstrap "ballast.sh/ballast/operator/internal/process/bootstrap/controller"
	"ballast.sh/ballast/operator/internal/process/controllers"
	"ballast.sh/ballast/operator/internal/process/election"
	"ballast.sh/ballast/operator/internal/process/historycopy"
	"ballast.sh/ballast/operator/internal/process/kubeevents"
	"ballast.sh/ballast/operator/internal/process/metrics"
	"ballast.sh/ballast/operator/internal/version"
	"ballast.sh/ballast/store/eventlog"
)

// releaseTimeout bounds the last request of a graceful stop.
const releaseTimeout = 5 * time.Second

// process is what outlives a term as leader.
type process struct {
	Options
	client      core.CoreV1Interface
	token       *bootstrap.Token
	metrics     *metrics.Metrics
	copier      *historycopy.Copier
	historyAddr string
	// stopping is closed once the process is told to stop.
	stopping <-chan struct{}

	// log is nil until the first term: a standby must not hold the file's lock.
	log atomic.Pointer[eventlog.Log]
	// notices is the current or last term's, and is set before log is.
	notices        atomic.Pointer[kubeevents.Sender]
	leading, ready atomic.Bool
}

// Run runs the operator until ctx ends, and then stops it gracefully. It fails only for
// what no retry can cure, such as a wrong option or a port that is taken.
func Run(ctx context.Context, o Options) error {
	p, err := newProcess(o.withDefaults())
	if err != nil {
		return err
	}
	p.Logger.Info("Starting", "version", version.String(), "server", p.Config.Host, "namespace", p.Namespace)
	servers, err := p.listen(ctx)
	defer closeListeners(servers)
	if err != nil {
		return err
	}
	mgr, err := p.newManager(servers)
	if err != nil {
		return err
	}
	if err := mgr.Start(ctx); err != nil {
		return err
	}
	p.Logger.Info("Stopped")
	return nil
}

func newProcess(o Options) (*process, error) {
	if o.Config == nil {
		return nil, errors.New("no Config was given for the API server")
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	p := &process{Options: o}
	p.metrics = metrics.New(p.leadersLog)
	p.Config = clientConfig(o)
	p.Config.Wrap(p.metrics.CountRequests)
	var err error
	p.client, err = core.NewForConfig(p.Config)
	if err != nil {
		return nil, fmt.Errorf("making a client for the API server: %w", err)
	}
	p.token, err = bootstrap.NewToken(p.Config, p.Namespace, p.Logger)
	if err != nil {
		return nil, err
	}
	p.copier = historycopy.NewCopier(historycopy.Options{
		MaxBytes: p.HistoryCopyBytes, Clock: p.Clock, Logger: p.Logger,
		Failing: p.metrics.CopyFailing.Set, Repaired: p.metrics.CopyRepairs.Inc,
	})
	return p, nil
}

// newManager returns the manager that runs the whole operator. Its own election is off, because a manager that has lost its lease stops
// for good, and Ballast must outlast an outage of the control plane. The controllers that write are made for each term, in lead.
func (p *process) newManager(servers []*manager.Server) (manager.Manager, error) {
	mgr, err := manager.New(p.Config, manager.Options{
		Scheme:                 controllers.Scheme(),
		Logger:                 controllers.LibraryLogger(p.Logger),
		HealthProbeBindAddress: p.HealthAddr,
		// The metrics are among the servers. The built-in server knows only the global registry, and a process may run several operators.
		Metrics: metricsserver.Options{BindAddress: "0"},
		// Each step of a stop has its own timeout.
		GracefulShutdownTimeout: new(time.Duration(-1)),
	})
	if err != nil {
		return nil, nameFlag(err, "--health-addr")
	}
	err = errors.Join(
		p.addProbes(mgr),
		mgr.Add(p.token),
		mgr.Add(manager.RunnableFunc(p.watchLogHealth)),
		mgr.Add(manager.RunnableFunc(p.runTerms)),
	)
	for _, server := range servers {
		err = errors.Join(err, mgr.Add(server))
	}
	return mgr, err
}

// runTerms leads whenever this operator may, until ctx ends.
func (p *process) runTerms(ctx context.Context) error {
	ctx = logr.NewContext(ctx, p.Logger)
	p.stopping = ctx.Done()
	// The Lease and the copy of history are in the namespace.
	select {
	case <-p.token.HasNamespace():
	case <-ctx.Done():
		return nil
	}
	if p.LeaderElect {
		return p.stand(ctx)
	}
	if err := election.CheckNoLeader(ctx, p.Config, p.Namespace); err != nil {
		return err
	}
	defer p.closeLog()
	return p.lead(ctx, election.Term{Config: p.Config})
}

func (p *process) stand(ctx context.Context) error {
	candidate, err := election.New(election.Options{
		Config: p.Config, Namespace: p.Namespace, Lease: p.LeaseDuration, Logger: p.Logger,
		Standby: func() { p.ready.Store(true) }, Labels: p.copier.LeaseLabels,
	})
	if err != nil {
		return err
	}
	err = candidate.Run(ctx, p.lead)
	if p.log.Load() == nil {
		return err
	}
	// The successor may want the same file, so the log closes before the lease is free.
	p.closeLog()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	if err := candidate.Release(ctx); err != nil {
		p.Logger.Error(err, "Cannot release the lease; the next leader will wait for it to run out")
	}
	return err
}
