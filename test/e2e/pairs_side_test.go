package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"

	"ballast.sh/ballast/test/internal/audit"
)

// objectTree is an object without what only one side could have. It is nil for one that does not exist.
type objectTree = map[string]any

// pairSide is the namespace of Helm's release or of the Addon. Its cluster-scoped objects have that in their names.
type pairSide struct {
	h    *harness
	pair *chartPair
	// hostPort is the side's own, since both share a node.
	hostPort string
	// needsOperator is set if the finalizer of the chart's operator is removed only while that runs. Helm deletes both at once.
	needsOperator bool
}

var hostPortsGiven atomic.Int32

func newPairSide(h *harness, pair *chartPair) pairSide {
	h.createNamespace(h.namespace)
	s := pairSide{h: h, pair: pair, hostPort: fmt.Sprint(20000 + hostPortsGiven.Add(1))}
	if slices.ContainsFunc(pair.ids, func(id pairID) bool { return id.pairKind == claimKind }) {
		s.addStorageClass()
	}
	return s
}

func (s pairSide) files(chart pairChart) chartFiles {
	files := chart.files(s.h.namespace)
	for name, text := range files {
		files[name] = strings.ReplaceAll(text, sidePort, s.hostPort)
	}
	return files
}

// client signs in as the cluster's administrator, since what the test's own user writes counts as Helm's.
func (s pairSide) client(id pairID) dynamic.ResourceInterface {
	resource := s.h.cluster.Dynamic.Resource(id.resourceOn(s.h.namespace))
	if id.clusterScoped {
		return resource
	}
	return resource.Namespace(s.h.namespace)
}

func (s pairSide) nameOf(id pairID) string {
	return strings.ReplaceAll(id.name, sideName, s.h.namespace)
}

// addStorageClass lets a claim be healthy without a volume.
func (s pairSide) addStorageClass() {
	s.h.create("admin", "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nprovisioner: none\nvolumeBindingMode: WaitForFirstConsumer\n"+
		"metadata: {name: "+s.h.namespace+"}")
}

// targets lists the objects that some requests were for, in their order.
func (s pairSide) targets(requests audit.Requests) (ids []pairID) {
	for _, r := range requests {
		for _, id := range s.pair.ids {
			if r.Resource == id.resource && r.Name == s.nameOf(id) && (id.clusterScoped || r.Namespace == s.h.namespace) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// read waits for an object that is being deleted to go. A Namespace counts as gone at once,
// since any test's broken APIService would hold it up. It returns the neighbours' marks apart from the rest.
func (s pairSide) read(id pairID) (tree objectTree, marks []string) {
	s.h.t.Helper()
	s.h.eventually(id.String()+" to be read", func() error {
		live, err := s.client(id).Get(s.h.ctx, s.nameOf(id), metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			return nil
		case err != nil:
			return err
		case live.GetDeletionTimestamp() == nil:
			tree, err = s.comparable(live)
		case id.pairKind != namespaceKind:
			err = errors.New("it is being deleted")
		}
		return err
	})
	return tree, takeMarks(tree, "")
}

// allocated matches the addresses and ports that differ between the sides.
var allocated = regexp.MustCompile(`("clusterIPs?":\[?|"nodePort":|"hostPort":)("[\d.]+"|\d+)`)

// comparable leaves out what the server and its controllers write, and the two installers' own marks.
func (s pairSide) comparable(live *unstructured.Unstructured) (tree objectTree, err error) {
	uid := string(live.GetUID())
	delete(live.Object, "status")
	for _, key := range []string{"uid", "namespace", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		unstructured.RemoveNestedField(live.Object, "metadata", key)
	}
	for _, key := range []string{"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation", "kubernetes.io/service-account.uid"} {
		unstructured.RemoveNestedField(live.Object, "metadata", "annotations", key)
	}
	if live.Object["aggregationRule"] != nil {
		delete(live.Object, "rules")
	}
	if live.Object["type"] == "kubernetes.io/service-account-token" {
		delete(live.Object, "data")
	}
	dropInstallersMarks(live.Object)
	data, err := json.Marshal(live.Object)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer(s.h.namespace, sideName, uid, "UID").Replace(string(data))
	err = json.Unmarshal([]byte(allocated.ReplaceAllString(text, `$1"allocated"`)), &tree)
	return tree, err
}
