package history

import (
	"slices"
	"strings"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/store"
)

// Filter holds the values of the flags that choose events.
type Filter struct {
	Since, Until Time
	Types        []string
	Object       string
	Limit        int
	Verbose      bool
}

// Query checks the filter, and returns its query for the addon that args name, if any. With unlimited, it ignores Limit.
func (f *Filter) Query(args []string, unlimited bool) (query store.Query, err error) {
	query = store.Query{Since: f.Since.Time, Until: f.Until.Time, Limit: f.Limit, Bookkeeping: f.Verbose}
	if len(args) > 0 {
		query.Addon = args[0]
	}
	switch {
	case f.Limit < 0:
		return query, exit.Usage.Errorf("--limit cannot be negative; 0 means all")
	case !f.Until.IsZero() && f.Until.Before(query.Since):
		return query, exit.Usage.Errorf("--until (%s) is before --since (%s)", &f.Until, &f.Since)
	case unlimited:
		query.Limit = 0
	}
	if query.Types, err = ParseTypes(f.Types); err != nil {
		return query, err
	}
	query.Object, err = ParseObject(f.Object)
	return query, err
}

// TypeNames lists what --type takes.
func TypeNames() []string {
	var names []string
	for _, t := range store.Types() {
		names = append(names, string(t))
	}
	return names
}

// ParseTypes reads the values of --type, in any case.
func ParseTypes(names []string) ([]store.Type, error) {
	var types []store.Type
	for _, name := range names {
		i := slices.IndexFunc(TypeNames(), func(known string) bool { return strings.EqualFold(known, strings.TrimSpace(name)) })
		if i < 0 {
			return nil, exit.Usage.Errorf("there is no event type %q; the types are %s", name, strings.Join(TypeNames(), ", "))
		}
		types = append(types, store.Types()[i])
	}
	return types, nil
}

// shortKinds are kubectl's short names for the kinds that addons commonly hold.
var shortKinds = map[string]string{
	"cm": "ConfigMap", "crd": "CustomResourceDefinition", "deploy": "Deployment", "ds": "DaemonSet",
	"hpa": "HorizontalPodAutoscaler", "ns": "Namespace", "pdb": "PodDisruptionBudget", "pvc": "PersistentVolumeClaim",
	"rc": "ReplicationController", "sa": "ServiceAccount", "sts": "StatefulSet", "svc": "Service",
}

// ParseObject reads NAME, KIND/NAME or KIND/NAMESPACE/NAME, or an object as messages name it:
// "Deployment kube-system/coredns". KIND may be KIND.GROUP, and an empty part matches anything.
func ParseObject(text string) (store.Object, error) {
	var object store.Object
	parts := strings.Split(strings.Replace(strings.TrimSpace(text), " ", "/", 1), "/")
	if len(parts) > 3 {
		return object, exit.Usage.Errorf("--object %q should be NAME, KIND/NAME or KIND/NAMESPACE/NAME", text)
	}
	object.Name = parts[len(parts)-1]
	if len(parts) > 1 {
		object.Kind, object.Group, _ = strings.Cut(parts[0], ".")
	}
	if len(parts) > 2 {
		object.Namespace = parts[1]
	}
	if kind, short := shortKinds[object.Kind]; short {
		object.Kind = kind
	}
	return object, nil
}
