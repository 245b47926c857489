package adoption

import (
	"context"
	"maps"
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
	"ballast.sh/ballast/operator/internal/revision/loss"
)

// checkSelectors refuses a Service whose new selector would match none of the pods that serve it now.
func (f *Found) checkSelectors(ctx context.Context, client *kube.Client, rendered []object.Manifest) error {
	for _, manifest := range rendered {
		live := f.live[manifest.ObjectRef]
		if live == nil || !manifest.Is("Service") {
			continue
		}
		now, next := field.Labels(live.Tree(), "spec", "selector"), field.Labels(manifest.Tree(), "spec", "selector")
		if len(now) == 0 || maps.Equal(now, next) {
			continue
		}
		kind := object.Core("Pod", manifest.Namespace, "")
		pods, err := client.List(ctx, kind, now.String())
		if err != nil {
			return problem.Read(kind.ObjectRef, err)
		}
		pods = slices.DeleteFunc(pods, func(pod *object.Live) bool { return !pod.Health.Healthy() })
		matches := func(pod *object.Live) bool {
			return len(next) > 0 && next.AsSelector().Matches(field.Labels(pod.Tree(), "metadata", "labels"))
		}
		if len(pods) > 0 && !slices.ContainsFunc(pods, matches) {
			return problem.New(problem.Persistent, problem.Refused,
				"the selector of %s would become %q, which matches none of the pods that serve it now: patch it to stay %q", manifest, next, now)
		}
	}
	return nil
}

// checkBackends refuses new labels or port names that would take a Service's pods from it. The Service need not be the addon's.
func (f *Found) checkBackends(ctx context.Context, s *cache.View, prune loss.Prune) error {
	before, after := loss.Workloads(prune.Live), f.workloadsAfter(s, prune.Rendered)
	services, err := servicesBeside(ctx, s.Client, before)
	if err != nil {
		return err
	}
	for _, service := range services {
		next := service
		if i := object.Index(prune.Rendered, service.ObjectRef); i >= 0 {
			next = prune.Rendered[i]
		}
		served := slices.ContainsFunc(after, func(w loss.Workload) bool { return w.BehindService(next) })
		if served || object.Index(prune.Deleted, service.ObjectRef) >= 0 {
			continue
		}
		for _, w := range before {
			needed := loss.ServesDNS(service) || object.Index(prune.Rendered, w.ObjectRef) >= 0
			if needed && w.BehindService(service) {
				return problem.New(problem.Persistent, problem.Refused, "%s would lose the pods of %s: patch the chart's pods to keep "+
					"the labels and the port names that it uses, or list it in spec.replaces to delete it", service, w.ObjectRef)
			}
		}
	}
	return nil
}

// servicesBeside lists the Services in the namespaces of some workloads.
func servicesBeside(ctx context.Context, client *kube.Client, workloads []loss.Workload) (all []object.Manifest, err error) {
	listed := map[string]bool{}
	for _, w := range workloads {
		if listed[w.Namespace] {
			continue
		}
		listed[w.Namespace] = true
		services, err := loss.List(ctx, client.Lookup, object.Core("Service", w.Namespace, ""))
		if err != nil {
			return nil, err
		}
		all = append(all, services...)
	}
	return all, nil
}

// workloadsAfter returns the rendered workloads, with the pod labels that outlive an adoption since no installer set them.
func (f *Found) workloadsAfter(s *cache.View, rendered []object.Manifest) []loss.Workload {
	workloads := loss.Workloads(rendered)
	for _, w := range workloads {
		if f.live[w.ObjectRef] == nil {
			continue
		}
		live := f.live[w.ObjectRef].Tree()
		installed := ownership.Installed(live, s.Addon.Labels[names.LegacyLabel] == "true")
		others := field.OwnersOf(live).Fields(func(o field.Owner) bool { return !o.Ours() && !installed(o) })
		for key, value := range field.Labels(field.Extract(live, others), "spec", "template", "metadata", "labels") {
			if path := field.Named("metadata", "labels", key); !field.Has(w.Template, path) {
				field.Set(w.Template, path, value)
			}
		}
	}
	return workloads
}
