package patch

import (
	"encoding/json"
	"errors"
	"fmt"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/kyaml/kio"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/manifest"
)

// operation is one entry of a JSON patch.
type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	From  string          `json:"from,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
}

func jsonPatch(data []byte, target *v1.Target) (step, error) {
	if target == nil {
		return step{}, errors.New("a JSON patch needs a target")
	}
	var operations []operation
	if json.Unmarshal(data, &operations) != nil {
		return step{}, errors.New("each entry of a JSON patch must be a map with op and path")
	}
	return step{target: *target, edit: func(draft manifest.Draft) (fields manifest.Fields, err error) {
		fields = draft.Fields
		// One at a time, so that an error can say which without quoting the object.
		for _, op := range operations {
			text, _ := json.Marshal([]operation{op}) // it was decoded from JSON
			if fields, err = run(patchjson6902.Filter{Patch: string(text)}, fields); err != nil {
				return nil, &filterError{fmt.Sprintf("cannot %s %s", op.Op, op.Path), err}
			}
		}
		return fields, nil
	}}, nil
}

func strategicMerge(data []byte, target *v1.Target) (step, error) {
	var patch manifest.Fields
	if err := kjson.Unmarshal(data, &patch); err != nil {
		return step{}, err
	}
	if target == nil {
		own := v1.Target(manifest.Draft{Fields: patch}.Ref())
		if own.Kind == "" || own.Name == "" {
			return step{}, errors.New("a strategic merge patch needs a target, or its own kind and metadata.name")
		}
		target = &own
	}
	dropIdentity(patch)
	return step{target: *target, edit: func(draft manifest.Draft) (manifest.Fields, error) {
		// The merge would fold repeated env names in its own way.
		if err := draft.Deduplicate(); err != nil {
			return nil, err
		}
		node, err := kyaml.FromMap(patch)
		if err != nil {
			return nil, err
		}
		fields, err := run(patchstrategicmerge.Filter{Patch: node}, draft.Fields)
		if err != nil {
			return nil, &filterError{"the patch does not fit the object", err}
		}
		return fields, nil
	}}, nil
}

// dropIdentity keeps a patch from renaming its target: kustomize users write "name: unused" there.
func dropIdentity(patch manifest.Fields) {
	delete(patch, "apiVersion")
	delete(patch, "kind")
	meta, _ := patch["metadata"].(manifest.Fields)
	delete(meta, "name")
	delete(meta, "namespace")
}

func run(filter kio.Filter, fields manifest.Fields) (manifest.Fields, error) {
	node, err := kyaml.FromMap(fields)
	if err != nil {
		return nil, err
	}
	nodes, err := filter.Filter([]*kyaml.RNode{node})
	if err != nil || len(nodes) == 0 || nodes[0].IsNilOrEmpty() {
		return nil, err
	}
	data, err := nodes[0].MarshalJSON()
	if err != nil {
		return nil, err
	}
	var patched manifest.Fields
	return patched, kjson.Unmarshal(data, &patched)
}
