package field

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

const (
	// Manager is Ballast's field manager.
	Manager = "ballast"
	// Handover holds a yielded field until its new owner writes it. A field with no owner would be deleted.
	Handover = "ballast-handover"
	// Unknown stands for a writer that left no trace, as a removal does.
	Unknown = "unknown"
)

// IsKubectl reports whether a manager is one of kubectl's, and so most likely a person.
func IsKubectl(manager string) bool { return strings.HasPrefix(manager, "kubectl") }

// Owner is one managedFields entry.
type Owner struct {
	Manager, Operation, Subresource, Time string
	// Entry is the entry as the server gave it.
	Entry Tree
}

// Owners is an object's managedFields.
type Owners []Owner

// OwnersOf reads an object's managedFields.
func OwnersOf(tree Tree) Owners {
	var owners Owners
	for _, item := range At[[]any](tree, "metadata", "managedFields") {
		entry, _ := item.(Tree)
		owners = append(owners, Owner{
			Manager: At[string](entry, "manager"), Operation: At[string](entry, "operation"),
			Subresource: At[string](entry, "subresource"), Time: At[string](entry, "time"), Entry: entry,
		})
	}
	return owners
}

// Applier returns the entry that the server would keep for a manager that applies, without any fields.
func Applier(manager, apiVersion string) Owner {
	operation := string(metav1.ManagedFieldsOperationApply)
	return Owner{
		Manager: manager, Operation: operation,
		Entry: Tree{"manager": manager, "operation": operation, "apiVersion": apiVersion, "fieldsType": "FieldsV1"},
	}
}

// Owning returns the managedFields in which each owner has the set at its index. One whose set is empty is left out.
func (owners Owners) Owning(sets []*fieldpath.Set) (entries []Tree, err error) {
	for i, set := range sets {
		if set.Empty() {
			continue
		}
		encoded, err := set.ToJSON()
		if err != nil {
			return nil, err
		}
		entry := maps.Clone(owners[i].Entry)
		if entry["fieldsV1"], err = Decode(encoded); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// Ours reports whether the entry is Ballast's.
func (o Owner) Ours() bool { return o.Manager == Manager }

// Rival reports whether the entry is someone else's.
func (o Owner) Rival() bool { return o.Manager != Manager && o.Manager != Handover }

// DirectRival reports whether the entry is someone else's, from a write to the object itself and not to a subresource.
func (o Owner) DirectRival() bool { return o.Rival() && o.Subresource == "" }

// Applied reports whether the entry comes from a server-side apply.
func (o Owner) Applied() bool { return o.Operation == string(metav1.ManagedFieldsOperationApply) }

// Fields is the set that the entry owns.
func (o Owner) Fields() *fieldpath.Set {
	set := &fieldpath.Set{}
	// The server drops an entry that does not parse, so what it serves does.
	_ = set.FromJSON(bytes.NewReader(JSON(At[Tree](o.Entry, "fieldsV1"))))
	return set
}

// Fields is the union of what the chosen entries own.
func (owners Owners) Fields(choose func(Owner) bool) *fieldpath.Set {
	set := &fieldpath.Set{}
	for _, owner := range owners {
		if choose(owner) {
			set = set.Union(owner.Fields())
		}
	}
	return set
}

// All is the union of what every entry owns.
func (owners Owners) All() *fieldpath.Set { return owners.Fields(func(Owner) bool { return true }) }

// Writers returns a function that names the other manager that most recently wrote anything at or under a path.
func Writers(tree Tree) func(Path) (manager string, known bool) {
	rivals := slices.DeleteFunc(OwnersOf(tree), func(o Owner) bool { return !o.Rival() })
	slices.SortStableFunc(rivals, func(a, b Owner) int { return cmp.Compare(a.Time, b.Time) })
	sets := make([]*fieldpath.Set, len(rivals))
	for i, rival := range rivals {
		sets[i] = rival.Fields()
	}
	return func(path Path) (string, bool) {
		for i, rival := range slices.Backward(rivals) {
			if !Under(sets[i], tree, path).Empty() {
				return rival.Manager, true
			}
		}
		return Unknown, false
	}
}

// Any reports whether there is such an entry.
func (owners Owners) Any(choose func(Owner) bool) bool { return slices.ContainsFunc(owners, choose) }
