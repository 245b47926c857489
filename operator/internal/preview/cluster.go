// Package preview works out what the operator would do, with the operator's own code and without
// writing anything: what a spec would change, and what would break on another Kubernetes.
package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/apply"
	"ballast.sh/ballast/operator/internal/candidate"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/object"
	"ballast.sh/ballast/operator/internal/problem"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/operator/internal/status"
	"ballast.sh/ballast/operator/internal/watch"
	"ballast.sh/ballast/store"
)

const (
	// startTimeout ends the cache's wait for the API server, which is otherwise for ever.
	startTimeout = time.Minute
	concurrency  = 8
)

// Stored reads revisions, and objects by name.
type Stored struct {
	Client *kube.Client
	Shelf  *revision.Shelf
}

// OpenStored reads the APIs, and the revisions in the operator's namespace. Its watch runs until ctx ends.
func OpenStored(ctx context.Context, config *rest.Config, namespace string) (Stored, error) {
	client, err := kube.NewClient(config)
	if err != nil {
		return Stored{}, err
	}
	version, err := client.Version(ctx)
	if err == nil {
		err = client.Discover(ctx, version, nil)
	}
	if err != nil {
		return Stored{}, fmt.Errorf("reading the server's APIs: %w", err)
	}
	shelf := revision.OpenShelf(ctx, client, namespace, func(string) {})
	if err := shelf.Ready(ctx); err != nil {
		return Stored{}, fmt.Errorf("%w; that takes the right to list and watch them", err)
	}
	return Stored{client, shelf}, nil
}

// Head returns an Addon's newest revision, or nil if it has none yet.
func (s Stored) Head(addon *v1.Addon) (*revision.Revision, error) {
	number := slices.Max(append(s.Shelf.Numbers(addon), addon.Status.Revision))
	if number == 0 {
		return nil, nil
	}
	head, err := s.Shelf.Get(addon, number)
	if err != nil {
		return nil, fmt.Errorf("%w (is --operator-namespace right?)", err)
	}
	return head, nil
}

// Cluster is one cluster, as an operator that has just started would see it.
type Cluster struct {
	Stored

	// Addons are those in the cluster.
	Addons []v1.Addon

	cache   *watch.Cache
	builder *candidate.Builder
	stop    context.CancelFunc
}

// Open starts the same watches as the operator has. Close ends them.
func Open(ctx context.Context, config *rest.Config, namespace string, existing []v1.Addon) (c *Cluster, err error) {
	c = &Cluster{Addons: existing}
	ctx, c.stop = context.WithCancel(ctx)
	if c.Stored, err = OpenStored(ctx, config, namespace); err != nil {
		c.stop()
		return nil, err
	}
	patience := time.AfterFunc(startTimeout, c.stop)
	c.cache, err = watch.Start(ctx, c.Client, "", watch.Options{Clock: clock.RealClock{}, Wake: func(string) {}, WakeAll: func() {}})
	if inTime := patience.Stop(); !inTime {
		err = errors.New("the API server has stopped answering")
	}
	if err != nil {
		c.stop()
		return nil, err
	}
	c.builder = &candidate.Builder{Shelf: c.Shelf, Fetcher: addons.NewFetcher(), Renderer: addons.NewRenderer()}
	return c, nil
}

// Close ends the watches and the renderer.
func (c *Cluster) Close() {
	c.stop()
	c.builder.Renderer.Close()
}

// Proposal is an Addon as it would be once some files are applied.
type Proposal struct {
	// Addon has the UID and the status of the one in the cluster, if there is one.
	Addon *v1.Addon
	// Sources are the files' versions of the Secrets and ConfigMaps that it refers to.
	Sources candidate.Sources
	// Refusal is the API server's, if it would not take the Addon.
	Refusal error
}

func (c *Cluster) existing(name string) *v1.Addon {
	if i := slices.IndexFunc(c.Addons, func(a v1.Addon) bool { return a.Name == name }); i >= 0 {
		return &c.Addons[i]
	}
	return nil
}

// proposed returns an Addon as it would be once the proposals are applied, or nil.
func (c *Cluster) proposed(name string, proposals []Proposal) *v1.Addon {
	if i := slices.IndexFunc(proposals, func(p Proposal) bool { return p.Addon.Name == name }); i >= 0 {
		return proposals[i].Addon
	}
	return c.existing(name)
}

// request gathers what the operator would have at hand, with the state that the status gives after a lost log.
func (c *Cluster) request(ctx context.Context, p Proposal) (r candidate.Request, state store.State, err error) {
	if p.Refusal != nil {
		return r, state, problem.New(problem.Final, problem.InvalidSpec, "%s", p.Refusal)
	}
	for _, event := range status.Recover(&p.Addon.Status, state, time.Now()) {
		state = state.Fold(event)
	}
	r.Progress = state.Progress
	r.Session = &apply.Session{
		Client: c.Client, Cache: c.cache, Addon: p.Addon, Now: time.Now,
		HasAddon: func(name string) bool { return c.existing(name) != nil },
	}
	if r.Head, err = c.Head(p.Addon); err != nil {
		return r, state, err
	}
	if r.Session.Ignore, err = candidate.Validate(p.Addon, r.Head); err != nil {
		return r, state, err
	}
	if r.Head != nil && r.Head.Number > r.Progress.Revision {
		r.Progress.Revision, r.Progress.Phase = r.Head.Number, string(revision.PreHooks)
	}
	sources, err := c.sources(ctx, p)
	if err == nil {
		r.Wish, err = candidate.NewWish(p.Addon, sources)
	}
	return r, state, err
}

func (c *Cluster) sources(ctx context.Context, p Proposal) (candidate.Sources, error) {
	sources := candidate.Sources{}
	for _, id := range candidate.SourceIDs(p.Addon) {
		if sources[id] = p.Sources[id]; sources[id] != nil {
			continue
		}
		var err error
		if sources[id], err = c.Read(ctx, id); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// Read returns nil for an object that is absent, or whose kind is.
func (s Stored) Read(ctx context.Context, id object.ID) (*object.Live, error) {
	id, served := s.Client.APIs().Preferred(id)
	if !served {
		return nil, nil
	}
	live, err := s.Client.Get(ctx, id)
	if err != nil {
		return nil, problem.Read(id.ObjectRef, err)
	}
	return live, nil
}

// each calls do for 0 to n-1, several at a time.
func each(n int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(concurrency)
	for i := range n {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait()
}

// Problem says why an addon would stall, or why that could not be found out.
type Problem struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Unknown is set if the fault may lie with whoever asked, with the network, or with the moment.
	Unknown bool `json:"unknown,omitempty"`
}

func problemOf(err error) *Problem {
	p := problem.Of(err)
	chart, _ := errors.AsType[*addons.Error](err)
	unfetched := chart != nil && chart.Temporary && chart.Reason == "ChartUnavailable"
	if p.Reason == problem.Retrying {
		return &Problem{Reason: "Unknown", Message: p.Message, Unknown: true}
	}
	return &Problem{Reason: p.Reason, Message: p.Message, Unknown: p.Grade <= problem.Doubtful || unfetched}
}
