package cluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// Selection picks Addons by name or by label. The zero value picks all.
type Selection struct {
	Names  []string
	Labels labels.Selector
}

// Matches reports whether an Addon is picked.
func (s Selection) Matches(addon *v1.Addon) bool {
	named := len(s.Names) == 0 || slices.Contains(s.Names, addon.Name)
	labelled := s.Labels == nil || s.Labels.Matches(labels.Set(addon.Labels))
	return named && labelled
}

// Pick keeps the list's order. An unknown name is a usage error, and labels that match no Addon exit 1.
func (s Selection) Pick(addons []v1.Addon) ([]v1.Addon, error) {
	for _, name := range s.Names {
		if Find(addons, name) == nil {
			return nil, exit.Usage.Errorf("there is no Addon named %q; %s", name, whatExists(addons))
		}
	}
	picked := slices.DeleteFunc(slices.Clone(addons), func(a v1.Addon) bool { return !s.Matches(&a) })
	if len(picked) == 0 && s.Labels != nil {
		return nil, exit.No.Errorf("no Addon has the labels %s", s.Labels)
	}
	return picked, nil
}

// Select returns the cluster's Addons that a selection picks, of which there is at least one.
func (c *Conn) Select(ctx context.Context, s Selection) ([]v1.Addon, error) {
	addons, err := c.ListAddons(ctx)
	if err == nil {
		addons, err = s.Pick(addons)
	}
	if err == nil && len(addons) == 0 {
		return nil, exit.No.Errorf("the cluster has no Addons")
	}
	return addons, err
}

// NamesIn returns the names that were given, or else those of the Addons that have the labels now. With neither, it asks nothing.
func (s Selection) NamesIn(ctx context.Context, cluster *Conn) (names []string, err error) {
	if s.Labels == nil {
		return s.Names, nil
	}
	if cluster == nil {
		return nil, exit.Usage.Errorf("a log file has no labels to select by")
	}
	addons, err := cluster.Select(ctx, s)
	for _, addon := range addons {
		names = append(names, addon.Name)
	}
	return names, err
}
