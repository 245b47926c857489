package simulation

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// server is an API server in memory, which merges with Kubernetes's own field manager. Lists are atomic in it, as in a CRD with no schema.
type server struct {
	// objects never change once they are stored, so a copy of the map is a snapshot.
	objects map[object.ID]*stored
	version int
	now     func() time.Time
	// changed is told of each write. Either state may be nil.
	changed func(id object.ID, old, next *stored)
	// admit may refuse an object, as a webhook does.
	admit func(id object.ID, next field.Tree) error
	// hasNodes has discovery list the nodeResources too.
	hasNodes bool
}

// stored is one version of an object. It is kept in both forms, since decoding is most of what a seed costs.
type stored struct {
	json []byte
	tree field.Tree
}

func (s *stored) fields() field.Tree {
	if s == nil {
		return nil
	}
	return s.tree
}

func decode(data []byte) field.Tree {
	if data == nil {
		return nil
	}
	return must(field.Decode(data))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// get returns nil for an object that is absent. The caller must not change what it returns.
func (s *server) get(id object.ID) field.Tree { return s.objects[id].fields() }

func (s *server) copyOf(id object.ID) field.Tree { return runtime.DeepCopyJSON(s.get(id)) }

func (s *server) list(kind string) []object.ID {
	return s.listWhere(func(id object.ID) bool { return kind == "" || id.Kind == kind })
}

func (s *server) listWhere(match func(object.ID) bool) []object.ID {
	var ids []object.ID
	for id := range s.objects {
		if match(id) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b object.ID) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return ids
}

// stamp fills in what the server keeps in an object's metadata.
func (s *server) stamp(id object.ID, next field.Tree) field.Tree {
	old := s.get(id)
	next["apiVersion"], next["kind"] = id.APIVersion, id.Kind
	field.Set(next, field.Named("metadata", "name"), id.Name)
	meta := field.At[field.Tree](next, "metadata")
	if id.Namespace != "" {
		meta["namespace"] = id.Namespace
	}
	if old == nil {
		meta["uid"], meta["generation"] = fmt.Sprint("uid-", s.version, "-", s.now().UnixMilli()), int64(1)
		meta["creationTimestamp"] = s.now().Format(time.RFC3339)
	} else if !reflect.DeepEqual(old["spec"], next["spec"]) || meta["deletionTimestamp"] != field.At[any](old, "metadata", "deletionTimestamp") {
		meta["generation"] = field.At[int64](old, "metadata", "generation") + 1
	}
	// The field manager stamps entries with the real time, which would keep a seed from replaying.
	entries := field.At[[]any](meta, "managedFields")
	for _, entry := range entries {
		delete(entry.(field.Tree), "time")
	}
	slices.SortStableFunc(entries, func(a, b any) int {
		return strings.Compare(field.At[string](a, "manager"), field.At[string](b, "manager"))
	})
	return next
}

// put stores an object, unless nothing has changed, and keeps the tree. One that is being deleted goes with its last finalizer.
func (s *server) put(id object.ID, next field.Tree) []byte {
	old := s.objects[id]
	if reflect.DeepEqual(old.fields(), s.stamp(id, next)) {
		return old.json
	}
	written := s.nextVersion(next)
	s.objects[id] = written
	s.changed(id, old, written)
	if isDeleting(next) && !hasFinalizers(next) {
		s.delete(id)
	}
	return written.json
}

func (s *server) nextVersion(tree field.Tree) *stored {
	s.version++
	field.Set(tree, object.ResourceVersion, strconv.Itoa(s.version))
	return &stored{json: field.JSON(tree), tree: tree}
}

func (s *server) delete(id object.ID) {
	tree := s.copyOf(id)
	switch {
	case tree == nil:
	case !hasFinalizers(tree):
		delete(s.objects, id)
		s.changed(id, s.nextVersion(tree), nil)
	case !isDeleting(tree):
		field.Set(tree, field.Named("metadata", "deletionTimestamp"), s.now().Format(time.RFC3339))
		s.put(id, tree)
	}
}

func isDeleting(tree field.Tree) bool {
	return field.At[string](tree, "metadata", "deletionTimestamp") != ""
}

func hasFinalizers(tree field.Tree) bool {
	return len(field.At[[]any](tree, "metadata", "finalizers")) > 0
}

func uidOf(tree field.Tree) string { return field.At[string](tree, "metadata", "uid") }

func createdAt(tree field.Tree) time.Time {
	return must(time.Parse(time.RFC3339, field.At[string](tree, "metadata", "creationTimestamp")))
}

// edit changes an object, if it exists. With a manager, as in "kubectl" or "autoscaler/scale", that one owns what changed.
func (s *server) edit(id object.ID, manager string, change func(field.Tree)) {
	next := s.copyOf(id)
	if next == nil {
		return
	}
	change(next)
	if manager != "" {
		next = s.track(id, s.copyOf(id), next, manager)
	}
	s.put(id, next)
}

func (s *server) track(id object.ID, old, next field.Tree, manager string) field.Tree {
	manager, subresource, _ := strings.Cut(manager, "/")
	return must(fieldManager(id, subresource).Update(wrap(id, old), wrap(id, next), manager)).(*unstructured.Unstructured).Object
}

func wrap(id object.ID, tree field.Tree) *unstructured.Unstructured {
	wrapped := &unstructured.Unstructured{Object: tree}
	wrapped.SetGroupVersionKind(schema.FromAPIVersionAndKind(id.APIVersion, id.Kind))
	return wrapped
}

// oneVersion converts nothing, and has the defaults that matter here.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (oneVersion) Default(o runtime.Object) {
	if tree := o.(*unstructured.Unstructured).Object; tree["kind"] == "Deployment" && !field.Has(tree, object.Replicas) {
		field.Set(tree, object.Replicas, int64(1))
	}
}

var fieldManagers sync.Map

func fieldManager(id object.ID, subresource string) *managedfields.FieldManager {
	key, kind := id.Kind+"/"+subresource, schema.FromAPIVersionAndKind(id.APIVersion, id.Kind)
	manager, found := fieldManagers.Load(key)
	if !found {
		manager = must(managedfields.NewDefaultCRDFieldManager(managedfields.NewDeducedTypeConverter(), oneVersion{}, oneVersion{},
			unstructuredscheme.NewUnstructuredCreator(), kind, kind.GroupVersion(), subresource, nil))
		fieldManagers.Store(key, manager)
	}
	return manager.(*managedfields.FieldManager)
}
