package bootstrap

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/charts"
)

// schemas holds a digest of the CRD's spec for each schema revision. A released entry never changes.
var schemas = map[int]string{
	1: "67fdebf57db90e7d",
	2: "6c9c8ee430c65223",
	3: "a0812c6330ee172e",
	4: "1fbb81494eb2a47a",
}

// Clusters upgrade the CRD only when its marker rises, so a change without one would never reach them.
func TestEveryChangeToTheCRDRaisesItsSchemaRevision(t *testing.T) {
	var crd apiextensions.CustomResourceDefinition
	if err := yaml.UnmarshalStrict(charts.CRD(), &crd); err != nil {
		t.Fatal(err)
	}
	spec, err := json.Marshal(crd.Spec)
	if err != nil {
		t.Fatal(err)
	}
	digest := fmt.Sprintf("%.8x", sha256.Sum256(spec))
	if revision := SchemaRevision(&crd); revision != len(schemas) || schemas[revision] != digest {
		t.Errorf("the CRD is marked as revision %d, with digest %s, which schemas does not end with: "+
			"raise %s in addons/api/v1/addon.go, generate the CRD again, and add the digest to schemas",
			revision, digest, schemaAnnotation)
	}
}
