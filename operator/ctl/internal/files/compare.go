package files

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Comparison says whether a cluster has the files' version of one Addon and its sources.
type Comparison struct {
	Name string
	// Live is nil if the cluster has no such Addon.
	Live *v1.Addon
	// Differences lists what differs. It is empty if nothing does.
	Differences string
	SpecDiffers bool

	proposal     preview.Proposal
	staleSources []object.ID
}

// Compare returns a comparison for each Addon that the files affect.
func (s *Set) Compare(ctx context.Context, conn *cluster.Conn) ([]Comparison, error) {
	existing, err := conn.ListAddons(ctx)
	if err != nil {
		return nil, err
	}
	return s.CompareWith(ctx, conn, existing)
}

// CompareWith is Compare for a caller that has listed the Addons.
func (s *Set) CompareWith(ctx context.Context, conn *cluster.Conn, existing []v1.Addon) (all []Comparison, err error) {
	proposals, err := s.Touched(existing)
	for _, p := range proposals {
		comparison := Comparison{Name: p.Addon.Name, proposal: p, Live: cluster.Find(existing, p.Addon.Name)}
		differences := specDifferences(p.Addon, comparison.Live)
		comparison.SpecDiffers = differences != nil
		if live := comparison.Live; live != nil && p.Addon.Annotations[author.CommitAnnotation] != live.Annotations[author.CommitAnnotation] {
			differences = append(differences, author.CommitAnnotation)
		}
		for _, id := range slices.SortedFunc(maps.Keys(p.Sources), func(a, b object.ID) int { return cmp.Compare(a.String(), b.String()) }) {
			same, err := hasKeys(ctx, conn, p.Sources[id])
			if err != nil {
				return nil, err
			}
			if !same {
				differences = append(differences, id.String())
				comparison.staleSources = append(comparison.staleSources, id)
			}
		}
		comparison.Differences = strings.Join(differences, ", ")
		all = append(all, comparison)
	}
	return all, err
}

// Declared returns a spec as one would write it, without the values that the API server fills in.
func Declared(spec v1.AddonSpec) v1.AddonSpec {
	clearIf(&spec.Namespace, metav1.NamespaceSystem)
	clearIf(&spec.Drift, v1.DriftRepair)
	clearIf(&spec.OnFailure, v1.FailureRollback)
	clearIf(&spec.DeletionPolicy, v1.DeletionOrphan)
	if spec.Timeout != nil && spec.Timeout.Duration == 5*time.Minute {
		spec.Timeout = nil
	}
	return spec
}

func clearIf[T comparable](value *T, fallback T) {
	if *value == fallback {
		*value = *new(T)
	}
}

// specDifferences names the fields of the spec in which a live Addon is not the wanted one.
func specDifferences(wanted, live *v1.Addon) (fields []string) {
	if live == nil {
		return []string{"the Addon"}
	}
	want, got := specTree(wanted.Spec), specTree(live.Spec)
	// A client-side apply drops the nulls in values. Its annotation shows whether it was given them.
	var applied v1.Addon
	if json.Unmarshal([]byte(live.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) == nil &&
		bytes.Equal(field.JSON(specTree(applied.Spec)), field.JSON(want)) {
		dropNulls(want, got)
	}
	both := maps.Clone(want)
	maps.Copy(both, got)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		a, b := want[name], got[name]
		emptyValues := name == "values" && len(field.At[field.Tree](a))+len(field.At[field.Tree](b)) == 0
		if !emptyValues && !bytes.Equal(field.JSON(a), field.JSON(b)) {
			fields = append(fields, "spec."+name)
		}
	}
	return fields
}

func specTree(spec v1.AddonSpec) field.Tree {
	tree, _ := field.Decode(field.JSON(Declared(spec))) // It was just encoded.
	return tree
}

// dropNulls removes the wanted nulls that the live spec lacks.
func dropNulls(want, got field.Tree) {
	for key, value := range want {
		inner, has := got[key]
		dropNulls(field.At[field.Tree](value), field.At[field.Tree](inner))
		if value == nil && !has {
			delete(want, key)
		}
	}
}
