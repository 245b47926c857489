package revision

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// kept is how many of the latest revisions stay.
const kept = 10

// Trim deletes an addon's old revisions, but for those that head still refers to, and what an adoption found.
func (s *Store) Trim(ctx context.Context, head *rollout.Revision) error {
	needed := func(number int64) bool {
		refers := func(n *int64) bool { return n != nil && *n == number }
		return number == 0 || slices.ContainsFunc([]*int64{head.LastHealthy, head.Base, head.Undoes, head.Restores}, refers)
	}
	return s.discard(ctx, s.find(head.Addon, func(p *part) bool { return p.number <= head.Number-kept && !needed(p.number) }))
}

// Clear deletes all revisions under a name.
func (s *Store) Clear(ctx context.Context, addon string) error {
	return s.discard(ctx, s.find(addon, func(*part) bool { return true }))
}

// Has reports whether any revision is stored under a name.
func (s *Store) Has(addon string) bool {
	return s.find(addon, func(*part) bool { return true }) != nil
}

// Newest returns the highest number of any revision that is stored under a name.
func (s *Store) Newest(addon string) (number int64) {
	for _, stored := range s.Numbers(addon) {
		number = max(number, stored)
	}
	return number
}

// discard deletes revisions, and then their archives if no other revision has them.
func (s *Store) discard(ctx context.Context, parts []*part) error {
	if len(parts) == 0 {
		return nil
	}
	if err := s.delete(ctx, parts); err != nil {
		return err
	}
	s.archives.Lock()
	defer s.archives.Unlock()
	s.mu.Lock()
	all := slices.Concat(slices.Collect(maps.Values(s.parts))...)
	s.mu.Unlock()
	used := map[string]bool{}
	for _, p := range all {
		used[p.chart] = used[p.chart] || p.addon != ""
	}
	return s.delete(ctx, s.find("", func(p *part) bool { return !used[p.chart] }))
}

func (s *Store) delete(ctx context.Context, parts []*part) error {
	// The oldest go first, so that an older revision is never left as the newest.
	slices.SortFunc(parts, func(a, b *part) int { return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.name, b.name)) })
	for _, p := range parts {
		id := object.Core("Secret", s.namespace, p.name)
		if err := s.client.Delete(ctx, id, p.uid, metav1.DeletePropagationBackground); err != nil {
			return problem.Request(mask.Masker{}, "delete", id.ObjectRef, err)
		}
		s.changed(p, nil)
	}
	return nil
}
