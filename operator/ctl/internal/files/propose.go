package files

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// Propose returns the Addons that a cluster would have once the files are applied, sorted by name.
func (s *Set) Propose(existing []v1.Addon) (proposals []preview.Proposal, err error) {
	for _, addon := range s.Addons {
		proposals = append(proposals, preview.Proposal{Addon: over(addon.Addon, existing), Local: addon.Local})
	}
	for _, addon := range existing {
		if !s.Has(addon.Name) {
			proposals = append(proposals, preview.Proposal{Addon: addon.DeepCopy()})
		}
	}
	applied, err := s.sourcesToApply(proposals)
	if err != nil {
		return nil, err
	}
	// A source that a selected Addon shares with another changes both.
	for i, p := range proposals {
		proposals[i].Sources = build.Sources{}
		for _, id := range build.SourceIDs(p.Addon) {
			if applied[id] != nil {
				proposals[i].Sources[id] = applied[id]
			}
		}
	}
	slices.SortFunc(proposals, func(a, b preview.Proposal) int { return strings.Compare(a.Addon.Name, b.Addon.Name) })
	return proposals, nil
}

// sourcesToApply returns the files' sources that the selected Addons refer to. The cluster's Addons can give a source its namespace
// only if no Addon in the files has, so that one addon's password never goes to another that uses the same name.
func (s *Set) sourcesToApply(proposals []preview.Proposal) (build.Sources, error) {
	var selected []*v1.Addon
	for _, p := range proposals {
		if s.selection.Matches(p.Addon) {
			selected = append(selected, p.Addon)
		}
	}
	placed := *s
	placed.Sources = withNamespacesFrom(selected, s.Sources)
	all := build.Sources{}
	for _, addon := range selected {
		sources, err := placed.SourcesOf(addon)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, sources)
	}
	return all, nil
}

// Touched returns the proposals for the Addons that the files hold, or hold a source of. It is a usage error if there are none,
// unless the set prunes.
func (s *Set) Touched(existing []v1.Addon) ([]preview.Proposal, error) {
	proposals, err := s.Propose(existing)
	if err != nil {
		return nil, err
	}
	proposals = slices.DeleteFunc(proposals, func(p preview.Proposal) bool { return !s.Has(p.Addon.Name) && len(p.Sources) == 0 })
	if s.prunes {
		return slices.DeleteFunc(proposals, func(p preview.Proposal) bool { return s.Omits(p.Addon) }), nil
	}
	for _, name := range s.selection.Names {
		if !slices.ContainsFunc(proposals, func(p preview.Proposal) bool { return p.Addon.Name == name }) {
			return nil, exit.Usage.Errorf("%w: there is none named %q", ErrNoAddon, name)
		}
	}
	if len(proposals) == 0 {
		return nil, exit.Usage.Errorf("%w of %s, and nothing that one takes its values from", ErrNoAddon, v1.GroupVersion)
	}
	return proposals, nil
}

// ErrNoAddon says that the files touch no Addon, or not one that was named.
var ErrNoAddon = errors.New("the files hold no Addon")

// Find returns the files' Addon with a name, or nil.
func (s *Set) Find(name string) *Addon {
	if i := slices.IndexFunc(s.Addons, func(a Addon) bool { return a.Name == name }); i >= 0 {
		return &s.Addons[i]
	}
	return nil
}

// Has reports whether the files hold an Addon.
func (s *Set) Has(name string) bool { return s.Find(name) != nil }

// Omits reports whether a cluster's Addon is among those selected, and not in the files under any labels. One that the legacy
// bridge has made is in nobody's files, and the bridge would make it again.
func (s *Set) Omits(addon *v1.Addon) bool {
	inFiles := s.Has(addon.Name) || slices.ContainsFunc(s.unselected, func(a Addon) bool { return a.Name == addon.Name })
	return s.selection.Matches(addon) && !inFiles && addon.Labels[names.LegacyLabel] != "true"
}

// Pruning returns the set for a run that deletes the Addons which it omits. A source in the files does not touch those.
func (s *Set) Pruning() *Set {
	pruning := *s
	pruning.prunes = true
	return &pruning
}

// over puts a file's spec in place of the live one. Labels and annotations are merged, because requests such as a suspension are annotations.
func over(addon *v1.Addon, existing []v1.Addon) *v1.Addon {
	next := &v1.Addon{TypeMeta: addon.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: addon.Name}}
	if live := cluster.Find(existing, addon.Name); live != nil {
		next = live.DeepCopy()
	}
	next.Spec = *addon.Spec.DeepCopy()
	for key, value := range addon.Annotations {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value)
	}
	for key, value := range addon.Labels {
		metav1.SetMetaDataLabel(&next.ObjectMeta, key, value)
	}
	return next
}

// Admit dry-runs the files' version of an Addon, so that the API server checks it and fills in its defaults.
// It also calls KeepLiveKeys.
func (s *Set) Admit(ctx context.Context, conn *cluster.Conn, p *preview.Proposal) error {
	if err := KeepLiveKeys(ctx, conn, p); err != nil {
		return err
	}
	if !s.Has(p.Addon.Name) {
		return nil
	}
	var admitted *v1.Addon
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		dryRun := []string{metav1.DryRunAll}
		if p.Addon.UID == "" {
			admitted, err = conn.Addons.Create(ctx, p.Addon, metav1.CreateOptions{DryRun: dryRun})
			return err
		}
		admitted, err = conn.Addons.Update(ctx, p.Addon, metav1.UpdateOptions{DryRun: dryRun})
		if apierrors.IsConflict(err) {
			if latest, err := conn.Addons.Get(ctx, p.Addon.Name, metav1.GetOptions{}); err == nil {
				p.Addon.ResourceVersion = latest.ResourceVersion
			}
		}
		return err
	})
	switch {
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		p.Rejection = err
	case err != nil:
		return fmt.Errorf("dry-running Addon %s: %w", p.Addon.Name, err)
	default:
		p.Addon.Spec = admitted.Spec
	}
	return nil
}
