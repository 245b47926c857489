package legacy

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// tree is a JSON object. A chart's values have no other shape.
type tree = map[string]any

// A path is written as for helm --set: image.tag, nodeGroups[0].min, annotations.example\.com/key.
var (
	wholePath = regexp.MustCompile(`^(\\.|[^.\[\\])+(\[\d{1,2}\])*(\.(\\.|[^.\[\\])+(\[\d{1,2}\])*)*$`)
	pathStep  = regexp.MustCompile(`\[(\d{1,2})\]|(?:\\.|[^.\[\\])+`)
	escaped   = regexp.MustCompile(`\\(.)`)
	escaper   = strings.NewReplacer(`\`, `\\`, `.`, `\.`, `[`, `\[`)
)

// step is a key, or without one an index.
type step struct {
	key   string
	index int
}

func steps(path string) []step {
	var all []step
	for _, match := range pathStep.FindAllStringSubmatch(path, -1) {
		if index, err := strconv.Atoi(match[1]); err == nil {
			all = append(all, step{index: index})
		} else {
			all = append(all, step{key: escaped.ReplaceAllString(match[0], "$1")})
		}
	}
	return all
}

func get(root tree, path string) any {
	var node any = root
	for _, s := range steps(path) {
		object, _ := node.(tree)
		list, _ := node.([]any)
		switch {
		case s.key != "":
			node = object[s.key]
		case s.index < len(list):
			node = list[s.index]
		default:
			return nil
		}
	}
	return node
}

// set writes a value, making the objects and lists on the way to it. Nil removes what is there.
func set(root tree, path string, value any) {
	if value != nil || get(root, path) != nil {
		with(root, steps(path), value)
	}
}

func with(node any, path []step, value any) any {
	if len(path) == 0 {
		return value
	}
	s := path[0]
	if s.key == "" {
		list, _ := node.([]any)
		list = append(list, make([]any, max(0, s.index+1-len(list)))...)
		list[s.index] = with(list[s.index], path[1:], value)
		for len(list) > 0 && list[len(list)-1] == nil {
			list = list[:len(list)-1]
		}
		if len(list) == 0 {
			return nil
		}
		return list
	}
	object, _ := node.(tree)
	if object == nil {
		object = tree{}
	}
	object[s.key] = with(object[s.key], path[1:], value)
	if object[s.key] == nil {
		delete(object, s.key)
	}
	if len(object) == 0 {
		return nil
	}
	return object
}

// leaves adds each value under an object by its path. A list is one value.
func leaves(into tree, prefix string, object tree) {
	for key, value := range object {
		path := prefix + escaper.Replace(key)
		if child, ok := value.(tree); ok && len(child) > 0 {
			leaves(into, path+".", child)
		} else if value != nil {
			into[path] = value
		}
	}
}

// convert copies through JSON. Whole numbers stay whole.
func convert(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	if object, ok := to.(*tree); ok {
		return kjson.Unmarshal(data, object)
	}
	return json.Unmarshal(data, to)
}

// same compares as JSON does, to which 2 and 2.0 are one number.
func same(a, b any) bool {
	left, leftErr := json.Marshal(a)
	right, rightErr := json.Marshal(b)
	return leftErr == nil && rightErr == nil && string(left) == string(right)
}
