package render

import (
	"ballast.sh/ballast/addons/internal/archive"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/manifest"
	"ballast.sh/ballast/addons/internal/values"
)

// Manifests finishes plain manifests as a chart's output is finished. It runs no template.
func Manifests(data []byte, request Request) (Result, error) {
	if given, _ := values.Parse(request.Values); len(given) > 0 { // MergeValues has encoded them.
		return Result{}, fault.New(fault.ValuesInvalid, "plain manifests take no values: change them with spec.patches")
	}
	files, err := archive.ManifestFiles(data)
	if err != nil {
		return Result{}, err
	}
	var drafts []manifest.Draft
	for _, file := range files {
		parsed, err := manifest.ParseFile(file.Name, file.Data)
		if err != nil {
			return Result{}, err
		}
		drafts = append(drafts, parsed...)
		if len(drafts) > limit.Objects {
			return Result{}, limit.Exceeded("the number of objects", limit.Objects)
		}
	}
	if drafts == nil {
		return Result{}, fault.New(fault.RenderFailed, "the manifests hold no object")
	}
	return request.finish(drafts, request.Secret)
}
