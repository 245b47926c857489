package adopt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/setup/adopt/flux"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/revision/adoption"
	"ballast.sh/ballast/operator/internal/revision/capture"
)

// readFlux reads the cluster's HelmReleases and their sources. Someone who may not do so can still adopt what Flux does not manage.
func (a *adopter) readFlux(ctx context.Context) error {
	for _, kind := range flux.Kinds {
		kind, served, err := a.client.APIs().Resolve(kind)
		if err != nil {
			return err
		}
		if !served {
			continue
		}
		found, err := a.client.List(ctx, kind, "")
		if apierrors.IsForbidden(err) && a.Namespace != "" {
			kind.Namespace = a.Namespace
			found, err = a.client.List(ctx, kind, "")
		}
		if apierrors.IsForbidden(err) {
			a.notes.Warnf("you may not list Flux's kind %s, so the Addon lacks whatever one of those says", kind.Kind)
		} else if err != nil {
			return fmt.Errorf("listing Flux's kind %s: %w", kind.Kind, err)
		}
		for _, live := range found {
			if err := a.flux.Add(live.JSON, ""); err != nil {
				return err
			}
		}
	}
	return nil
}

// helmReleases lists those that are in the namespace that was asked for, or that install into it.
func (a *adopter) helmReleases() []flux.HelmRelease {
	return slices.DeleteFunc(slices.Clone(a.flux.Releases), func(r flux.HelmRelease) bool {
		return !slices.Contains([]string{"", r.Metadata.Namespace, r.TargetNamespace()}, a.Namespace)
	})
}

// findHelmRelease returns the HelmRelease that is called NAME, or whose release or Addon is, or nil if there is none.
func (a *adopter) findHelmRelease() (*flux.HelmRelease, error) {
	found := slices.DeleteFunc(a.helmReleases(), func(r flux.HelmRelease) bool {
		if a.Release != "" {
			return r.ReleaseName() != a.Release
		}
		return !slices.Contains([]string{r.Metadata.Name, r.ReleaseName(), a.addonName(r)}, a.Name)
	})
	switch len(found) {
	case 0:
		return nil, nil
	case 1:
		return &found[0], nil
	}
	return nil, exit.Usage.Errorf("%s could be %s or %s; choose one with --namespace or --release", a.Name, found[0], found[1])
}

func (a *adopter) addonName(r flux.HelmRelease) string {
	return a.flux.AddonName(r.Metadata.Namespace, r.Metadata.Name)
}

// captureHelmRelease takes the settings from a HelmRelease, and from Helm's record the version and the values that run.
func (a *adopter) captureHelmRelease(ctx context.Context, from flux.HelmRelease, addon *v1.Addon) (capture.Result, error) {
	if from.Spec.KubeConfig != nil {
		return capture.Result{}, exit.No.Errorf("%s installs into another cluster; convert its file with -f, "+
			"suspend and then delete it here, and only then apply the Addon there", from)
	}
	release, storage, err := a.findRelease(ctx, from.StorageNamespace(), from.ReleaseName())
	if err != nil {
		return capture.Result{}, err
	}
	if release == nil {
		return capture.Result{}, exit.No.Errorf("%s has installed nothing: there is no Helm release %s in %s",
			from, from.ReleaseName(), from.StorageNamespace())
	}
	chart, err := a.chartOf(ctx, from, release)
	if err != nil {
		return capture.Result{}, err
	}
	archive := a.fetch(ctx, chart)
	objects, err := capture.PatchTargets(ctx, a.env, *release, archive)
	if err != nil {
		return capture.Result{}, err
	}
	converted := a.convert(from, chart, objects, addon)
	noteStorage(addon, storage)

	pinned, err := a.pinValues(ctx, release, addon.Spec.ValuesFrom, converted.Values)
	if err != nil {
		return capture.Result{}, fmt.Errorf("reading the values of %s: %w", from, err)
	}
	hasSecret := slices.ContainsFunc(addon.Spec.ValuesFrom, func(s v1.ValuesSource) bool { return s.Kind == "Secret" })
	result, err := capture.Release(ctx, a.env, *release, capture.Settings{Chart: archive, Patches: addon.Spec.Patches, Secret: hasSecret})
	result.Values = converted.Values
	if hasSecret {
		result.SecretPaths = pinned
	}
	return result, err
}

// chartOf reads a HelmRelease's source, unless --repository takes its place. Among several releases, it does so only where that fails.
// The release, which is nil for a file, has the chart's exact name and version.
func (a *adopter) chartOf(ctx context.Context, from flux.HelmRelease, release *addons.Release) (v1.Chart, error) {
	chart, notes, err := a.flux.Chart(from)
	if release != nil {
		chart.Name = release.Chart
		chart.Version = release.Version
	}
	replaced := err != nil || !a.All
	switch {
	case replaced && len(a.Repositories) > 0:
		chart = a.moveChart(ctx, chart)
	case err != nil:
		return chart, exit.Usage.Errorf("%s: %w", from, err)
	}
	a.warn(notes)
	return chart, nil
}

// moveChart points a chart at the first of the repositories that has it, or else at the first. Its signature is still required,
// but its credentials go to no other host.
func (a *adopter) moveChart(ctx context.Context, chart v1.Chart) v1.Chart {
	moved := chart
	moved.PlainHTTP = a.PlainHTTP
	moved.Repository = a.Repositories[0]
	for _, repository := range a.Repositories {
		candidate := v1.Chart{Name: chart.Name, Version: chart.Version, Repository: repository, PlainHTTP: a.PlainHTTP}
		if !isExact(chart.Version) {
			candidate.Version = ""
		}
		if len(a.Repositories) > 1 && a.canFetch(ctx, candidate) {
			moved.Repository = repository
			break
		}
	}
	logsIn := chart.SecretRef != nil || chart.Provider != ""
	if logsIn && origin(moved.Repository) != origin(chart.Repository) {
		a.notes.Warnf("--repository is on another host than the source, so the Addon lacks the source's credentials. Add chart.secretRef if need be.")
		moved.SecretRef = nil
		moved.Provider = ""
		moved.PassCredentials = false
	}
	return moved
}

func (a *adopter) canFetch(ctx context.Context, chart v1.Chart) bool {
	_, err := a.fetcher.Fetch(ctx, chart, nil)
	return err == nil
}

// origin is the scheme and the host of a repository.
func origin(repository string) string {
	scheme, rest, _ := strings.Cut(repository, "://")
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}

// convert fills in all of an Addon's spec but its values.
func (a *adopter) convert(from flux.HelmRelease, chart v1.Chart, objects []object.Manifest, addon *v1.Addon) flux.Conversion {
	converted := a.flux.Convert(from, objects)
	a.warn(converted.Notes)
	addon.Spec = converted.Spec
	addon.Spec.Chart = chart
	if addon.Spec.ReleaseName == addon.Name {
		addon.Spec.ReleaseName = ""
	}
	return converted
}

func (a *adopter) warn(notes flux.Notes) {
	for _, note := range notes {
		a.notes.Warnf("%s.", note)
	}
}

// pinValues adds to an Addon's own values those that run, wherever it would otherwise get others. Flux reads the text for a targetPath
// as `helm --set` does, and a source may have changed since Flux last read it. The release gets the values that the Addon then has.
func (a *adopter) pinValues(ctx context.Context, release *addons.Release, from []v1.ValuesSource, own field.Tree) ([]field.Path, error) {
	files, err := a.readValuesFiles(ctx, from)
	if err != nil {
		return nil, err
	}
	merge := func() ([]byte, error) {
		return addons.MergeValues(files, v1.AddonSpec{Values: &runtime.RawExtension{Raw: field.JSON(own)}})
	}
	data, err := merge()
	if err != nil {
		return nil, err
	}
	merged, _ := field.Decode(data) // MergeValues has encoded both.
	running, _ := field.Decode(release.Values)
	pinned := differingValues(nil, running, merged)
	for _, path := range pinned {
		value, _ := field.Get(running, path)
		field.Set(own, path, value)
		a.notes.Warnf("the value %s is fixed as it runs, so valuesFrom no longer sets it. Either Flux has yet to apply a change, "+
			"or it comes from a targetPath, which an Addon reads as a plain string.", field.Format(path))
	}
	release.Values, err = merge()
	return pinned, err
}

func differingValues(path field.Path, running, merged field.Tree) (paths []field.Path) {
	for _, key := range slices.Sorted(maps.Keys(running)) {
		inner := slices.Concat(path, field.Named(key))
		was, wasMap := running[key].(field.Tree)
		is, isMap := merged[key].(field.Tree)
		if wasMap && isMap {
			paths = append(paths, differingValues(inner, was, is)...)
		} else if !reflect.DeepEqual(running[key], merged[key]) {
			paths = append(paths, inner)
		}
	}
	return paths
}

func (a *adopter) readValuesFiles(ctx context.Context, from []v1.ValuesSource) (files []addons.ValuesFile, err error) {
	for _, source := range from {
		id := object.Core(source.Kind, source.Namespace, source.Name)
		key := cmp.Or(source.Key, "values.yaml")
		keys, err := a.readKeys(ctx, id)
		if err != nil {
			return nil, err
		}
		if data, found := keys[key]; found {
			files = append(files, addons.ValuesFile{Source: fmt.Sprintf("%s key %s", id, key), Data: data, TargetPath: source.TargetPath})
		} else if !source.Optional {
			return nil, exit.No.Errorf("there is no %s with the key %s", id, key)
		}
	}
	return files, nil
}

// readKeys returns the data of a Secret or a ConfigMap, or nil if there is none.
func (a *adopter) readKeys(ctx context.Context, id object.ID) (map[string][]byte, error) {
	live, err := a.client.Get(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", id, err)
	}
	if live == nil {
		return nil, nil
	}
	return live.Data()
}

// noteStorage tells the operator where Helm's records are, unless they are in the addon's namespace.
func noteStorage(addon *v1.Addon, storage string) {
	if storage != addon.Spec.Namespace {
		metav1.SetMetaDataAnnotation(&addon.ObjectMeta, adoption.StorageAnnotation, storage)
	}
}
