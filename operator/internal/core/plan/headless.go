package plan

import (
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// staysHeadless reports whether the chart now wants an address for a headless Service. The server accepts that apply, and carries
// clusterIP: None over as it would any address. One that the chart never made headless is left so, unless it may be replaced.
func (p *planner) staysHeadless(applied *object.Live, omitted []field.Path) bool {
	if !p.manifest.Is("Service") || applied == nil || field.WithinAny(field.Named("spec", "clusterIP"), omitted) {
		return false
	}
	if isHeadless(p.rendered()) || !isHeadless(applied.Tree()) {
		return false
	}
	return p.mayRecreate() || isHeadless(p.previous())
}

func isHeadless(service field.Tree) bool {
	return field.At[string](service, "spec", "clusterIP") == "None" || slices.Contains(field.At[[]any](service, "spec", "clusterIPs"), "None")
}

// refuseHeadless is the answer that the server gives for other fields that cannot change.
func (p *planner) refuseHeadless() DryRunResult {
	refusal := problem.New(problem.Persistent, problem.Refused,
		"cannot apply %s: the chart no longer makes it headless, and spec.clusterIP cannot change", p.manifest)
	refusal.Object = p.manifest.ObjectRef
	return DryRunResult{Refusal: refusal, Causes: []string{"spec.clusterIP"}, Immutable: true}
}
