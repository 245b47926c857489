package suspect

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"
)

// Rights are a cluster's RBAC objects. The cluster-wide ones are those with no namespace.
type Rights struct {
	Roles    []rbacv1.Role
	Bindings []rbacv1.RoleBinding
}

// mayWrite reports whether RBAC lets a workload's ServiceAccount change a field.
func (r *Rights) mayWrite(w Workload, f Field) bool {
	for _, binding := range r.Bindings {
		if binding.Namespace != "" && binding.Namespace != f.Object.Namespace {
			continue
		}
		bound := slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return w.is(s, binding.Namespace) })
		if bound && allowsWrite(r.rulesOf(binding), f) {
			return true
		}
	}
	return false
}

func (r *Rights) rulesOf(binding rbacv1.RoleBinding) []rbacv1.PolicyRule {
	namespace := binding.Namespace
	if binding.RoleRef.Kind == "ClusterRole" {
		namespace = ""
	}
	for _, role := range r.Roles {
		if role.Namespace == namespace && role.Name == binding.RoleRef.Name {
			return role.Rules
		}
	}
	return nil
}

// is reports whether a subject of a binding in a namespace covers the workload's ServiceAccount.
func (w Workload) is(s rbacv1.Subject, namespace string) bool {
	switch s.Kind {
	case rbacv1.ServiceAccountKind:
		return s.Name == w.ServiceAccount && cmp.Or(s.Namespace, namespace) == w.Ref.Namespace
	case rbacv1.UserKind:
		return s.Name == "system:serviceaccount:"+w.Ref.Namespace+":"+w.ServiceAccount
	}
	return s.Name == "system:authenticated" || s.Name == "system:serviceaccounts" || s.Name == "system:serviceaccounts:"+w.Ref.Namespace
}

func allowsWrite(rules []rbacv1.PolicyRule, f Field) bool {
	resources := []string{f.Resource}
	if f.isCount() {
		resources = append(resources, f.Resource+"/scale")
	}
	verbs := []string{"update", "patch"}
	_, refused := validation.Covers(rules, []rbacv1.PolicyRule{{
		Verbs: verbs, APIGroups: []string{f.Object.Group}, Resources: resources, ResourceNames: []string{f.Object.Name},
	}})
	// Each verb on each resource is refused separately, and any one is enough.
	return len(refused) < len(verbs)*len(resources)
}
