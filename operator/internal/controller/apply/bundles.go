package apply

import (
	"cmp"
	"context"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// Many charts leave a webhook's CA bundle to a hook, which a rollback does not run. A webhook that came back without its bundle would
// fail every request.

var caBundle = field.Named("clientConfig", "caBundle")

// PrunedWebhooks returns the webhook configurations that a new revision will delete, and for a rollback those that head has deleted.
// head may be nil.
func (s *Session) PrunedWebhooks(ctx context.Context, next, head *rollout.Revision) (configurations []object.Manifest) {
	if head != nil {
		configurations = slices.Clone(head.PrunedWebhooks)
	}
	configurations = slices.DeleteFunc(configurations, func(m object.Manifest) bool { return !next.Has(m.ObjectRef) && !next.Drops(m.ObjectRef) })
	dropped, _ := s.LeftoversOf(next).live(ctx, object.ID.IsWebhook) // A failed read must not block a rollback.
	for _, live := range dropped {
		configurations = slices.DeleteFunc(configurations, func(m object.Manifest) bool { return m.ObjectRef == live.ObjectRef })
		configurations = append(configurations, object.Manifest{ID: live.ID}.With(field.Tree{"webhooks": live.Tree()["webhooks"]}))
	}
	return configurations
}

// createWithBundles makes a webhook configuration with the bundles that it once had, where the chart has none.
func (s *Session) createWithBundles(ctx context.Context, step *plan.Step, former field.Tree) (created *object.Live, err error) {
	body := step.Body()
	restored := restoreBundles(body, former)
	created, step.Unknown, err = s.sendKnown(ctx, s.Client.Apply, step.Manifest.ID, body)
	if err != nil || restored == nil {
		return created, err
	}
	// The bundles are handed over, so that an injector may replace them, and no later apply removes them.
	handOver := plan.Step{Manifest: step.Manifest, Claim: ownership.Claim{Yielded: restored}}
	released, _ := s.update(ctx, &handOver, step.Manifest.Body(s.Addon.Name), created) // If this fails, the webhook works all the same.
	return cmp.Or(released, created), nil
}

func restoreBundles(body, former field.Tree) (restored []field.Path) {
	bundles := map[string]string{}
	for _, webhook := range field.At[[]any](former, "webhooks") {
		bundles[field.At[string](webhook, "name")] = field.At[string](webhook, "clientConfig", "caBundle")
	}
	for _, item := range field.At[[]any](body, "webhooks") {
		webhook, name := field.At[field.Tree](item), field.At[string](item, "name")
		if bundles[name] != "" && !field.Has(webhook, caBundle) {
			field.Set(webhook, caBundle, bundles[name])
			restored = append(restored, slices.Concat(field.Named("webhooks"), field.Path{{Key: fieldpath.KeyByFields("name", name)}}, caBundle))
		}
	}
	return restored
}
