package patch

import (
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/manifest"
)

// jsonPatch calls the JSON patch library directly, because kustomize's filter rounds large integers. It uses the same major version as
// kustomize: there, replace also adds a missing key, and users' patches rely on that.
func jsonPatch(data []byte, target *v1.Target) (step, error) {
	if target == nil {
		return step{}, errors.New("a JSON patch needs a target")
	}
	operations, err := jsonpatch.DecodePatch(data)
	if err != nil {
		return step{}, errors.New("each entry of a JSON patch must be a map with op and path")
	}
	return step{target: *target, edit: func(draft manifest.Draft) (manifest.Fields, error) {
		object, err := json.Marshal(draft.Fields)
		if err != nil {
			return nil, err
		}
		// One at a time, so that an error can say which without quoting the object.
		for _, operation := range operations {
			if object, err = (jsonpatch.Patch{operation}).Apply(object); err != nil {
				path, _ := operation.Path()
				return nil, &libraryError{fmt.Sprintf("cannot %s %s", operation.Kind(), path), err}
			}
		}
		return decode(object)
	}}, nil
}
