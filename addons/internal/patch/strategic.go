package patch

import (
	"errors"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/manifest"
)

func strategicMerge(data []byte, target *v1.Target) (step, error) {
	patch, err := decode(data)
	if err != nil {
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
		fields, err := merge(draft.Fields, patch)
		if err != nil {
			return nil, &libraryError{"the patch does not fit the object", err}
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

func merge(fields, patch manifest.Fields) (manifest.Fields, error) {
	node, err := kyaml.FromMap(fields)
	if err != nil {
		return nil, err
	}
	patchNode, err := kyaml.FromMap(patch) // The filter removes directives from the patch, so each object needs a copy.
	if err != nil {
		return nil, err
	}
	nodes, err := patchstrategicmerge.Filter{Patch: patchNode}.Filter([]*kyaml.RNode{node})
	if err != nil || len(nodes) == 0 || nodes[0].IsNilOrEmpty() {
		return nil, err
	}
	data, err := nodes[0].MarshalJSON()
	if err != nil {
		return nil, err
	}
	return decode(data)
}

// decode keeps large integers exact, which encoding/json would round.
func decode(data []byte) (fields manifest.Fields, err error) {
	err = kjson.Unmarshal(data, &fields)
	return fields, err
}
