package build

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/check"
	"ballast.sh/ballast/operator/internal/core/health"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// validateChecks finds what is wrong with a spec's checks, whatever its chart renders.
func validateChecks(spec *v1.AddonSpec) error {
	if err := check.Validate(spec.Checks); err != nil {
		return invalidSpec("spec.checks: %s", err)
	}
	return nil
}

func validateHealthExprs(spec *v1.AddonSpec) error {
	if _, err := health.Compile(spec.HealthCheckExprs); err != nil {
		return invalidSpec("%s", err)
	}
	return nil
}

// addChecks makes sure that a draft can be checked, and gives it the checks of the last healthy revision, which may be what an adoption finds.
func (b *Builder) addChecks(r Request, d *Draft) error {
	if _, err := check.FromChart(d.Objects); err != nil {
		if fault, ok := errors.AsType[*check.AnnotationError](err); ok && d.Secret {
			fault.Err = errors.New("the cause is withheld, as it may quote a secret")
		}
		return invalidSpec("%s", err)
	}
	d.Index()
	if p := d.Checks(&r.Spec.addon.Spec).Invalid; p != nil {
		return p
	}
	if d.Found != nil {
		d.EarlierChecks = checksOf(d.Found)
		return nil
	}
	if r.State.Healthy == nil {
		return nil
	}
	if healthy, _ := b.Store.Get(r.View.Addon.Name, *r.State.Healthy); healthy != nil { // Without it, the draft has only its own.
		d.EarlierChecks = checksOf(healthy)
	}
	if r.Head == nil {
		return nil
	}
	// A check that an earlier revision has dropped stays for as long as it fails.
	for _, p := range r.Head.Checks(&r.View.Addon.Spec).Probes(r.State) {
		if p.Dropped && !slices.ContainsFunc(d.EarlierChecks, func(c v1.Check) bool { return reflect.DeepEqual(c, p.Check) }) {
			d.EarlierChecks = append(d.EarlierChecks, p.Check)
		}
	}
	return nil
}

// checksOf returns the checks that a revision was made with.
func checksOf(rev *rollout.Revision) []v1.Check {
	var spec v1.AddonSpec
	_ = json.Unmarshal(rev.Spec, &spec) // What an adoption found has no spec.
	return rev.Checks(&spec).Checks
}
