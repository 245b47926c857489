package unread

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"helm.sh/helm/v3/pkg/chart"

	"ballast.sh/ballast/addons/internal/values"
)

// key is a place in the values that a chart knows of.
type key struct {
	below map[string]*key
	// read is set if a template names its whole path, as in .Values.image.tag. Otherwise it only has a default.
	read bool
	// taken is set if a path ends here. The template may then use any key below, as with toYaml or range.
	taken bool
	// isChart is set at the top of a chart's or a subchart's values.
	isChart bool
}

func (k *key) at(name string) *key {
	if k.below == nil {
		k.below = map[string]*key{}
	}
	if k.below[name] == nil {
		k.below[name] = &key{}
	}
	return k.below[name]
}

func (k *key) addDefaults(defaults values.Values) {
	for name, value := range defaults {
		inner, _ := value.(values.Values)
		k.at(name).addDefaults(inner)
	}
}

func (k *key) addRead(path []string) {
	for _, name := range path {
		k = k.at(name)
		k.read = true
	}
	k.taken = true
}

// reads is what a chart's files show of the values that it can read, whichever of its features are on.
type reads struct {
	global *key
	// loose has the words in actions that are part of no path from .Values, such as tag in $image.tag or in index . "tag".
	loose map[string]bool
}

// addChart adds a chart and its subcharts, whether they are on or off. The user's values count as templates, because of tpl.
func (r *reads) addChart(top *key, c *chart.Chart, given []byte) {
	top.isChart = true
	top.at("global")
	top.below["global"] = r.global
	top.addDefaults(c.Values)
	r.addActions(top, given)
	r.addFiles(top, c)
	for _, sub := range c.Dependencies() {
		if sub.Metadata.Type == "library" {
			r.addFiles(top, sub) // Its templates are called with this chart's values.
		}
		for _, name := range namesOf(sub, c) {
			r.addChart(top.at(name), sub, given)
		}
	}
	for _, listed := range c.Metadata.Dependencies {
		for condition := range strings.SplitSeq(listed.Condition, ",") {
			if condition != "" {
				top.addRead(strings.Split(strings.TrimSpace(condition), "."))
			}
		}
		for _, tag := range listed.Tags {
			top.addRead([]string{"tags", tag})
		}
	}
}

// namesOf returns the keys under which a subchart gets its values.
func namesOf(sub, parent *chart.Chart) (names []string) {
	for _, listed := range parent.Metadata.Dependencies {
		if listed.Name == sub.Name() {
			names = append(names, cmp.Or(listed.Alias, listed.Name))
		}
	}
	if names == nil {
		return []string{sub.Name()}
	}
	return names
}

func (r *reads) addFiles(top *key, c *chart.Chart) {
	for _, file := range c.Raw {
		folder, _, _ := strings.Cut(file.Name, "/")
		if folder != "charts" && folder != "crds" && !strings.HasSuffix(file.Name, ".md") {
			r.addActions(top, file.Data)
		}
	}
}

// addActions does not parse the text, since a file that is for tpl may be a template only in parts.
func (r *reads) addActions(top *key, text []byte) {
	separates := func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("._-/", c)
	}
	for _, part := range bytes.Split(text, []byte("{{"))[1:] {
		action, _, _ := bytes.Cut(part, []byte("}}"))
		for chain := range strings.FieldsFuncSeq(string(action), separates) {
			names := strings.Split(chain, ".")
			if i := slices.Index(names, "Values"); i >= 0 {
				top.addRead(names[i+1:])
				continue
			}
			for _, name := range append(names, chain) {
				r.loose[name] = true
			}
		}
	}
}
