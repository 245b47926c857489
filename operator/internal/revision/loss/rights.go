package loss

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
)

func isRBAC(ref v1.ObjectRef) bool { return ref.Group == rbacv1.GroupName }

// grant is a binding, with the rules of its role if that is known.
type grant struct {
	binding, role v1.ObjectRef
	subjects      []rbacv1.Subject
	rules         []rbacv1.PolicyRule
}

// grantsOf reads the bindings among some objects. Of two objects with one name, the first counts.
func grantsOf(objects []object.Manifest) (grants []grant) {
	for i, m := range objects {
		if !isRBAC(m.ObjectRef) || !strings.HasSuffix(m.Kind, "Binding") || object.Index(objects, m.ObjectRef) < i {
			continue
		}
		var binding rbacv1.RoleBinding
		_ = json.Unmarshal(m.JSON, &binding) // One that is malformed grants nothing, and its dry run says why.
		g := grant{binding: m.ObjectRef, subjects: binding.Subjects}
		g.role = v1.ObjectRef{Group: rbacv1.GroupName, Kind: binding.RoleRef.Kind, Name: binding.RoleRef.Name}
		if g.role.Kind == "Role" {
			g.role.Namespace = m.Namespace
		}
		if at := object.Index(objects, g.role); at >= 0 {
			var role rbacv1.Role
			_ = json.Unmarshal(objects[at].JSON, &role) // So does a malformed role.
			g.rules = role.Rules
		}
		grants = append(grants, g)
	}
	return grants
}

// namespaceOf returns the namespace of the accounts that a subject stands for, or "" if it stands for none.
func (g grant) namespaceOf(subject rbacv1.Subject) string {
	if subject.Kind == rbacv1.ServiceAccountKind {
		return cmp.Or(subject.Namespace, g.binding.Namespace)
	}
	if namespace, found := strings.CutPrefix(subject.Name, "system:serviceaccounts:"); found && subject.Kind == rbacv1.GroupKind {
		return namespace
	}
	return ""
}

func (g grant) binds(account v1.ObjectRef) bool {
	return slices.ContainsFunc(g.subjects, func(subject rbacv1.Subject) bool {
		named := subject.Kind == rbacv1.GroupKind || subject.Name == account.Name
		return named && g.namespaceOf(subject) == account.Namespace
	})
}

// coveredBy reports whether other grants give all that this one does, where it does.
func (g grant) coveredBy(others []grant) bool {
	var rules []rbacv1.PolicyRule
	for _, other := range others {
		if other.binding.Namespace != "" && other.binding.Namespace != g.binding.Namespace {
			continue
		}
		if other.role == g.role {
			return true
		}
		rules = append(rules, other.rules...)
	}
	covered, _ := validation.Covers(rules, g.rules)
	return covered && g.rules != nil
}

// deletedPart returns the grant's binding or else its role, if the prune deletes either.
func (p Prune) deletedPart(g grant) (ref v1.ObjectRef, deleted bool) {
	if p.deletes(g.binding) {
		return g.binding, true
	}
	return g.role, p.deletes(g.role)
}

// lostRights lists the deleted bindings and roles that gave a workload a right which nothing else does.
func (p Prune) lostRights(w Workload, before, after []grant) (losses []Loss) {
	account := w.account()
	if account.Name == "default" && object.Index(p.Rendered, w.ObjectRef) < 0 {
		return nil // Someone else's workload has this account for want of its own, and not for the rights that a chart gave to it.
	}
	left := slices.DeleteFunc(slices.Clone(after), func(g grant) bool { return !g.binds(account) || p.deletes(g.role) })
	for _, g := range before {
		if ref, deleted := p.deletedPart(g); deleted && g.binds(account) && !g.coveredBy(left) {
			losses = append(losses, Loss{Object: ref, User: w.ObjectRef, Outage: len(left) == 0})
		}
	}
	return losses
}
