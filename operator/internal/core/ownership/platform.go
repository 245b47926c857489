package ownership

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// growable are the fields that are owned only as a whole, and that a platform adds its own entries to: its registry's credentials,
// its nodes' taints, the namespaces that a webhook must pass over, and the UID of the claim that a volume is bound to.
var growable = []string{"imagePullSecrets", "tolerations", "namespaceSelector", "objectSelector", "claimRef"}

// MayBeFilled reports whether a manifest may have a field that the platform fills in or adds to. It goes by the text, which is cheap.
func MayBeFilled(manifest object.Manifest) bool {
	// In a role, a binding or a policy, an empty list denies something.
	if manifest.IsCRD() || manifest.Group == "rbac.authorization.k8s.io" || strings.HasSuffix(manifest.Kind, "Policy") {
		return false
	}
	has := func(text string) bool { return bytes.Contains(manifest.JSON, []byte(text)) }
	return slices.ContainsFunc([]string{`:""`, ":null", ":[]", ":{}"}, has) || slices.ContainsFunc(growable, has)
}

// filled finds the fields that an apply would put back, though someone has only filled in what the chart leaves empty, or added to it.
func (e Evidence) filled() (yields []Yield) {
	if e.Live == nil || !MayBeFilled(e.Manifest) {
		return nil
	}
	if !e.Live.HasRivals && !bytes.Contains(e.Live.JSON, []byte(field.Handover)) {
		return nil
	}
	live, rendered := e.Live.Tree(), e.Manifest.Tree()
	owners := field.OwnersOf(live)
	writer := field.Writers(live)
	installed := Installed(live, e.Migration)
	leaves := owners.Fields(func(o field.Owner) bool { return o.Subresource == "" }).Leaves()
	leaves.Difference(owners.Fields(field.Owner.Ours)).Iterate(func(path field.Path) {
		reason := e.howFilled(path, live, rendered)
		if reason == "" {
			return
		}
		manager, known := writer(path)
		if !known {
			manager = "its former installer"
		}
		isPlatform := known && !field.IsKubectl(manager) && !installed(field.Owner{Manager: manager})
		if isPlatform || e.mayFillKey(path, manager) {
			yields = append(yields, Yield{path.Copy(), manager, reason})
		}
	})
	return yields
}

// mayFillKey is for the keys of a Secret, which anyone may fill in, and those of a ConfigMap, where an edit with kubectl is drift.
func (e Evidence) mayFillKey(path field.Path, manager string) bool {
	if !field.Within(path, field.Named("data")) {
		return false
	}
	if e.Manifest.Is("ConfigMap") {
		return !field.IsKubectl(manager)
	}
	return e.Manifest.Is("Secret")
}

// howFilled returns Placeholder or Grown, or nothing if the live value is not the chart's with something added.
func (e Evidence) howFilled(path field.Path, live, rendered field.Tree) (reason string) {
	wanted, set := field.Get(rendered, path)
	value, _ := field.Get(live, path)
	switch {
	case !set || isEmpty(value):
		return ""
	case isEmpty(wanted):
		reason = Placeholder
	case slices.Contains(growable, field.Name(path)) && field.Contains(value, wanted) && !field.Contains(wanted, value):
		reason = Grown
	default:
		return ""
	}
	// What the chart used to have there is not the platform's, so a revision that changes it has to write the field.
	if was, _ := field.Get(e.Previous(), path); !isEmpty(was) && !reflect.DeepEqual(was, wanted) && field.Contains(value, was) {
		return ""
	}
	return reason
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case field.Tree:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil || value == ""
}

// enlarged finds a volume or a claim that is larger than the chart asks for. Neither can shrink, whoever has made it grow.
func (e Evidence) enlarged() []Yield {
	var path field.Path
	switch {
	case e.Live == nil:
		return nil
	case e.Manifest.Is("PersistentVolumeClaim"):
		path = field.Named("spec", "resources", "requests", "storage")
	case e.Manifest.Is("PersistentVolume"):
		path = field.Named("spec", "capacity", "storage")
	default:
		return nil
	}
	live := e.Live.Tree()
	size, wanted := quantityAt(live, path), quantityAt(e.Manifest.Tree(), path)
	if wanted.IsZero() || size.Cmp(wanted) <= 0 {
		return nil
	}
	if manager, known := field.Writers(live)(path); known {
		return []Yield{{path, manager, Grown}}
	}
	// An upgrade that lowers the chart's own size is put to the server, which takes it after a failed expansion, and otherwise says why not.
	if !e.Rollback && size.Equal(quantityAt(e.Previous(), path)) {
		return nil
	}
	return []Yield{{path, "the volume", Grown}}
}

// quantityAt is zero for a value that is absent or is no quantity.
func quantityAt(tree field.Tree, path field.Path) resource.Quantity {
	value, _ := field.Get(tree, path)
	quantity, _ := resource.ParseQuantity(fmt.Sprint(value))
	return quantity
}
