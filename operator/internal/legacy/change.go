package legacy

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/internal/revision/catalog"
)

var bareTag = regexp.MustCompile(`^\d+\.\d+`)

// since returns the paths whose desired value has changed since the last record. A nil value means that the path is no longer set.
func (w *desiredSpec) since(last record) tree {
	changes := tree{}
	for path, value := range last.Spec {
		if _, asked := w.Spec[path]; asked {
			continue
		}
		if w.retained[path] {
			w.Spec[path] = value
		} else {
			changes[path] = nil
		}
	}
	for path, value := range w.Spec {
		if !same(value, last.Spec[path]) {
			changes[path] = value
		}
	}
	return changes
}

// takeOver returns the changes to an addon that already runs. What runs wins over a spec that the
// old operator has installed, so that no pod restarts. A spec that it has not installed yet is carried out.
func (l Link) takeOver(w desiredSpec, spec tree) (changes tree, kept []string) {
	changes = tree{}
	defaults := l.defaults()
	for _, path := range slices.Sorted(maps.Keys(w.Spec)) {
		asked, running := w.Spec[path], effective(spec, defaults, path)
		switch {
		case !strings.HasPrefix(path, values) || path == cloud:
			changes[path] = asked
		case w.given[path] == "" || l.holds(spec, path, asked, running):
		case l.pending():
			changes[path] = asked
		case slices.Contains(corefileParts, path) || running == nil:
			kept = append(kept, fmt.Sprintf("what runs does not follow %s, and is kept until that changes", w.given[path]))
		default:
			kept = append(kept, fmt.Sprintf("%s is kept at %v until %s changes from %v",
				strings.TrimPrefix(path, values), running, w.given[path], asked))
		}
	}
	return changes, kept
}

// pending reports whether a member asks for something that the old operator has not carried out.
func (l Link) pending() bool {
	return slices.ContainsFunc(l.Members(), func(a Addon) bool { return !a.installed() && !a.Deleting() })
}

func (l Link) holds(spec tree, path string, asked, running any) bool {
	if l.kind.builtin == typeCoreDNS && slices.Contains(corefileParts, path) && get(spec, corefile) != nil {
		return corefileHolds(spec, path, asked)
	}
	if l.kind.builtin == typeAWS && awsHolds(spec, path, asked) {
		return true
	}
	sameVersion := strings.HasSuffix(path, ".tag") && sameTag(asked, running)
	return sameVersion || same(asked, running)
}

func sameTag(a, b any) bool {
	bare := func(tag any) string {
		version, _, _ := strings.Cut(fmt.Sprint(tag), "@")
		return strings.TrimPrefix(version, "v")
	}
	return bare(a) == bare(b)
}

// change writes changes into a spec, along with what a built-in chart needs for them to work.
func (l Link) change(spec, changes tree, w desiredSpec, last record, replicas *int32) {
	switch l.kind.builtin {
	case typeCoreDNS:
		w.withDNS(changes, spec, replicas)
	case typeAWS:
		withAWS(changes, spec, last)
	}
	// A registry whose tags have no "v" will not have one for the next version either.
	running, _ := get(spec, imageTag).(string)
	if tag, ok := changes[imageTag].(string); ok && l.kind.builtin != "" && bareTag.MatchString(running) && changes[imageRepository] == nil {
		changes[imageTag] = strings.TrimPrefix(tag, "v")
	}
	// Removals go first, since one may lie on the way to a new value.
	for _, removing := range []bool{true, false} {
		for _, path := range slices.Sorted(maps.Keys(changes)) {
			if (changes[path] == nil) == removing {
				set(spec, path, changes[path])
			}
		}
	}
	if l.kind.builtin != "" {
		w.lowerRequests(spec, changes, l.defaults())
	}
	dropOverrides(spec, changes)
}

// dropOverrides removes the changed paths from valuesYAML, which is merged last and would override them. After an adoption it holds a
// null for each default that the running objects lacked.
func dropOverrides(spec, changes tree) {
	text, _ := spec["valuesYAML"].(string)
	var last tree
	if addons.CheckAliases([]byte(text)) != nil || yaml.Unmarshal([]byte(text), &last) != nil {
		return // the controller reports it
	}
	removed := false
	for path, value := range changes {
		if path, isValue := strings.CutPrefix(path, values); isValue && value != nil {
			removed = removeOverride(last, steps(path)) || removed
		}
	}
	if data, err := yaml.Marshal(last); removed && err == nil {
		spec["valuesYAML"] = strings.TrimPrefix(string(data), "{}\n")
	}
}

// removeOverride removes whatever would be merged over a path, and reports whether there was any.
func removeOverride(node tree, path []step) bool {
	value, present := node[path[0].key]
	child, isObject := value.(tree)
	if isObject && len(path) > 1 {
		present = removeOverride(child, path[1:])
		if !present || len(child) > 0 {
			return present
		}
	}
	delete(node, path[0].key)
	return present
}

// lowerRequests keeps a new limit from falling below a request that no param can change.
func (w *desiredSpec) lowerRequests(spec, changes, defaults tree) {
	for path, value := range changes {
		requestPath := strings.Replace(path, "resources.limits.", "resources.requests.", 1)
		limit, limitErr := resource.ParseQuantity(fmt.Sprint(value))
		request, requestErr := resource.ParseQuantity(fmt.Sprint(effective(spec, defaults, requestPath)))
		if w.Spec[requestPath] == nil && limitErr == nil && requestErr == nil && request.Cmp(limit) > 0 {
			set(spec, requestPath, value)
		}
	}
}

func effective(spec, defaults tree, path string) any {
	if value := get(spec, path); value != nil {
		return value
	}
	return get(defaults, path)
}

// defaults returns a built-in chart's own values, laid out as in a spec.
func (l Link) defaults() tree {
	name, builtin := l.Chart()
	if !builtin {
		return tree{}
	}
	chart, _ := catalog.Find(name) // A link names only built-in charts that exist.
	return tree{"values": catalog.Defaults(chart)}
}
