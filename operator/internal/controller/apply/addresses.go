package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/plan"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// rememberedServices bounds the record of a chart that names its Services anew in each revision.
const rememberedServices = 100

// PrunedServices returns the addresses of the Services that a new revision will prune, after those that head has. head may be nil.
func (s *Session) PrunedServices(ctx context.Context, next, head *rollout.Revision) (services []object.Manifest) {
	if head != nil {
		services = slices.Clone(head.PrunedServices)
	}
	for _, leftover := range next.Leftovers {
		if !leftover.Is("Service") {
			continue
		}
		live, _ := s.Find(ctx, leftover.ID, leftover.UID != "") // A failed read must not block a rollback.
		if live != nil {
			services = slices.DeleteFunc(services, func(m object.Manifest) bool { return m.ObjectRef == live.ObjectRef })
			services = append(services, object.OnlyAddresses(live))
		}
	}
	return services[max(len(services)-rememberedServices, 0):]
}

// create makes an object. A Service that was once pruned gets those of its addresses that it can still have, and a webhook that a
// rollback brings back gets its CA bundle.
func (s *Session) create(ctx context.Context, rev *rollout.Revision, step *plan.Step) (live *object.Live, err error) {
	id := step.Manifest.ID
	if i := object.Index(rev.PrunedWebhooks, id.ObjectRef); i >= 0 && rev.Operation == rollout.Rollback {
		return s.createWithBundles(ctx, step, rev.PrunedWebhooks[i].Tree())
	}
	if i := object.Index(rev.PrunedServices, id.ObjectRef); i >= 0 {
		live, err = s.createWithAddresses(ctx, rev, step, rev.PrunedServices[i].Tree())
		refused := err != nil && problem.Request(rev.Mask(), "apply", id.ObjectRef, err).Grade != problem.Transient
		if !refused {
			return live, err
		}
	}
	live, step.Unknown, err = s.sendKnown(ctx, s.Client.Apply, id, step.Body())
	return live, err
}

func (s *Session) createWithAddresses(ctx context.Context, rev *rollout.Revision, step *plan.Step, former field.Tree) (*object.Live, error) {
	id, body := step.Manifest.ID, step.Body()
	wanted := step.Body()
	object.RestoreAddresses(wanted, former)
	if taken := s.takenAddresses(ctx, rev, id, object.AddressesOf(wanted)); taken != nil {
		taken.RemoveFrom(former)
		step.Outcome.Message += " Another Service has taken an address that it had."
	}
	object.RestoreAddresses(body, former)
	created, unknown, err := s.sendKnown(ctx, s.Client.Apply, id, body)
	if err != nil {
		return nil, err
	}
	step.Unknown = unknown
	// Applied once more as it is rendered, the Service keeps its addresses, and Ballast owns no more of it than the revision has.
	plain := step.Manifest.Body(s.Addon.Name)
	field.Set(plain, field.Named("metadata", "uid"), created.UID)
	released, _, _ := s.sendKnown(ctx, s.Client.Apply, id, plain) // If this fails, the next write does the same.
	return cmp.Or(released, created), nil
}

// takenAddresses lists the addresses of the cluster's Services that have a wanted one. A rollback first deletes those of them that it
// would prune anyway. If a request fails here, the server's refusal of the address is the answer.
func (s *Session) takenAddresses(ctx context.Context, rev *rollout.Revision, id object.ID, wanted object.Addresses) (taken object.Addresses) {
	services, _ := s.Client.List(ctx, object.Core("Service", "", ""), "")
	for _, service := range services {
		held := object.AddressesOf(service.Tree())
		if !held.Overlap(wanted) {
			continue
		}
		i := slices.IndexFunc(rev.Leftovers, func(l rollout.Leftover) bool { return l.ObjectRef == service.ObjectRef })
		if i >= 0 && rev.Operation == rollout.Rollback {
			_, _ = s.Prune(ctx, rev.Leftovers[i:i+1], rev.Objects, fmt.Sprintf("It has an address that %s gets back.", id))
			if left, err := s.Read(ctx, service.ID); left == nil && err == nil {
				continue
			}
		}
		taken = append(taken, held...)
	}
	return taken
}
