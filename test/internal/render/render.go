// Package render runs Ballast's renderer with no operator around it.
package render

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"ballast.sh/ballast/addons"
)

// Objects returns a chart's objects, and then its hooks.
func Objects(ctx context.Context, in addons.Input) (objects []*unstructured.Unstructured, err error) {
	renderer := addons.NewRenderer()
	defer renderer.Close()
	out, err := renderer.Render(ctx, in)
	if err != nil {
		return nil, err
	}
	for _, hook := range out.Hooks {
		out.Objects = append(out.Objects, hook.Object)
	}
	for _, rendered := range out.Objects {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(rendered.JSON); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}
