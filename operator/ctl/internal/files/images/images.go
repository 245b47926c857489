// Package images finds the container images that addons run, for a mirror.
package images

import (
	"context"
	"maps"
	"slices"
	"strings"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/rendered"
)

// Image is one reference, and the addons or built-in charts that run it.
type Image struct {
	Image  string   `json:"image"`
	UsedBy []string `json:"usedBy"`
}

// set holds the users of each image.
type set map[string][]string

// add records one use of an image.
func (s set) add(image, user string) {
	if !slices.Contains(s[image], user) {
		s[image] = append(s[image], user)
	}
}

// addRender records the images of a render, those of its hooks too.
func (s set) addRender(ctx context.Context, renderer *addons.Renderer, input addons.Input, user string) error {
	output, err := renderer.Render(ctx, input)
	s.addOutput(output, user)
	return err
}

func (s set) addOutput(output addons.Output, user string) {
	render := rollout.Render{Objects: rendered.Manifests(output.Objects), Hooks: rendered.Hooks(output.Hooks)}
	s.addObjects(render.All(), user)
}

// addObjects records each field named image, so that it finds those of custom resources as well as containers.
func (s set) addObjects(objects []object.Manifest, user string) {
	for _, manifest := range objects {
		// Their keys are a user's own, and a Secret's values must not be printed.
		if !manifest.Is("Secret") && !manifest.Is("ConfigMap") && !manifest.IsCRD() {
			s.walk(manifest.Tree(), user)
		}
	}
}

func (s set) walk(value any, user string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			s.walk(item, user)
		}
	case map[string]any:
		for key, field := range value {
			text, _ := field.(string)
			switch {
			case key == "metadata", key == "matchLabels", key == "nodeSelector", key == "selector":
			case key == "image" && len(strings.Fields(text)) == 1:
				s.add(text, user)
			default:
				s.walk(field, user)
			}
		}
	}
}

// list is sorted by image.
func (s set) list() []Image {
	var list []Image
	for _, image := range slices.Sorted(maps.Keys(s)) {
		list = append(list, Image{Image: image, UsedBy: slices.Sorted(slices.Values(s[image]))})
	}
	return list
}
