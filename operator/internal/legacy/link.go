package legacy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/names"
)

// DrivenLabel lets legacy Addons drive a Ballast Addon, while it is "true" there.
const DrivenLabel = names.LegacyLabel

// Link is a Ballast Addon, and the legacy Addons that drive it.
type Link struct {
	Name string
	// Addon is nil until it has been made.
	Addon  *v1.Addon
	Driver Addon
	// Autoscaler is a dns-autoscaler Addon beside a coredns one.
	Autoscaler *Addon

	kind Type
}

// Stray is a legacy Addon that drives nothing. Deleting it uninstalls nothing.
type Stray struct {
	Addon  Addon
	Reason error
}

// Members returns the legacy Addons of the link.
func (l Link) Members() []Addon {
	if l.Autoscaler == nil {
		return []Addon{l.Driver}
	}
	return []Addon{l.Driver, *l.Autoscaler}
}

// Chart returns the name of the built-in chart, for one of Ballast's own types.
func (l Link) Chart() (name string, builtin bool) {
	return l.kind.Spec.Chart.Name, l.kind.builtin != ""
}

// WaitsForUpgrade reports whether the addon must stay as it is while the cluster is being upgraded.
func (l Link) WaitsForUpgrade() bool { return l.Driver.Type == typeAWS || l.Driver.Type == typeAzure }

// SecretName names the Secret, in the operator's namespace, that holds a Ballast Addon's secret params.
func SecretName(addon string) string { return "legacy-" + addon }

// Pair sorts legacy Addons into links, by name, and strays. A Ballast Addon is named for the type:
// a legacy name holds a cluster's UUID, and may be too long for a release.
func Pair(all []Addon, types Types, addons map[string]*v1.Addon) (links []Link, strays []Stray) {
	byName := map[string]*Link{}
	for _, a := range byPrecedence(all, addons) {
		kind, err := types.lookup(a.Type)
		if err == nil {
			err = join(byName, a, kind, addons[kind.Name])
		}
		if err != nil {
			strays = append(strays, Stray{a, err})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		links = append(links, *byName[name])
	}
	return links, strays
}

// byPrecedence puts first those that stay, then those that drive now, then the oldest.
// So replacing a legacy Addon with another of its type uninstalls nothing.
func byPrecedence(all []Addon, addons map[string]*v1.Addon) []Addon {
	driving := map[string]bool{}
	for _, addon := range addons {
		last, _ := recordOf(addon) // Desire reports one that is unreadable
		driving[last.Driver] = true
	}
	rank := func(a Addon) []int64 {
		return []int64{boolRank(a.Type == typeDNSAutoscaler), boolRank(a.Deleting()), boolRank(!driving[a.Name]), a.CreationTimestamp.Unix()}
	}
	return slices.SortedFunc(slices.Values(all), func(a, b Addon) int {
		return cmp.Or(slices.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name))
	})
}

func boolRank(truth bool) int64 {
	if truth {
		return 1
	}
	return 0
}

func join(links map[string]*Link, a Addon, kind Type, addon *v1.Addon) error {
	link := links[kind.Name]
	hasCoreDNS := link != nil && link.kind.builtin == typeCoreDNS
	switch {
	case kind.builtin == typeDNSAutoscaler && !hasCoreDNS:
		return fmt.Errorf(
			"type %q has no chart of its own, and no legacy Addon drives the built-in coredns chart, so its objects are left alone", a.Type)
	case kind.builtin == typeDNSAutoscaler && link.Autoscaler == nil:
		link.Autoscaler = &a
	case kind.builtin == typeDNSAutoscaler:
		return taken(*link.Autoscaler, kind)
	case link != nil:
		return taken(link.Driver, kind)
	case addon != nil && addon.Labels[DrivenLabel] != "true":
		return fmt.Errorf("the Ballast Addon %s is not linked; label it %s=true to have this Addon control it", kind.Name, DrivenLabel)
	default:
		links[kind.Name] = &Link{Name: kind.Name, Addon: addon, Driver: a, kind: kind}
	}
	return nil
}

func taken(by Addon, kind Type) error {
	return fmt.Errorf("the legacy Addon %s already drives the Ballast Addon %s; deleting one of the two uninstalls nothing", by.Name, kind.Name)
}
