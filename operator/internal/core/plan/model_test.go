package plan

import (
	"cmp"
	"encoding/json"
	"strconv"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"pgregory.net/rapid"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

var (
	webID           = object.ID{APIVersion: "apps/v1", ObjectRef: v1.ObjectRef{Group: "apps", Kind: "Deployment", Namespace: "ns", Name: "web"}}
	deploymentTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })
)

// server holds one Deployment, and merges with the API server's own field manager.
type server struct {
	t       *rapid.T
	stored  *appsv1.Deployment
	live    *object.Live
	version int
}

// Default is the one default that matters here.
func (*server) Default(o runtime.Object) {
	if deployment, ok := o.(*appsv1.Deployment); ok {
		deployment.Spec.Replicas = cmp.Or(deployment.Spec.Replicas, new(int32(1)))
	}
}

func (s *server) check(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *server) manager(subresource string) *managedfields.FieldManager {
	kind := appsv1.SchemeGroupVersion.WithKind("Deployment")
	manager, err := managedfields.NewDefaultFieldManager(deploymentTypes(), scheme.Scheme, s, scheme.Scheme, kind, kind.GroupVersion(), subresource, nil)
	s.check(err)
	return manager
}

func (s *server) read(deployment *appsv1.Deployment) *object.Live {
	live, err := object.Read(webID, field.JSON(deployment))
	s.check(err)
	return live
}

func (s *server) store(o runtime.Object) {
	s.version++
	s.stored, _ = o.(*appsv1.Deployment)
	s.stored.ResourceVersion, s.stored.Generation = strconv.Itoa(s.version+1), int64(s.version)
	s.stored.UID = cmp.Or(s.stored.UID, types.UID(s.stored.ResourceVersion))
	s.live = s.read(s.stored).After(s.live)
}

// merge is a dry run.
func (s *server) merge(body field.Tree) *appsv1.Deployment {
	before := &appsv1.Deployment{}
	if before.APIVersion, before.Kind = webID.APIVersion, webID.Kind; s.stored != nil {
		before = s.stored.DeepCopy()
	}
	merged, err := s.manager("").Apply(before, &unstructured.Unstructured{Object: body}, field.Manager, true)
	s.check(err)
	deployment, _ := merged.(*appsv1.Deployment)
	deployment.APIVersion, deployment.Kind = webID.APIVersion, webID.Kind
	return deployment
}

func (s *server) edit(manager, subresource string, change func(*appsv1.Deployment)) {
	if s.stored == nil {
		return
	}
	next := s.stored.DeepCopy()
	change(next)
	updated, err := s.manager(subresource).Update(s.stored.DeepCopy(), next, manager)
	s.check(err)
	s.store(updated)
}

// restore makes the Deployment again, with one manager as the owner of every field. Without its label, it would be nobody's addon.
func (s *server) restore(manager string) {
	if s.stored == nil || s.live.Addon == "" {
		return
	}
	backup := s.stored.DeepCopy()
	backup.UID, backup.ManagedFields = "", nil
	created, err := s.manager("").Update(&appsv1.Deployment{TypeMeta: backup.TypeMeta}, backup, manager)
	s.check(err)
	s.store(created)
}

// annotateAtAdmission adds an annotation that has no owner.
func (s *server) annotateAtAdmission(key string) {
	if s.stored != nil {
		metav1.SetMetaDataAnnotation(&s.stored.ObjectMeta, key, "yes")
		s.store(s.stored)
	}
}

func (s *server) dryRun(step Step) *object.Live {
	tree := s.read(s.merge(step.Body())).Tree()
	for _, path := range step.Claim.Dropped {
		field.Remove(tree, path)
	}
	var deployment appsv1.Deployment
	s.check(json.Unmarshal(field.JSON(tree), &deployment))
	s.Default(&deployment)
	return s.read(&deployment)
}

func (s *server) write(step Step) {
	body := step.Body()
	if step.Action == Update {
		entries, err := step.Claim.Rewrite(s.live, body)
		if s.check(err); entries != nil {
			s.stored.ManagedFields = nil
			s.check(json.Unmarshal(field.JSON(entries), &s.stored.ManagedFields))
		}
	}
	s.store(s.merge(body))
}
