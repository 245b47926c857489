// Package images finds the container images that addons run, for a mirror.
package images

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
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

// addObject records each field named image, so that it finds those of custom resources as well as containers.
func (s set) addObject(ref v1.ObjectRef, data []byte, user string) error {
	// Their keys are a user's own, and a Secret's values must not be printed.
	if slices.Contains([]string{"Secret", "ConfigMap", "CustomResourceDefinition"}, ref.Kind) {
		return nil
	}
	var object any
	if err := json.Unmarshal(data, &object); err != nil {
		return err
	}
	s.walk(object, user)
	return nil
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
