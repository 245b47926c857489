package render

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/schema"
)

var capabilitiesWord = []byte("Capabilities")

// generators are the starts of the names of the template functions that make up a value, or salt one.
var generators = []string{
	"randAlpha", "randAscii", "randBytes", "randInt", "randNumeric", "uuidv4", "shuffle", "bcrypt", "htpasswd",
	"genCA", "genPrivateKey", "genSelfSignedCert", "genSignedCert",
}

func callsGenerator(text []byte) bool {
	return slices.ContainsFunc(generators, func(name string) bool { return bytes.Contains(text, []byte(name)) })
}

// Chart is a loaded archive, which can be rendered any number of times.
type Chart struct {
	// Size is that of its files, in bytes.
	Size int

	root             *chart.Chart
	usesCapabilities bool
	generates        bool
	// schemas is keyed by the first byte of a schema's text, which a chart's clones and aliases share.
	schemas map[*byte]*schema.Schema
}

// Load unpacks an archive, and refuses what helm install would.
func Load(archive []byte) (*Chart, error) {
	root, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("loading the chart: %w", err)
	}
	if root.Metadata.Type == "library" {
		return nil, fmt.Errorf("chart %s is a library, which cannot be installed", root.Name())
	}
	if missing := missingSubcharts(root); len(missing) > 0 {
		return nil, fmt.Errorf("chart %s lacks subcharts that its Chart.yaml lists (%s); "+
			"run helm dependency build before packing it", root.Name(), fault.List(missing))
	}
	loaded := &Chart{root: root, schemas: map[*byte]*schema.Schema{}}
	loaded.scan(root)
	return loaded, nil
}

func missingSubcharts(c *chart.Chart) (missing []string) {
	for _, listed := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == listed.Name }) {
			missing = append(missing, listed.Name)
		}
	}
	return missing
}

func (c *Chart) scan(part *chart.Chart) {
	c.usesCapabilities = c.usesCapabilities || part.Metadata.KubeVersion != ""
	for _, file := range part.Raw {
		if strings.HasPrefix(file.Name, "charts/") {
			continue
		}
		c.Size += len(file.Data)
		// Values and other files can reach the engine through tpl.
		executable := path.Ext(file.Name) != ".md" && !strings.HasPrefix(file.Name, "crds/")
		if executable && !c.usesCapabilities {
			c.usesCapabilities = bytes.Contains(file.Data, capabilitiesWord)
		}
		if executable && !c.generates {
			c.generates = callsGenerator(file.Data)
		}
	}
	// Helm loads subcharts in the order of a map.
	slices.SortFunc(part.Dependencies(), func(a, b *chart.Chart) int {
		return strings.Compare(a.Name()+" "+a.Metadata.Version, b.Name()+" "+b.Metadata.Version)
	})
	for _, sub := range part.Dependencies() {
		c.scan(sub)
	}
}

// clone copies what a render can change: Helm edits the dependencies, and sortAlpha sorts a template's
// argument in place. Files are only read, and Helm copies the default values before it merges them.
func clone(original *chart.Chart) *chart.Chart {
	c, meta := *original, *original.Metadata
	c.Metadata = &meta
	meta.Keywords = slices.Clone(meta.Keywords)
	meta.Sources = slices.Clone(meta.Sources)
	meta.Annotations = maps.Clone(meta.Annotations)
	meta.Dependencies = slices.Clone(meta.Dependencies)
	for i, dependency := range meta.Dependencies {
		meta.Dependencies[i] = new(*dependency)
	}
	c.SetDependencies()
	for _, sub := range original.Dependencies() {
		c.AddDependency(clone(sub))
	}
	return &c
}

// problems checks the values against the schemas of a chart and of the subcharts that are on.
func (c *Chart) problems(part *chart.Chart, values map[string]any, under []string) (problems []string, err error) {
	if len(part.Schema) > 0 {
		key := &part.Schema[0]
		if c.schemas[key] == nil {
			if c.schemas[key], err = schema.Compile(part); err != nil {
				return nil, err
			}
		}
		problems = c.schemas[key].Problems(values, under)
	}
	for _, sub := range part.Dependencies() {
		own, _ := values[sub.Name()].(map[string]any)
		more, err := c.problems(sub, own, append(slices.Clip(under), sub.Name()))
		if err != nil {
			return nil, err
		}
		problems = append(problems, more...)
	}
	return problems, nil
}
