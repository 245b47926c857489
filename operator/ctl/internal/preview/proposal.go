package preview

import (
	"context"
	"slices"
	"time"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/controller/apply"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// Proposal is an Addon as it would be once some files are applied.
type Proposal struct {
	// Addon has the UID and the status of the one in the cluster, if there is one.
	Addon *v1.Addon
	// Sources are the files' versions of the Secrets and ConfigMaps that it refers to.
	Sources build.Sources
	// Local, if set, replaces its chart.
	Local *addons.Archive
	// Rejection is the API server's error, if it refused a dry run of the Addon.
	Rejection error
}

func (c *Cluster) existing(name string) *v1.Addon { return cluster.Find(c.Addons, name) }

// proposed returns an Addon as it would be once the proposals are applied, or nil.
func (c *Cluster) proposed(name string, proposals []Proposal) *v1.Addon {
	if i := slices.IndexFunc(proposals, func(p Proposal) bool { return p.Addon.Name == name }); i >= 0 {
		return proposals[i].Addon
	}
	return c.existing(name)
}

// others answers about the other Addons as they will be once the coming revisions are healthy.
type others struct{ revision.Others }

func (c *Cluster) othersThan(name string, proposals []Proposal, coming []*rollout.Revision) others {
	return others{revision.Others{
		Store: c.Store, Self: name, Get: c.existing,
		List: func() (all []*v1.Addon) {
			for _, addon := range c.Addons {
				all = append(all, c.proposed(addon.Name, proposals))
			}
			for _, p := range proposals {
				all = append(all, p.Addon)
			}
			return all
		},
		Draft: func(name string) *rollout.Revision {
			if i := slices.IndexFunc(coming, func(r *rollout.Revision) bool { return r.Addon == name }); i >= 0 {
				return coming[i]
			}
			return nil
		},
	}}
}

func (o others) Holding(name string, ref v1.ObjectRef) plan.Holding {
	if next := o.Draft(name); next != nil && !next.Has(ref) {
		return plan.NotHeld
	}
	return o.Others.Holding(name, ref)
}

// observe reads the inputs of a reconcile. addonctl has no event log, so it rebuilds the state as the operator does after losing its log.
func (c *Cluster) observe(ctx context.Context, p Proposal) (*forecast, error) {
	return c.observeOn(ctx, p, c.Client.APIs().Cluster.Version)
}

// observeOn is observe with the entry of spec.kubernetes for some version.
func (c *Cluster) observeOn(ctx context.Context, p Proposal, kubeVersion string) (f *forecast, err error) {
	f = &forecast{Diff: Diff{Name: p.Addon.Name}}
	if p.Rejection != nil {
		return f, problem.New(problem.Terminal, problem.InvalidSpec, "%s", p.Rejection)
	}
	f.append(rollout.Resume(f.log, c.Store.Recall(p.Addon), time.Now()))
	f.View = c.cache.View(p.Addon)
	f.session = &apply.Session{View: f.View, Now: time.Now, Revisions: c.Store}
	if f.Head, err = c.Head(p.Addon); err != nil {
		return f, err
	}
	if f.session.Ignore, err = build.Validate(p.Addon, f.Head); err != nil {
		return f, err
	}
	if f.sources, err = c.sources(ctx, p); err == nil {
		f.Spec, err = build.ResolveWith(p.Addon, f.sources, kubeVersion, p.Local)
	}
	return f, err
}

func (c *Cluster) sources(ctx context.Context, p Proposal) (build.Sources, error) {
	sources := build.Sources{}
	for _, id := range build.SourceIDs(p.Addon) {
		sources[id] = p.Sources[id]
		if sources[id] != nil {
			continue
		}
		var err error
		if sources[id], err = c.Read(ctx, id); err != nil {
			return nil, err
		}
	}
	return sources, nil
}
