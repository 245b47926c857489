package trial

import (
	"cmp"
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

const rbac = "rbac.authorization.k8s.io"

// RightsKinds are the kinds that decide the RBAC permissions of the pods in a namespace.
func RightsKinds(namespace string) []object.ID {
	return []object.ID{
		object.Core("ServiceAccount", namespace, ""),
		object.Named(rbac+"/v1", "ClusterRoleBinding", "", ""), object.Named(rbac+"/v1", "RoleBinding", "", ""),
	}
}

func (c Change) account() object.ID {
	name := field.At[string](template(c.Workload.Next), "spec", "serviceAccountName")
	return object.Core("ServiceAccount", c.Workload.Namespace, cmp.Or(name, "default"))
}

// binds reports whether a role binding names the pods' ServiceAccount.
func (c Change) binds(binding field.Tree) bool {
	account, namespace := c.account(), field.At[string](binding, "metadata", "namespace")
	return slices.ContainsFunc(field.At[[]any](binding, "subjects"), func(subject any) bool {
		return field.At[string](subject, "kind") == account.Kind && field.At[string](subject, "name") == account.Name &&
			cmp.Or(field.At[string](subject, "namespace"), namespace) == account.Namespace
	})
}

// changedRole returns the role that a binding will refer to, if the revision changes that role.
func (c Change) changedRole(binding Object) (Object, bool) {
	id := object.Named(rbac+"/v1", field.At[string](binding.Next, "roleRef", "kind"), "", field.At[string](binding.Next, "roleRef", "name"))
	if id.Kind == "Role" {
		id.Namespace = binding.Namespace
	}
	role, found := c.find(id)
	return role, found && role.Changes()
}

// ChangesRights reports whether the pods' ServiceAccount is new, or would gain or lose a right.
func (c Change) ChangesRights() bool {
	if account, found := c.find(c.account()); found && account.Live == nil {
		return true
	}
	return slices.ContainsFunc(c.Objects, func(binding Object) bool {
		_, roleChanges := c.changedRole(binding)
		concernsPod := c.binds(binding.Live) || c.binds(binding.Next)
		changes := binding.Changes() || roleChanges
		return concernsPod && changes
	})
}

// addRights adds a ServiceAccount with just the rights that the pods will have, and returns its name.
// With the live one, the trial would not show that a right has been lost.
func (c Change) addRights(p *Plan) string {
	account := field.Tree{}
	if original, _ := c.find(c.account()); original.Next != nil {
		account = content(original.Next)
		delete(account, "secrets")
		if annotations := field.At[any](original.Next, "metadata", "annotations"); annotations != nil {
			account["metadata"] = field.Tree{"annotations": annotations}
		}
	}
	name := c.addCopy(&p.Objects, purpose, c.account(), account)
	for _, binding := range c.Objects {
		role, roleChanges := c.changedRole(binding)
		roleIsDropped := roleChanges && role.Next == nil
		if !c.binds(binding.Next) || roleIsDropped {
			continue
		}
		roleRef := content(field.At[field.Tree](binding.Next, "roleRef"))
		if roleChanges {
			roleRef["name"] = c.addCopy(&p.Objects, purpose, role.ID, content(role.Next))
		}
		subject := field.Tree{"kind": "ServiceAccount", "namespace": c.Workload.Namespace, "name": name}
		c.addCopy(&p.Objects, purpose, binding.ID, field.Tree{"roleRef": roleRef, "subjects": []any{subject}})
	}
	return name
}
