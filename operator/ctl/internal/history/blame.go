package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/store"
)

// BlameItem is one object's fields.
type BlameItem struct {
	Object v1.ObjectRef `json:"object"`
	// Missing is set if the object is in the revision and not in the cluster.
	Missing bool `json:"missing,omitempty"`
	// Forbidden is set if the caller may not read it.
	Forbidden bool         `json:"forbidden,omitempty"`
	Fields    []BlameField `json:"fields"`
}

// BlameField is one leaf of an object's managedFields.
type BlameField struct {
	Path   string   `json:"path"`
	Owners []string `json:"owners"`
	// ChangedBy and ChangedAt are from the log if Logged. Otherwise they are the last write of
	// the field's owner to any field of the object, which is all that the server keeps.
	ChangedBy string    `json:"changedBy"`
	ChangedAt time.Time `json:"changedAt,omitzero"`
	Logged    bool      `json:"logged,omitempty"`
	YieldedTo string    `json:"yieldedTo,omitempty"`
	Contested bool      `json:"contested,omitempty"`

	path field.Path
}

// BlameHistory is what the log has of an addon, if anything. Its events are oldest first.
type BlameHistory struct {
	Events  []store.Event
	Records []store.Record
}

// Blame reads an addon's objects.
func Blame(ctx context.Context, conn *cluster.Conn, addon *v1.Addon, wanted func(v1.ObjectRef) bool, history BlameHistory) ([]BlameItem, error) {
	client, err := kube.Connect(ctx, conn.Config)
	if err != nil {
		return nil, err
	}
	ids, head, err := objectsOf(ctx, client, conn.Namespace, addon, history)
	if err != nil {
		return nil, err
	}
	var items []BlameItem
	for _, id := range slices.DeleteFunc(ids, func(id object.ID) bool { return !wanted(id.ObjectRef) }) {
		var live *object.Live
		id, served, err := client.APIs().Resolve(id)
		if served {
			live, err = client.Get(ctx, id)
		}
		item := BlameItem{Object: id.ObjectRef, Missing: live == nil && err == nil, Forbidden: apierrors.IsForbidden(err), Fields: []BlameField{}}
		if served && err != nil {
			err = problem.Read(id.ObjectRef, err)
		}
		if err != nil && !item.Forbidden {
			return nil, fmt.Errorf("blaming %s: %w", addon.Name, err)
		}
		if live != nil {
			item.Fields = fieldsOf(live, shownPaths(head, live, history.Events))
			item.annotate(addon.Status, history.Events)
		}
		items = append(items, item)
	}
	return items, nil
}

// objectsOf returns the newest revision and its objects. Someone who may not read that gets only the objects that the log remembers.
func objectsOf(ctx context.Context, client *kube.Client, namespace string, addon *v1.Addon, history BlameHistory,
) (ids []object.ID, head *rollout.Revision, err error) {
	stored, err := preview.ReadRevisions(ctx, client, namespace)
	if err != nil && history.Records != nil {
		for _, record := range history.Records {
			ids = append(ids, object.ID{ObjectRef: v1.ObjectRef(record.Object)})
		}
		return ids, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	head, err = stored.Head(addon)
	if head != nil {
		for _, manifest := range head.Objects {
			ids = append(ids, manifest.ID)
		}
	}
	return ids, head, err
}

// shownPaths returns what cuts an object's paths short before any name that is made from a secret. Only the revision knows which
// those are. Without it, a path in a masked addon is shown as far as history has shown it.
func shownPaths(head *rollout.Revision, live *object.Live, events []store.Event) func(field.Path) field.Path {
	if head != nil {
		return head.Mask().Path
	}
	if !mask.Marked(object.Manifest{ID: live.ID, JSON: live.JSON}) {
		return mask.Masker{}.Path
	}
	logged := map[string]bool{}
	for _, event := range events {
		for _, change := range event.Changes {
			logged[change.Path] = true
		}
	}
	return func(path field.Path) field.Path {
		for len(path) > 1 && !logged[field.Format(path)] {
			path = path[:len(path)-1]
		}
		return path
	}
}

func fieldsOf(live *object.Live, shown func(field.Path) field.Path) []BlameField {
	owners := slices.DeleteFunc(field.OwnersOf(live.Tree()), func(o field.Owner) bool { return o.Subresource == "status" })
	sets := make([]*fieldpath.Set, len(owners))
	for i, owner := range owners {
		sets[i] = owner.Fields()
	}
	fields := []BlameField{}
	owners.All().Leaves().Iterate(func(path field.Path) {
		f := BlameField{path: shown(path).Copy()}
		f.Path = field.Format(f.path)
		for i, owner := range owners {
			if !sets[i].Has(path) || slices.Contains(f.Owners, owner.Manager) {
				continue
			}
			// Changing a value takes it from its other owners, so of several, the first to write it set it.
			at, _ := time.Parse(time.RFC3339, owner.Time)
			f.Owners = append(f.Owners, owner.Manager)
			if f.ChangedBy == "" || at.Before(f.ChangedAt) {
				f.ChangedBy = owner.Manager
				f.ChangedAt = at
			}
		}
		fields = append(fields, f)
	})
	slices.SortFunc(fields, func(a, b BlameField) int { return cmp.Or(a.path.Compare(b.path), slices.Compare(a.Owners, b.Owners)) })
	return slices.CompactFunc(fields, func(a, b BlameField) bool { return a.Path == b.Path && slices.Equal(a.Owners, b.Owners) })
}

func (item *BlameItem) annotate(status v1.AddonStatus, events []store.Event) {
	events = slices.DeleteFunc(slices.Clone(events), func(e store.Event) bool { return v1.ObjectRef(e.Object) != item.Object })
	for i := range item.Fields {
		f := &item.Fields[i]
		for _, yielded := range status.Yielded {
			if yielded.Object == item.Object && within(f.Path, yielded.Path) {
				f.YieldedTo = yielded.To
			}
		}
		f.Contested = slices.ContainsFunc(status.Contested, func(c v1.ContestedField) bool {
			return c.Object == item.Object && within(f.Path, c.Path)
		})
		by, at := lastChange(f.Path, events)
		handedOver := by == field.Manager && slices.Contains(f.Owners, field.Handover)
		// If the last logged writer no longer owns the field, someone has written it since.
		if slices.Contains(f.Owners, by) || handedOver {
			f.ChangedBy = by
			f.ChangedAt = at
			f.Logged = true
		}
	}
}

func lastChange(path string, events []store.Event) (by string, at time.Time) {
	for _, e := range slices.Backward(events) {
		for _, change := range slices.Backward(e.Changes) {
			switch {
			case !within(path, change.Path):
			case e.Type == store.Scaled, e.Type == store.Edited, e.Type == store.Drifted:
				return change.Manager, e.Time
			default:
				return field.Manager, e.Time
			}
		}
		if e.Memo.Created {
			return field.Manager, e.Time
		}
	}
	return "", time.Time{}
}

func within(path, outer string) bool {
	return path == outer || strings.HasPrefix(path, outer+".") || strings.HasPrefix(path, outer+"[")
}
