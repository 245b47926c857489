package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/chartrepo"
)

const (
	crdMegabytes, indexMegabytes = 29, 50
	// The scenario growth measures these, and ten times as many.
	usualObjects, usualKeys = 100, 1000
)

// prose compresses about as well as the descriptions in a real CRD or index do.
func prose(random *rand.Rand) string {
	words := strings.Fields("the of a pod field name that is set to when if container resource must be default selector volume namespace value")
	var text strings.Builder
	for text.Len() < 200 {
		text.WriteString(words[random.IntN(len(words))] + " ")
	}
	return text.String() + "end."
}

// crdChart has some MB of CRDs, half a MB in each, that are mostly descriptions.
func crdChart(megabytes int) chartrepo.Files {
	files, random := chartrepo.Files{}, rand.New(rand.NewPCG(1, 1))
	for i := range 2 * megabytes {
		var crd strings.Builder
		fmt.Fprintf(&crd, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kind%[1]ds.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Kind%[1]d, plural: kind%[1]ds}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
`, i)
		for n := 0; crd.Len() < 500_000; n++ {
			fmt.Fprintf(&crd, "          field%d:\n            type: string\n            description: %s\n", n, prose(random))
		}
		files[fmt.Sprintf("crds/%d.yaml", i)] = crd.String()
	}
	return files
}

// configMapChart has ConfigMaps with some keys each, all of which have the value message.
func configMapChart(objects, keys int) chartrepo.Files {
	return chartrepo.Files{"values.yaml": "message: installed", "templates/all.yaml": fmt.Sprintf(`{{ range $i := until %d }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ $.Release.Name }}-{{ $i }}"}
data:
{{ range until %d }}  key{{ . }}: {{ $.Values.message }}
{{ end }}{{ end }}`, objects, keys)}
}

// rollOne has a new operator take one chart through some values, and returns the time and the peak memory of that.
func (r *rig) rollOne(ctx context.Context, chart v1.Chart, values ...string) (took time.Duration, peak float64, err error) {
	if _, err := r.newFleet(ctx, chart.Name, 0); err != nil {
		return 0, 0, err
	}
	if err := r.startOperator(ctx); err != nil {
		return 0, 0, err
	}
	peak, err = r.peakMemory(func() error {
		c, err := r.phase(ctx, chart.Name, andCopy(func(ctx context.Context) (time.Duration, error) {
			began := time.Now()
			for _, text := range values {
				if err := r.applyAndWait(ctx, chart.Name, v1.AddonSpec{Namespace: chart.Name, Chart: chart, ValuesYAML: text}); err != nil {
					return 0, err
				}
			}
			return time.Since(began), nil
		}))
		took = c.elapsed
		return err
	})
	return took, peak, err
}

func measureCRDs(ctx context.Context, s settings, found figures) error {
	return withRig(ctx, s, func(r *rig) error {
		chart, err := r.repo.Publish("crds", crdChart(crdMegabytes))
		if err != nil {
			return err
		}
		_, peak, err := r.rollOne(ctx, chart, "")
		found.add(crdPeakMemory, peak)
		return err
	})
}

func measureIndex(ctx context.Context, s settings, found figures) error {
	return withRig(ctx, s, func(r *rig) error {
		index, random := r.repo.File("index.yaml"), rand.New(rand.NewPCG(1, 1))
		for chart := 0; len(index) < indexMegabytes*1_000_000; chart++ {
			index = fmt.Appendf(index, "  other%d:\n", chart)
			for version := range 200 {
				const entry = "  - description: %s\n    name: other%d\n    urls:\n    - other.tgz\n    version: 1.%d.0\n"
				index = fmt.Appendf(index, entry, prose(random), chart, version)
			}
		}
		r.repo.Put("index.yaml", index)
		_, peak, err := r.rollOne(ctx, r.chart, "")
		found.add(indexPeakMemory, peak)
		return err
	})
}

// measureGrowth installs and upgrades one addon at the usual size, and at ten times that.
func measureGrowth(ctx context.Context, s settings, found figures) error {
	var took, peak [4]float64
	for i, size := range [4][2]int{{usualObjects, 1}, {10 * usualObjects, 1}, {1, usualKeys}, {1, 10 * usualKeys}} {
		err := withRig(ctx, s, func(r *rig) error {
			chart, err := r.repo.Publish(fmt.Sprint("growth", i), configMapChart(size[0], size[1]))
			elapsed, memory, rollErr := r.rollOne(ctx, chart, "", "message: upgraded")
			took[i], peak[i] = elapsed.Seconds(), memory
			return errors.Join(err, rollErr)
		})
		if err != nil {
			return err
		}
	}
	found.add(objectsTimeGrowth, took[1]/took[0])
	found.add(objectsMemoryGrowth, peak[1]/peak[0])
	found.add(keysTimeGrowth, took[3]/took[2])
	found.add(keysMemoryGrowth, peak[3]/peak[2])
	return nil
}
