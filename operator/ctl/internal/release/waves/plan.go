// Package waves answers `addonctl rollout`: it applies files to one group of clusters after another, and stops at the first failure.
// It keeps no state. Each run reads where the clusters stand, so one that was stopped can be run again.
package waves

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview"
)

// Plan is a plan file, or what the flags say in its place.
type Plan struct {
	// Files, Recursive and Kustomize are as -f, -R and -k.
	Files     []string         `json:"files"`
	Recursive bool             `json:"recursive"`
	Kustomize string           `json:"kustomize"`
	Soak      metav1.Duration  `json:"soak"`
	Timeout   *metav1.Duration `json:"timeout"`
	Waves     []Wave           `json:"waves"`
	Waivers   preview.Waivers  `json:"waivers"`
	// MaxUnreachable is how many clusters that cannot be reached a rollout may skip.
	MaxUnreachable int `json:"maxUnreachable"`
	// Replaced are the file's waves, if flags have named other contexts. Their soaks still hold.
	Replaced []Wave `json:"-"`
}

// Wave is some clusters that get a change together.
type Wave struct {
	// Contexts are names or patterns, until the plan is resolved.
	Contexts []string `json:"contexts"`
	// Soak replaces the plan's.
	Soak *metav1.Duration `json:"soak"`
}

// ReadPlan reads a plan file. The paths in it are taken from the file's own folder.
func ReadPlan(path string) (plan Plan, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return plan, exit.Usage.Errorf("%w", err)
	}
	if plan, err = parsePlan(data); err != nil {
		return plan, exit.Usage.Errorf("%s: %w", path, err)
	}
	beside := func(name string) string {
		if name == "" || filepath.IsAbs(name) || strings.Contains(name, "://") {
			return name
		}
		return filepath.Join(filepath.Dir(path), name)
	}
	for i := range plan.Files {
		plan.Files[i] = beside(plan.Files[i])
	}
	plan.Kustomize = beside(plan.Kustomize)
	return plan, nil
}

func parsePlan(data []byte) (plan Plan, err error) {
	if data, err = files.Document(data); err != nil {
		return plan, err
	}
	faults, err := strictjson.UnmarshalStrict(data, &plan)
	if err = errors.Join(append(faults, err)...); err != nil {
		return plan, err
	}
	negative := func(d *metav1.Duration) bool { return d != nil && d.Duration < 0 }
	switch {
	case len(plan.Waves) == 0:
		return plan, errors.New("it has no waves")
	case len(plan.Files) > 0 && plan.Kustomize != "":
		return plan, errors.New("give files or kustomize, not both")
	case plan.MaxUnreachable < 0:
		return plan, errors.New("maxUnreachable cannot be negative")
	case negative(&plan.Soak) || negative(plan.Timeout) || slices.ContainsFunc(plan.Waves, func(w Wave) bool { return negative(w.Soak) }):
		return plan, errors.New("a soak or a timeout cannot be negative")
	}
	for i, waiver := range plan.Waivers {
		if err := waiver.Check(); err != nil {
			return plan, fmt.Errorf("waivers[%d]: %w", i, err)
		}
	}
	return plan, nil
}

// Resolve turns patterns into the names of contexts. A pattern leaves out those of earlier waves, so the last wave can be *.
func (p *Plan) Resolve(known []string) error {
	var taken []string
	isTaken := func(name string) bool { return slices.Contains(taken, name) }
	for i := range p.Waves {
		wave := &p.Waves[i]
		if j := slices.IndexFunc(wave.Contexts, isTaken); j >= 0 {
			return exit.Usage.Errorf("wave %d names the context %q, which an earlier wave has", i+1, wave.Contexts[j])
		}
		matched, err := cluster.MatchContexts(wave.Contexts, known)
		if err != nil {
			return fmt.Errorf("wave %d: %w", i+1, err)
		}
		wave.Contexts = slices.DeleteFunc(matched, isTaken)
		if len(wave.Contexts) == 0 {
			return exit.Usage.Errorf("wave %d has no context of its own", i+1)
		}
		taken = append(taken, wave.Contexts...)
	}
	return nil
}

// Contexts lists those of all waves, in order.
func (p Plan) Contexts() (all []string) {
	for _, wave := range p.Waves {
		all = append(all, wave.Contexts...)
	}
	return all
}

// SoakOf returns the soak of a context's wave.
func (p Plan) SoakOf(context string) time.Duration {
	waves := p.Waves
	if p.Replaced != nil {
		waves = p.Replaced
	}
	matches := func(pattern string) bool {
		_, err := cluster.MatchContexts([]string{pattern}, []string{context})
		return err == nil
	}
	for _, wave := range waves {
		if slices.ContainsFunc(wave.Contexts, matches) {
			return cmp.Or(wave.Soak, &p.Soak).Duration
		}
	}
	return p.Soak.Duration
}
