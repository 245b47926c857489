// Package object holds Kubernetes objects compactly: as JSON, beside the few facts that
// a reconcile needs when nothing has changed.
package object

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// Manifest is an object as it was rendered.
type Manifest struct {
	ID

	JSON json.RawMessage `json:"object"`
	// Early marks an object from the chart's crds folder.
	Early bool `json:"early,omitempty"`
}

// Tree decodes a fresh copy.
func (m Manifest) Tree() field.Tree { return decode(m.ID, m.JSON) }

// With returns the manifest with other content.
func (m Manifest) With(tree field.Tree) Manifest {
	m.JSON = field.JSON(tree)
	return m
}

// Body is a fresh copy that carries an addon's label.
func (m Manifest) Body(addon string) field.Tree {
	tree := m.Tree()
	field.Set(tree, field.Named("metadata", "labels", v1.AddonLabel), addon)
	return tree
}

// Kept reports whether the object outlives its place in the chart.
func (m Manifest) Kept() bool { return m.HoldsData() || kept(m.Tree()) }

func kept(tree field.Tree) bool {
	policy := field.At[string](tree, "metadata", "annotations", "helm.sh/resource-policy")
	return strings.ToLower(strings.TrimSpace(policy)) == "keep"
}

// VersionLabels are where charts put their own version and their program's.
var VersionLabels = []string{"app.kubernetes.io/version", "chart", "helm.sh/chart"}

// MayBeRelabelled reports whether a template may have given the object version labels that nothing goes by. Those of a pod decide what
// selects it, and hooks read those of a workload.
func (m Manifest) MayBeRelabelled() bool {
	if m.Early || m.IsWorkload() || m.IsJob() || m.Is("Pod") {
		return false
	}
	return slices.ContainsFunc(VersionLabels, func(key string) bool { return bytes.Contains(m.JSON, []byte(key+`":`)) })
}

// Defines reports whether the manifest is the CRD that serves an object's kind, at its version.
func (m Manifest) Defines(id ID) bool {
	// A chart may have many large CRDs in one group, so the text is searched before it is decoded. A search that starts with a quote is slow.
	if !m.IsCRD() || !strings.HasSuffix(m.Name, "."+id.Group) || !bytes.Contains(m.JSON, []byte(id.Kind+`"`)) {
		return false
	}
	crd := m.Tree()
	return field.At[string](crd, "spec", "names", "kind") == id.Kind && CRDVersion(crd, id.APIVersion) != nil
}

// Defined reports whether the CRD for an object's kind is among some manifests.
func Defined(manifests []Manifest, id ID) bool {
	return slices.ContainsFunc(manifests, func(m Manifest) bool { return m.Defines(id) })
}

// Index returns the place of an object among some manifests, or -1.
func Index(manifests []Manifest, ref v1.ObjectRef) int {
	return slices.IndexFunc(manifests, func(m Manifest) bool { return m.ObjectRef == ref })
}

// Digest identifies some content.
type Digest [sha256.Size]byte

func decode(id ID, data []byte) field.Tree {
	tree, err := field.Decode(data)
	if err != nil || tree == nil {
		panic(fmt.Sprintf("%s was a JSON object and no longer is: %v", id, err))
	}
	// The items of a list come without these.
	tree["apiVersion"] = id.APIVersion
	tree["kind"] = id.Kind
	return tree
}
