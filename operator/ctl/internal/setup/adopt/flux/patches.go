package flux

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

type postRenderer struct {
	Patches []struct {
		Patch  string
		Target *selector
	}
	Images []image
}

// image is one of Kustomize's replacements.
type image struct{ Name, NewName string }

// addPatches keeps Flux's order: each post-renderer's patches and then its images, and commonMetadata last.
func (c *Conversion) addPatches(spec releaseSpec, objects []object.Manifest) {
	for i, renderer := range spec.PostRenderers {
		place := fmt.Sprintf("postRenderers[%d].kustomize", i)
		for n, patch := range renderer.Kustomize.Patches {
			if patch.Target == nil {
				c.Spec.Patches = append(c.Spec.Patches, v1.Patch{Patch: patch.Patch})
				continue
			}
			for _, target := range c.targets(fmt.Sprintf("%s.patches[%d]", place, n), *patch.Target, objects) {
				c.Spec.Patches = append(c.Spec.Patches, v1.Patch{Target: &target, Patch: patch.Patch})
			}
		}
		c.addImages(place+".images", renderer.Kustomize.Images, objects)
	}
	metadata := field.Tree{}
	if labels := spec.CommonMetadata.Labels; len(labels) > 0 {
		metadata["labels"] = labels
	}
	if annotations := spec.CommonMetadata.Annotations; len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	if len(metadata) > 0 {
		c.addMergePatch(v1.Target{}, field.Tree{"metadata": metadata})
	}
}

// addMergePatch gives the patch the kind and the name that Kustomize insists on, so that it also serves on the way back.
func (c *Conversion) addMergePatch(target v1.Target, body field.Tree) {
	body["kind"] = cmp.Or(target.Kind, "Any")
	field.Set(body, field.Named("metadata", "name"), cmp.Or(target.Name, "any"))
	text, _ := yaml.JSONToYAML(field.JSON(body)) // All JSON is YAML.
	c.Spec.Patches = append(c.Spec.Patches, v1.Patch{Target: &target, Patch: string(text)})
}

// addImages keeps each replaced image as it was installed.
func (c *Conversion) addImages(place string, images []image, objects []object.Manifest) {
	if len(images) == 0 {
		return
	}
	if objects == nil {
		c.leaveOut("%s is left out: set the images with the chart's values, or adopt the release from a cluster", place)
		return
	}
	c.Notes.add("%s became patches, which keep the images' present tags through every upgrade: prefer the chart's values", place)
	for _, m := range objects {
		// Only the built-in kinds merge their containers by name.
		if !slices.Contains([]string{"", "apps", "batch"}, m.Group) {
			continue
		}
		if body := replacedImages(m.Tree(), images); len(body) > 0 {
			c.addMergePatch(v1.Target(m.ObjectRef), body)
		}
	}
}

// replacedImages returns the part of a tree that has the containers with a replaced image.
func replacedImages(tree field.Tree, images []image) field.Tree {
	part := field.Tree{}
	for key, value := range tree {
		if key == "containers" || key == "initContainers" {
			if containers := replacedContainers(field.At[[]any](value), images); len(containers) > 0 {
				part[key] = containers
			}
		} else if inner := replacedImages(field.At[field.Tree](value), images); len(inner) > 0 {
			part[key] = inner
		}
	}
	return part
}

// replacedContainers also names the containers that come before, since a merge moves those that it names to the front.
func replacedContainers(containers []any, images []image) []any {
	var named []any
	last := 0
	for i, container := range containers {
		item := field.Tree{"name": field.At[string](container, "name")}
		installed := field.At[string](container, "image")
		if slices.ContainsFunc(images, func(replacement image) bool { return replacement.made(installed) }) {
			item["image"] = installed
			last = i + 1
		}
		named = append(named, item)
	}
	return named[:last]
}

// tagAndDigest matches what follows an image's name.
var tagAndDigest = regexp.MustCompile(`(:[^:/@]+)?(@.*)?$`)

func (i image) made(installed string) bool {
	return tagAndDigest.ReplaceAllString(installed, "") == tagAndDigest.ReplaceAllString(cmp.Or(i.NewName, i.Name), "")
}
