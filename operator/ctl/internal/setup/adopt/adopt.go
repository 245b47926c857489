// Package adopt answers `addonctl adopt`: it writes an Addon that matches a HelmRelease, a Helm release or a running addon.
package adopt

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/setup/adopt/flux"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/revision/capture"
)

// Options are the command's argument and flags.
type Options struct {
	Name, Namespace, Release, Chart         string
	Repositories                            []string
	All, PlainHTTP, SaveValues, ShowSecrets bool
}

// adopter is one run. With several releases, Name is that of the Addon that it is working on. With files, it has no cluster.
type adopter struct {
	Options

	cluster *cluster.Conn
	client  *kube.Client
	env     capture.Env
	fetcher *addons.Fetcher
	flux    flux.Objects
	notes   *output.Printer
}

// Validate checks what needs no cluster.
func (a Options) Validate() error {
	for _, name := range []string{a.Name, a.Release} {
		if name == "" {
			continue
		}
		if len(name) > names.LongestRelease || len(validation.IsDNS1123Subdomain(name)) > 0 {
			return exit.Usage.Errorf("%q is not a valid name: use at most %d lower-case letters, digits, dots and dashes", name, names.LongestRelease)
		}
	}
	for _, repository := range a.Repositories {
		scheme, _, _ := strings.Cut(repository, "://")
		if !slices.Contains([]string{"https", "http", "oci"}, scheme) {
			return exit.Usage.Errorf("--repository takes a URL that starts with https://, http:// or oci://, not one of Helm's aliases")
		}
	}
	if a.Chart != "" {
		_, err := files.FindBuiltin(a.Chart, "")
		return err
	}
	return nil
}

// Run returns the Addons. It prints to notes what applying them would change, and how to stop the previous installer.
// With All, it returns those that it could adopt also if there is an error.
func Run(ctx context.Context, conn *cluster.Conn, options Options, notes *output.Printer) ([]*v1.Addon, error) {
	client, err := kube.Connect(ctx, conn.Config)
	if err != nil {
		return nil, err
	}
	renderer := addons.NewRenderer()
	defer renderer.Close()
	a := &adopter{Options: options, cluster: conn, client: client, env: capture.EnvOf(client, renderer), fetcher: addons.NewFetcher(), notes: notes}
	if err := a.readFlux(ctx); err != nil {
		return nil, err
	}
	if a.All {
		return a.all(ctx)
	}
	addon, err := a.adopt(ctx, func(addon *v1.Addon) (capture.Result, error) { return a.capture(ctx, addon) })
	if err != nil {
		return nil, err
	}
	return []*v1.Addon{addon}, nil
}

func (a *adopter) newAddon() *v1.Addon {
	return &v1.Addon{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "Addon"},
		ObjectMeta: metav1.ObjectMeta{Name: a.Name},
	}
}

// adopt makes one Addon from what read captures. That also fills in the parts of the Addon that a result lacks.
func (a *adopter) adopt(ctx context.Context, read func(*v1.Addon) (capture.Result, error)) (*v1.Addon, error) {
	addon := a.newAddon()
	result, err := read(addon)
	if err != nil {
		return nil, err
	}
	if err := a.refuse(result, addon.Spec.Chart); err != nil {
		return nil, err
	}
	if err := a.withholdValues(ctx, &result, &addon.Spec); err != nil {
		return nil, err
	}
	if err := result.Fill(&addon.Spec); err != nil {
		return nil, err
	}
	a.advise(ctx, result, addon.Spec)
	return addon, nil
}

// capture takes NAME to be a HelmRelease, or else a Helm release, or else a built-in chart.
func (a *adopter) capture(ctx context.Context, addon *v1.Addon) (capture.Result, error) {
	if a.Chart != "" {
		return a.captureOverRelease(ctx)
	}
	from, err := a.findHelmRelease()
	if err != nil {
		return capture.Result{}, err
	}
	if from != nil {
		if a.Release == "" && a.Name == from.Metadata.Name {
			a.Name = a.addonName(*from)
			addon.Name = a.Name
		}
		return a.captureHelmRelease(ctx, *from, addon)
	}
	result, err := a.captureRelease(ctx, a.Namespace, cmp.Or(a.Release, a.Name), addon)
	if !errors.Is(err, errNoRelease) || a.Release != "" {
		return result, err
	}
	if len(a.Repositories) > 0 {
		return result, exit.Usage.Errorf("%w%s", err, a.suggestRelease(ctx))
	}
	if _, notBuiltin := files.FindBuiltin(a.Name, ""); notBuiltin != nil {
		return result, exit.Usage.Errorf("%w%s, and %w", err, a.suggestRelease(ctx), notBuiltin)
	}
	return a.captureBuiltin(ctx, a.Name)
}

// captureOverRelease uses the built-in chart that --chart names. If there is a Helm release called NAME,
// the operator will prune those of its objects that the chart does not render.
func (a *adopter) captureOverRelease(ctx context.Context) (capture.Result, error) {
	result, err := a.captureBuiltin(ctx, a.Chart)
	if err != nil {
		return result, err
	}
	release, _, err := a.findRelease(ctx, result.Namespace, a.Name)
	if release != nil {
		err = result.Supersede(ctx, a.env, *release)
	}
	return result, err
}

func (a *adopter) captureBuiltin(ctx context.Context, chart string) (capture.Result, error) {
	result, err := capture.Builtin(ctx, a.env, chart, cmp.Or(a.Namespace, metav1.NamespaceSystem))
	if errors.Is(err, capture.ErrNotRunning) {
		return result, exit.Usage.Errorf("%w", err)
	}
	return result, err
}
