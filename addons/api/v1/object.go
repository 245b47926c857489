package v1

// ObjectRef identifies one object, in whichever API version.
type ObjectRef struct {
	// Group is the API group, empty for the core group.
	Group string `json:"group,omitempty"`
	// Kind is the object's kind.
	Kind string `json:"kind"`
	// Namespace is empty for a cluster-scoped object.
	Namespace string `json:"namespace,omitempty"`
	// Name is the object's name.
	Name string `json:"name"`
}

// String gives the form that messages use: "Deployment kube-system/coredns".
func (r ObjectRef) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Target selects objects. What is left out matches anything.
type Target struct {
	// Group is the API group.
	Group string `json:"group,omitempty"`
	// Kind is the objects' kind.
	Kind string `json:"kind,omitempty"`
	// Namespace is the objects' namespace.
	Namespace string `json:"namespace,omitempty"`
	// Name is the objects' name.
	Name string `json:"name,omitempty"`
}

// Matches reports whether the target selects the object.
func (t Target) Matches(object ObjectRef) bool {
	matches := func(want, got string) bool { return want == "" || want == got }
	return matches(t.Group, object.Group) && matches(t.Kind, object.Kind) &&
		matches(t.Namespace, object.Namespace) && matches(t.Name, object.Name)
}
