package loss

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// Find returns the losses of a prune, after it has read the objects of others that could need what is deleted, or stand in for it.
func Find(ctx context.Context, lookup addons.Lookup, p Prune) ([]Loss, error) {
	// The bindings come first, since they say in which namespaces the accounts are.
	for _, kinds := range []func(Prune) []object.ID{Prune.rbacKinds, Prune.userKinds} {
		for _, kind := range kinds(p) {
			objects, err := List(ctx, lookup, kind)
			if err != nil {
				return nil, err
			}
			p.Live = slices.Concat(p.Live, objects)
		}
	}
	return p.Losses(), nil
}

func (p Prune) rbacKinds() (kinds []object.ID) {
	if !slices.ContainsFunc(p.Deleted, func(m object.Manifest) bool { return isRBAC(m.ObjectRef) }) {
		return nil
	}
	for _, kind := range []string{"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"} {
		kinds = append(kinds, object.Named(rbacv1.SchemeGroupVersion.String(), kind, "", ""))
	}
	return kinds
}

// userKinds lists the kinds of workload, in each namespace where one could need a deleted object.
func (p Prune) userKinds() (kinds []object.ID) {
	var namespaces []string
	for _, m := range p.Deleted {
		if m.Is("ConfigMap") || m.Is("Secret") || m.Is("ServiceAccount") {
			namespaces = append(namespaces, m.Namespace)
		}
	}
	for _, g := range grantsOf(slices.Concat(p.Deleted, p.Live)) {
		if _, deleted := p.deletedPart(g); deleted {
			for _, subject := range g.subjects {
				namespaces = append(namespaces, g.namespaceOf(subject))
			}
		}
	}
	slices.Sort(namespaces)
	for _, namespace := range slices.Compact(namespaces) {
		if namespace == "" {
			continue
		}
		for _, kind := range []string{"Deployment", "DaemonSet", "StatefulSet"} {
			kinds = append(kinds, object.Named("apps/v1", kind, namespace, ""))
		}
		kinds = append(kinds, object.Named("batch/v1", "CronJob", namespace, ""))
	}
	return kinds
}

// List reads the objects of a kind, in the ID's namespace or else in all.
func List(ctx context.Context, lookup addons.Lookup, kind object.ID) (objects []object.Manifest, err error) {
	var list field.Tree
	data, err := lookup(ctx, kind.APIVersion, kind.Kind, kind.Namespace, "")
	if data != nil && err == nil {
		list, err = field.Decode(data)
	}
	if err != nil {
		return nil, problem.Read(kind.ObjectRef, err)
	}
	for _, item := range field.At[[]any](list, "items") {
		namespace, name := field.At[string](item, "metadata", "namespace"), field.At[string](item, "metadata", "name")
		objects = append(objects, object.Manifest{ID: object.Named(kind.APIVersion, kind.Kind, namespace, name)}.With(field.At[field.Tree](item)))
	}
	return objects, nil
}
