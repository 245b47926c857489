package adopt

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/setup/adopt/flux"
	"ballast.sh/ballast/operator/internal/revision/capture"
)

// FromFiles returns an Addon for each HelmRelease in some files, or for the one called NAME. It needs no cluster.
// With an error, it still returns those that it could convert.
func FromFiles(ctx context.Context, set *files.Set, options Options, notes *output.Printer) ([]*v1.Addon, error) {
	a := &adopter{Options: options, notes: notes, fetcher: addons.NewFetcher()}
	a.All = options.Name == ""
	b := &batch{notes: notes}
	for _, fault := range set.Faults {
		b.fail(exit.Usage.Errorf("%s: %w", fault.Place, fault.Err))
	}
	for _, skipped := range set.Skipped {
		notes.Warnf("%s", skipped)
	}
	for _, found := range set.Flux {
		err := found.Err
		if err == nil {
			err = a.flux.Add(found.JSON, a.Namespace)
		}
		if err != nil {
			b.fail(exit.Usage.Errorf("%s: %w", found.Place, err))
		}
	}
	for _, from := range a.flux.Releases {
		a.Name = a.addonName(from)
		if a.All || options.Name == from.Metadata.Name || options.Name == a.Name {
			b.add(from.String(), a.Name, func() (*v1.Addon, error) { return a.convertFile(ctx, set, from) })
		}
	}
	if len(b.addons) == 0 && b.code == exit.Yes {
		return nil, exit.Usage.Errorf("the files have no %s", strings.TrimSpace("HelmRelease "+options.Name))
	}
	notes.Linef("\nSuspend each HelmRelease before you delete it, or Flux uninstalls it. `addonctl diff` shows what its Addon would change.")
	return b.result()
}

// convertFile returns both an Addon and an error if that Addon is incomplete.
func (a *adopter) convertFile(ctx context.Context, set *files.Set, from flux.HelmRelease) (*v1.Addon, error) {
	copies := 0
	for _, other := range a.flux.Releases {
		if other.Metadata.Name == from.Metadata.Name && slices.Contains([]string{"", from.Metadata.Namespace}, other.Metadata.Namespace) {
			copies++
		}
	}
	switch {
	case copies > 1:
		return nil, exit.Usage.Errorf("it is in the files more than once, as with a base and its overlay; give one kustomization with -k")
	case from.Metadata.Namespace == "":
		return nil, exit.Usage.Errorf("it names no namespace; give --namespace, or its kustomization with -k")
	}
	chart, err := a.chartOf(ctx, from, nil)
	if err != nil {
		return nil, err
	}
	if chart.Name == "" {
		return nil, exit.Usage.Errorf("its chart's name is in its source, which is not in the files")
	}
	addon := a.newAddon()
	converted := a.convert(from, chart, nil, addon)
	noteStorage(addon, from.StorageNamespace())
	if slices.ContainsFunc(addon.Spec.ValuesFrom, func(s v1.ValuesSource) bool { return s.TargetPath != "" }) {
		a.notes.Warnf("an Addon reads the text for a targetPath as a plain string, also if it is true, false, a number or in quotes.")
	}
	result := capture.Result{
		Chart: chart.Name, Version: a.exactVersion(ctx, set, addon), Namespace: addon.Spec.Namespace,
		Values: converted.Values, Patches: addon.Spec.Patches,
	}
	if from.AddsDigest() && !strings.Contains(result.Version, "+") {
		a.notes.Warnf("Flux adds a digest to this chart's version, and pods with that in a label restart without it. " +
			"To keep them, copy status.history[0].chartVersion of the live HelmRelease to chart.version.")
	}
	if err := a.withholdValues(ctx, &result, &addon.Spec); err != nil {
		return nil, err
	}
	if err := result.Fill(&addon.Spec); err != nil {
		return nil, err
	}
	if converted.Incomplete {
		return addon, exit.No.Errorf("add what is left out before you apply the Addon")
	}
	return addon, nil
}

func isExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v"))
	return err == nil
}

// exactVersion turns a range into the version that Flux would choose today. If it cannot, the range stays, on which the Addon
// stalls: with no version at all, it would upgrade to the newest.
func (a *adopter) exactVersion(ctx context.Context, set *files.Set, addon *v1.Addon) string {
	wanted := addon.Spec.Chart.Version
	if isExact(wanted) || strings.Contains(wanted, "${") {
		return wanted
	}
	newest, err := a.newestInRange(ctx, set, addon)
	if err != nil {
		a.notes.Warnf("chart.version must be exact: replace %q with the version that runs. %v", wanted, err)
		return wanted
	}
	a.notes.Warnf("an Addon follows no range, so %q became %s, which is the newest in it. Check that this is the version that runs.", wanted, newest)
	return newest
}

func (a *adopter) newestInRange(ctx context.Context, set *files.Set, addon *v1.Addon) (string, error) {
	chart := addon.Spec.Chart
	constraint, err := semver.NewConstraint(chart.Version)
	if err != nil {
		return "", err
	}
	onlyChart := &v1.Addon{Spec: v1.AddonSpec{Chart: v1.Chart{SecretRef: chart.SecretRef}}}
	sources, _ := set.SourcesOf(onlyChart) // A Secret in Git is mostly encrypted. The repository then says what it lacks.
	credentials, _ := sources.Secret(onlyChart, chart.SecretRef)
	versions, err := a.fetcher.Releases(ctx, chart, credentials)
	if err != nil {
		return "", err
	}
	for _, version := range slices.Backward(versions) {
		if parsed, err := semver.NewVersion(version); err == nil && constraint.Check(parsed) {
			return version, nil
		}
	}
	return "", errors.New("the repository has no release in that range")
}
