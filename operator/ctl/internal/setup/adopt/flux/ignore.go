package flux

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
)

// ignoreRule has JSON pointers.
type ignoreRule struct {
	Paths  []string
	Target selector
}

var unescapePointer = strings.NewReplacer("~1", "/", "~0", "~")

func (c *Conversion) addIgnoreRules(rules []ignoreRule, objects []object.Manifest) {
	for i, rule := range rules {
		place := fmt.Sprintf("driftDetection.ignore[%d]", i)
		for _, target := range c.targets(place, rule.Target, objects) {
			for _, pointer := range rule.Paths {
				if !c.ignorePointer(target, pointer, objects) {
					c.leaveOut("path %q of %s is left out: spec.ignore takes a part of an object, and picks a list's item by its key", pointer, place)
				}
			}
		}
	}
}

// ignorePointer reports whether it has added a rule. A pointer with a position needs one for each object, whose item it then names.
func (c *Conversion) ignorePointer(target v1.Target, pointer string, objects []object.Manifest) (added bool) {
	if path, ok := pathOf(pointer, nil); ok {
		return c.ignore(target, path)
	}
	for _, m := range objects {
		if path, ok := pathOf(pointer, m.Tree()); ok && target.Matches(m.ObjectRef) {
			added = c.ignore(v1.Target(m.ObjectRef), path)
		}
	}
	return added
}

func (c *Conversion) ignore(target v1.Target, path field.Path) bool {
	rule := v1.IgnoreRule{Target: target, Paths: []string{field.Format(path)}}
	if _, err := ownership.ParseRules([]v1.IgnoreRule{rule}); err != nil {
		return false
	}
	if i := slices.IndexFunc(c.Spec.Ignore, func(other v1.IgnoreRule) bool { return other.Target == target }); i >= 0 {
		c.Spec.Ignore[i].Paths = append(c.Spec.Ignore[i].Paths, rule.Paths...)
	} else {
		c.Spec.Ignore = append(c.Spec.Ignore, rule)
	}
	return true
}

// listsByName are the common lists whose items server-side apply tells apart by their names.
var listsByName = []string{"containers", "initContainers", "env", "volumes", "webhooks", "imagePullSecrets"}

// pathOf turns a JSON pointer into a path. It takes the name of the item at a position from the tree.
func pathOf(pointer string, tree field.Tree) (path field.Path, ok bool) {
	for _, step := range strings.Split(pointer, "/")[1:] {
		position, err := strconv.Atoi(step)
		if err != nil {
			path = append(path, field.Named(unescapePointer.Replace(step))...)
			continue
		}
		list, _ := field.Get(tree, path)
		items := field.At[[]any](list)
		if position < 0 || position >= len(items) || !slices.Contains(listsByName, field.Name(path)) {
			return nil, false
		}
		path = append(path, fieldpath.PathElement{Key: fieldpath.KeyByFields("name", field.At[string](items[position], "name"))})
	}
	return path, len(path) > 0
}
