package apply

import (
	"context"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
)

// previous returns an object as the revision that it was last written for has it. If that is not known, the last one that was applied
// stands in. It returns nil if neither is stored.
func (s *Session) previous(rev *rollout.Revision, record store.Record) field.Tree {
	var earlier *rollout.Revision
	if record.Revision > 0 && record.Revision < rev.Number {
		earlier = s.stored(record.Revision)
	}
	if earlier == nil && rev.Base != nil {
		earlier = s.stored(*rev.Base)
	}
	if earlier == nil {
		return nil
	}
	if i := object.Index(earlier.Objects, v1.ObjectRef(record.Object)); i >= 0 {
		return earlier.Objects[i].Tree()
	}
	return nil
}

// stored decodes a revision once for all its objects. It returns nil for one that is lost.
func (s *Session) stored(number int64) *rollout.Revision {
	if s.decoded == nil {
		s.decoded = map[int64]*rollout.Revision{}
	}
	if _, asked := s.decoded[number]; !asked {
		s.decoded[number], _ = s.Revisions.Get(s.Addon.Name, number)
	}
	return s.decoded[number]
}

// dryRunWithout is the dry run of an apply that also removes some fields. The real one first takes them from their other owners, which a
// dry run cannot do. So a second one puts the first's answer back without them, and the server judges that and fills in its defaults.
func (s *Session) dryRunWithout(dropped []field.Path) sender {
	return func(ctx context.Context, id object.ID, body field.Tree) (*object.Live, error) {
		applied, err := s.Client.DryRunApply(ctx, id, body)
		if err != nil || dropped == nil {
			return applied, err
		}
		tree := applied.Tree()
		for _, path := range dropped {
			field.Remove(tree, path)
		}
		return s.Client.DryRunReplace(ctx, id, tree)
	}
}
