package files

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/core/names"
)

func TestOnlyAnAddonThatHasLeftTheFilesIsOmitted(t *testing.T) {
	addon := func(name string, labels labels.Set) *v1.Addon {
		return &v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	}
	core := labels.Set{"tier": "core"}
	all := &Set{Addons: []Addon{{Addon: addon("kept", core)}, {Addon: addon("relabelled", nil)}}}
	set := all.Only(cluster.Selection{Labels: core.AsSelector()})
	for live, want := range map[*v1.Addon]bool{
		addon("removed", core): true, addon("kept", core): false, addon("relabelled", core): false, addon("unselected", nil): false,
		addon("bridged", labels.Set{"tier": "core", names.LegacyLabel: "true"}): false,
	} {
		if got := set.Omits(live); got != want {
			t.Errorf("%s is omitted: %t, want %t", live.Name, got, want)
		}
	}
}
