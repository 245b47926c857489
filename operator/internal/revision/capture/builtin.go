package capture

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/revision/catalog"
)

// readers turn live objects into each built-in chart's values.
var readers = map[string]func(context.Context, *reading) error{
	"cluster-autoscaler": readClusterAutoscaler,
	"coredns":            readCoreDNS,
	"metrics-server":     readMetricsServer,
}

// reading is what a reader has found so far.
type reading struct {
	Env

	namespace string
	values    field.Tree
	// workloads are the live Deployments, by the chart's name for each.
	workloads map[string]*workload
	replaces  []v1.ObjectRef
	// selector is that of the live Service, which any that the chart adds beside it gets too.
	selector field.Tree
}

// Builtin captures what runs in a namespace as a built-in chart.
func Builtin(ctx context.Context, env Env, name, namespace string) (Result, error) {
	chart, found := catalog.Find(name)
	if !found || readers[name] == nil {
		return Result{}, fmt.Errorf("%w: there is no built-in chart %q", ErrNotRunning, name)
	}
	r := &reading{Env: env, namespace: namespace, values: field.Tree{}, workloads: map[string]*workload{}}
	if err := readers[name](ctx, r); err != nil {
		return Result{}, err
	}
	result, err := r.fit(ctx, chart)
	if err != nil {
		return Result{}, fmt.Errorf("fitting chart %s to what runs: %w", name, err)
	}
	return result, nil
}

// fit renders the values, keeps what still differs, and renders again to see what is left.
func (r *reading) fit(ctx context.Context, chart charts.Chart) (Result, error) {
	archive, err := addons.Pack(chart.Files)
	if err != nil {
		return Result{}, err
	}
	result := Result{
		Chart: chart.Name, Version: chart.Version, Namespace: r.namespace,
		Values: over(catalog.Defaults(chart), r.values), Replaces: r.replaces,
	}
	pairs, err := r.render(ctx, archive, chart.Name, result)
	if err != nil {
		return Result{}, err
	}
	for _, p := range pairs {
		if err := r.keep(p, &result); err != nil {
			return Result{}, fmt.Errorf("%s: %w", p.ref, err)
		}
	}
	if pairs, err = r.render(ctx, archive, chart.Name, result); err != nil {
		return Result{}, err
	}
	result.pairs = pairs
	result.Changes = r.changes(pairs)
	result.Refusals = emptyServices(pairs)
	for _, ref := range result.Replaces {
		result.Changes = append(result.Changes, Change{Object: ref, Action: Delete})
	}
	result.Live = append(result.Live, liveOf(pairs)...)
	return result, nil
}

// keep adds to a result whatever makes one rendered object the same as the live one.
func (r *reading) keep(p pair, result *Result) error {
	var operations []field.Edit
	w := r.workloads[p.ref.Name]
	if w != nil && p.ref.Kind == deploymentKind {
		operations = w.align(p.rendered, result.Values)
		p.live = w.asAdopted()
		if w.renamed() {
			result.Live = append(result.Live, w.live)
		}
	}
	if p.live == nil && p.ref.Kind == "Service" && r.selector != nil {
		p.live = runtime.DeepCopyJSON(p.rendered)
		field.Set(p.live, field.Named("spec", "selector"), r.selector)
	}
	if p.live == nil {
		return nil
	}
	if w != nil && w.renamed() && p.ref.Kind == "Service" {
		// The chart's selector spans the old Deployment and the new. The live one may not.
		field.Set(p.live, field.Named("spec", "selector"), field.At[any](p.rendered, "spec", "selector"))
	}
	patches, err := r.patchesFor(p, operations)
	result.Patches = append(result.Patches, patches...)
	return err
}

func (r *reading) ref(kind, name string) v1.ObjectRef {
	ref := v1.ObjectRef{Kind: kind, Namespace: r.namespace, Name: name}
	if kind == deploymentKind {
		ref.Group = "apps"
	}
	return ref
}
