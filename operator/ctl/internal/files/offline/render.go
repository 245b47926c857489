// Package offline renders, checks and compares Addons from their files alone. It fetches charts, and never asks a cluster.
package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/ctl/internal/preview/apiversions"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// KubeVersion is assumed where none is given. It is the newest that the built-in charts are tested on.
const KubeVersion = "v1.34.0"

// Flags describe the cluster that is assumed.
type Flags struct {
	kubeVersion string
	apiVersions []string
}

// AddFlags gives a command --kube-version and --api-versions.
func AddFlags(cmd *cobra.Command) *Flags {
	f := &Flags{}
	cmd.Flags().StringVar(&f.kubeVersion, "kube-version", KubeVersion, "The `version` of Kubernetes to render for, without a cluster")
	cmd.Flags().StringSliceVar(&f.apiVersions, "api-versions", nil,
		"Extra `APIs` for .Capabilities.APIVersions, as GROUP/VERSION or GROUP/VERSION/KIND")
	return f
}

// Renderer renders as for a first install in which lookups find nothing.
type Renderer struct {
	builder build.Builder
	assumed build.Assumptions
	diffs   memo[[2]string, preview.Diff]
	lints   memo[lintKey, []Finding]
	// Close ends its child processes.
	Close func()
}

// Open returns a renderer for the cluster that the flags describe. It does not mask the values that a chart generates.
func (f *Flags) Open() (*Renderer, error) {
	renderer, err := f.openMasked()
	if err != nil {
		return nil, err
	}
	renderer.assumed.ShowsGenerated = true
	return renderer, nil
}

// openMasked is Open for a diff, which must mask what the operator would.
func (f *Flags) openMasked() (*Renderer, error) {
	version, err := apiversions.ParseFlag(f.kubeVersion)
	if err != nil {
		return nil, err
	}
	addons.RenderInParallel()
	renderer := addons.NewRenderer()
	return &Renderer{
		builder: build.Builder{Fetcher: addons.NewFetcher(), Renderer: renderer},
		assumed: build.Assumptions{Cluster: addons.OfflineCluster("v"+version.String(), f.apiVersions)},
		Close:   renderer.Close,
	}, nil
}

// Rendered is an Addon's objects.
type Rendered struct {
	*rollout.Revision

	// Caveat names the sources that the files lack, and that were taken to be empty.
	Caveat string

	spec *build.ResolvedSpec
}

// Render renders one of the files' Addons, as the successor of an earlier render unless that is nil.
func (r *Renderer) Render(ctx context.Context, inputs *files.Set, addon files.Addon, earlier *rollout.Revision) (out Rendered, err error) {
	sources, err := inputs.SourcesOf(addon.Addon)
	if err != nil {
		return out, err
	}
	if _, err := build.Validate(addon.Addon, earlier); err != nil {
		return out, err
	}
	spec, missing := withoutMissing(addon.Addon, sources)
	if missing != nil {
		out.Caveat = fmt.Sprintf("The files lack %s, which is treated as empty.", strings.Join(missing, " and "))
	}
	resolved, err := build.ResolveWith(spec, sources, r.assumed.Cluster.Version, addon.Local)
	if err == nil {
		out.spec = resolved
		out.Revision, err = r.builder.Offline(ctx, resolved, r.assumed, earlier)
	}
	if err == nil || missing == nil {
		return out, err
	}
	// What fails without the missing sources may work with them. Credentials can mend only a download.
	lacksValues := len(spec.Spec.ValuesFrom) < len(addon.Spec.ValuesFrom)
	reason := problem.Of(err).Reason
	valuesMayMend := lacksValues && reason != problem.InvalidSpec
	if reason == addons.ChartUnavailable || reason == problem.SourceMissing || valuesMayMend {
		err = problem.New(problem.Doubtful, reason, "the files lack %s, and without that %s", strings.Join(missing, " and "), err)
	}
	return out, err
}

// errNoKeys says why a signature was not verified. Keys need not be in Git, so that is no fault.
var errNoKeys = errors.New("the chart's signature is not verified, since the files lack its keys")

// verify checks the signature that an Addon asks for, as the operator would. Call it once the Addon has rendered.
func (r *Renderer) verify(ctx context.Context, inputs *files.Set, addon files.Addon) error {
	policy := addon.Spec.Chart.Verify
	if policy == nil || addon.Local != nil {
		return nil
	}
	sources, err := inputs.SourcesOf(addon.Addon)
	if err != nil {
		return err
	}
	if ref := policy.SecretRef; ref != nil {
		id := build.SourceID(addon.Addon, "Secret", ref.Namespace, ref.Name)
		if sources[id] == nil {
			return fmt.Errorf("%w, %s", errNoKeys, id)
		}
	}
	spec, _ := withoutMissing(addon.Addon, sources)
	resolved, err := build.Resolve(spec, sources, r.assumed.Cluster.Version)
	if err != nil {
		return err
	}
	return r.builder.Verify(ctx, resolved)
}

// withoutMissing returns an Addon that does without the values, credentials and keys that the files lack. Secrets seldom are in Git.
func withoutMissing(addon *v1.Addon, sources build.Sources) (_ *v1.Addon, missing []string) {
	addon = addon.DeepCopy()
	lacks := func(kind, namespace, name string) bool {
		id := build.SourceID(addon, kind, namespace, name)
		if sources[id] == nil {
			missing = append(missing, id.String())
		}
		return sources[id] == nil
	}
	addon.Spec.ValuesFrom = slices.DeleteFunc(addon.Spec.ValuesFrom, func(from v1.ValuesSource) bool {
		return !from.Optional && lacks(from.Kind, from.Namespace, from.Name)
	})
	chart := &addon.Spec.Chart
	if from := chart.From; from != nil {
		lacks(from.Kind, from.Namespace, from.Name)
	}
	if ref := chart.SecretRef; ref != nil && lacks("Secret", ref.Namespace, ref.Name) {
		chart.SecretRef = nil
	}
	if verify := chart.Verify; verify != nil && verify.SecretRef != nil {
		id := build.SourceID(addon, "Secret", verify.SecretRef.Namespace, verify.SecretRef.Name)
		sources[id] = cmp.Or(sources[id], &object.Live{ID: id, JSON: []byte("{}")}) // A render does not need the keys.
	}
	return addon, slices.Compact(missing)
}
