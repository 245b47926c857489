package revision

import (
	"cmp"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// Recall returns what the cluster remembers of an Addon. Revisions belong to its name and not to its UID, which a restore
// changes. But an Addon with no status does not inherit those of another chart or release: it would prune their objects.
func (s *Store) Recall(addon *v1.Addon) rollout.Cluster {
	c := rollout.Cluster{Status: &addon.Status}
	firsts := s.find(addon.Name, func(p *part) bool { return p.index == 0 && p.number > 0 })
	if len(firsts) == 0 {
		return c
	}
	newest := slices.MaxFunc(firsts, func(a, b *part) int { return cmp.Compare(a.number, b.number) })
	inherited := newest.addonUID != string(addon.UID)
	if inherited && addon.Status.Revision == 0 {
		r, err := s.Get(addon.Name, newest.number)
		if err != nil || r.Inputs.Chart != addon.Spec.Chart.Name ||
			r.Release.Name != addon.ReleaseName() || r.Release.Namespace != addon.TargetNamespace() {
			return c
		}
	}
	if addon.Status.Revision == 0 {
		c.Status = cmp.Or(readCheckpoint([]byte(newest.checkpoint)), c.Status)
	}
	c.Newest = newest.number
	c.Inherited = inherited
	return c
}
