package ownership

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Dropped lists the fields that the previous revision set and this one does not, and that an apply would leave standing. The server keeps
// a field while anyone owns it, and a tool that has restored the object owns them all. Fields that are left to others are spared.
func (e Evidence) Dropped(spared []field.Path) []field.Path {
	return slices.Concat(e.sharedAndDropped(spared), e.droppedAccount(spared))
}

func (e Evidence) sharedAndDropped(spared []field.Path) (paths []field.Path) {
	if !e.Live.HasRivals {
		return nil
	}
	c := chartChange{previous: e.Previous(), next: e.Manifest.Body(e.Live.Addon), live: e.Live.Tree(), spared: &fieldpath.Set{}}
	owners := field.OwnersOf(c.live)
	all := owners.All()
	c.leaves = all.Leaves()
	c.ours = owners.Fields(field.Owner.Ours)
	// If that revision is lost, or a hook has replaced the object, what Ballast owns shows what it last wrote.
	if c.previous == nil || field.Has(c.live, object.HookRun) {
		c.previous = field.Extract(c.live, c.ours.Intersection(c.leaves))
	}
	for _, path := range spared {
		c.spared = c.spared.Union(field.Under(all, c.live, path))
	}
	theirs := owners.Fields(field.Owner.DirectRival)
	theirs.Difference(c.spared).Iterate(func(owned field.Path) {
		if path := c.droppedAround(owned); path != nil && !slices.ContainsFunc(paths, path.Equals) {
			paths = append(paths, path.Copy())
		}
	})
	return paths
}

// chartChange is an object in two revisions, and on the server.
type chartChange struct {
	previous, next, live field.Tree
	// leaves are the values that have any owner.
	leaves, ours, spared *fieldpath.Set
}

// droppedAround returns the part that the chart has dropped and that holds a field, or nil. A part such as a probe goes whole, since it is
// not valid with only its defaults. A list, or a map such as the labels, loses only the chart's own entries.
func (c chartChange) droppedAround(owned field.Path) field.Path {
	for i := range owned {
		path := owned[:i+1]
		was, _ := field.Get(c.previous, path)
		wanted, _ := field.Get(c.next, path)
		switch {
		case was == nil || !field.Has(c.live, path):
			return nil
		case wanted != nil:
		case path[i].FieldName == nil:
			return path
		case c.hasEntries(path), !field.Under(c.spared, c.live, path).Empty():
		case c.edited(path):
			return nil
		default:
			return path
		}
	}
	return nil
}

// hasEntries reports whether a path leads to a list or a map whose entries are unrelated, and have owners of their own.
func (c chartChange) hasEntries(path field.Path) bool {
	value, _ := field.Get(c.live, path)
	_, isList := value.([]any)
	if !isList && !field.IsLooseMap(path) {
		return false
	}
	return !c.leaves.Has(path)
}

// edited reports whether someone has given a value of their own to a field that the chart set, at or under a path. It then stays theirs.
func (c chartChange) edited(path field.Path) (edited bool) {
	if was, _ := field.Get(c.previous, path); isEmpty(was) {
		value, _ := field.Get(c.live, path)
		return !isEmpty(value)
	}
	field.Under(c.leaves, c.live, path).Difference(c.ours).Iterate(func(inner field.Path) {
		was, _ := field.Get(c.previous, inner)
		value, _ := field.Get(c.live, inner)
		// The server writes a quantity such as 0.5 as 500m.
		amount := quantityAt(c.previous, inner)
		sameAmount := !amount.IsZero() && amount.Equal(quantityAt(c.live, inner))
		if !sameAmount && !field.Contains(value, was) {
			edited = true
		}
	})
	return edited
}

// droppedAccount finds a pod's ServiceAccount that the chart no longer names. The server keeps it both in serviceAccountName and in
// the deprecated serviceAccount, and fills in either from the other.
func (e Evidence) droppedAccount(spared []field.Path) []field.Path {
	var pod []string
	switch {
	case e.Manifest.IsWorkload():
		pod = []string{"spec", "template", "spec"}
	case e.Manifest.Group == "batch" && e.Manifest.Kind == "CronJob":
		pod = []string{"spec", "jobTemplate", "spec", "template", "spec"}
	default:
		return nil
	}
	name := field.Named(append(pod, "serviceAccountName")...)
	alias := field.Named(append(pod, "serviceAccount")...)
	if field.WithinAny(name, spared) {
		return nil
	}
	rendered := field.At[field.Tree](e.Manifest.Tree(), pod...)
	if !isEmpty(rendered["serviceAccountName"]) || !isEmpty(rendered["serviceAccount"]) {
		return nil
	}
	account, set := field.Get(e.Live.Tree(), name)
	if !set {
		return nil
	}
	was := field.At[field.Tree](e.Previous(), pod...)
	if account != was["serviceAccountName"] && account != was["serviceAccount"] {
		return nil
	}
	return []field.Path{name, alias}
}
