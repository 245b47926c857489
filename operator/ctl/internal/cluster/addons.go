package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// ErrNotInstalled means that the server does not serve the Addon resource.
var ErrNotInstalled = errors.New("the cluster does not serve Addons; `addonctl install` installs Ballast")

// ListAddons returns every Addon, sorted by name. Someone who may not list them gets those that the command names.
func (c *Conn) ListAddons(ctx context.Context) ([]v1.Addon, error) {
	list, err := c.AddonList(ctx)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// AddonList is ListAddons with the resourceVersion that AwaitChange takes.
func (c *Conn) AddonList(ctx context.Context) (*v1.AddonList, error) {
	list, err := c.Addons.List(ctx, metav1.ListOptions{})
	if apierrors.IsForbidden(err) && len(c.names) > 0 {
		list, err = c.namedAddons(ctx)
	}
	if apierrors.IsNotFound(err) {
		return nil, ErrNotInstalled
	}
	if err != nil {
		return nil, fmt.Errorf("listing Addons: %w", err)
	}
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(v1.GroupVersion.WithKind("Addon"))
	}
	slices.SortFunc(list.Items, func(a, b v1.Addon) int { return strings.Compare(a.Name, b.Name) })
	return list, nil
}

// namedAddons is for a role with resourceNames. Its list has no resourceVersion, so AwaitChange polls.
func (c *Conn) namedAddons(ctx context.Context) (*v1.AddonList, error) {
	list := &v1.AddonList{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(c.names))) {
		addon, err := c.Addons.Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			list.Items = append(list.Items, *addon)
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return list, nil
}

// Addon returns one Addon. An unknown name is a usage error.
func (c *Conn) Addon(ctx context.Context, name string) (*v1.Addon, error) {
	// A list tells an absent Addon from a 404 for the whole resource, and has the names to suggest.
	addons, err := c.ListAddons(ctx)
	if err != nil {
		return nil, err
	}
	picked, err := Selection{Names: []string{name}}.Pick(addons)
	if err != nil {
		return nil, err
	}
	return &picked[0], nil
}

// Find returns the Addon with this name, or nil.
func Find(addons []v1.Addon, name string) *v1.Addon {
	if i := slices.IndexFunc(addons, func(a v1.Addon) bool { return a.Name == name }); i >= 0 {
		return &addons[i]
	}
	return nil
}

func whatExists(addons []v1.Addon) string {
	const few = 6
	if len(addons) == 0 {
		return "the cluster has none"
	}
	if len(addons) > few {
		return "`addonctl status` lists them"
	}
	var names []string
	for _, addon := range addons {
		names = append(names, addon.Name)
	}
	return "the cluster has " + strings.Join(names, ", ")
}

// DependsOn reports whether an Addon has a name in its spec.dependsOn.
func DependsOn(addon *v1.Addon, name string) bool {
	return slices.ContainsFunc(addon.Spec.DependsOn, func(d v1.Dependency) bool { return d.Name == name })
}
