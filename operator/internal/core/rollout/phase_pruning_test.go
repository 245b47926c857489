package rollout

import (
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store/progress"
)

func TestPruningWaitsForAdopters(t *testing.T) {
	steps{
		"a leftover of a fresh spec":    {at(progress.Pruning, leftover), "Repair =Progressing"},
		"a leftover a moment later":     {at(progress.Pruning, leftover, after(applyTogether)), "Repair AwaitAdopters Prune +Complete =Ready"},
		"an adopter that is rendering":  {at(progress.Pruning, leftover, adopterRenders, after(tolerance)), "Repair AwaitAdopters =Progressing"},
		"one that renders for ever":     {at(progress.Pruning, leftover, adopterRenders, after(applyTogether+tolerance)), "Repair AwaitAdopters +PrunePostponed Prune +Complete =Ready"},
		"a postponed prune":             {at(progress.Complete, leftover, postponed), "Repair AwaitAdopters Prune +PruneFinished =Ready"},
		"a postponed prune in a freeze": {at(progress.Complete, leftover, postponed, func(s *scene) { s.Addon.Annotations[v1.FreezeAnnotation] = "true" }), "+FreezeChanged Repair =Ready"},
	}.check(t)
}
