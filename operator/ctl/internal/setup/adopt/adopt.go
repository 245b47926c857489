// Package adopt answers `addonctl adopt`: it writes an Addon that matches a Helm release, or an addon that is running.
package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/revision/capture"
)

// Options are the command's argument and flags.
type Options struct {
	Name, Namespace, Release, Chart, Repository string
	PlainHTTP, SaveValues, ShowSecrets          bool
}

// adopter is one run.
type adopter struct {
	Options

	cluster *cluster.Conn
	env     capture.Env
	notes   *output.Printer
}

// Validate checks what needs no cluster.
func (a Options) Validate() error {
	for _, name := range []string{a.Name, cmp.Or(a.Release, a.Name)} {
		if len(name) > names.LongestRelease || len(validation.IsDNS1123Subdomain(name)) > 0 {
			return exit.Usage.Errorf("%q is not a valid name: use at most %d lower-case letters, digits, dots and dashes", name, names.LongestRelease)
		}
	}
	scheme, _, _ := strings.Cut(a.Repository, "://")
	if a.Repository != "" && scheme != "https" && scheme != "http" && scheme != "oci" {
		return exit.Usage.Errorf("--repository takes a URL that starts with https://, http:// or oci://, not one of Helm's aliases")
	}
	if a.Chart != "" {
		_, err := files.FindBuiltin(a.Chart, "")
		return err
	}
	return nil
}

// Run returns the Addon. It prints to notes what applying that would change, and how to stop the previous installer.
func Run(ctx context.Context, conn *cluster.Conn, options Options, notes *output.Printer) (*v1.Addon, error) {
	a := &adopter{Options: options, cluster: conn, notes: notes}
	renderer := addons.NewRenderer()
	defer renderer.Close()
	var err error
	if a.env, err = capture.Connect(ctx, a.cluster.Config, renderer); err != nil {
		return nil, err
	}
	addon := &v1.Addon{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "Addon"},
		ObjectMeta: metav1.ObjectMeta{Name: a.Name},
	}
	result, err := a.capture(ctx, &addon.Spec)
	if err != nil {
		return nil, err
	}
	if err := a.refuse(result); err != nil {
		return nil, err
	}
	if err := a.withholdValues(ctx, &result, &addon.Spec); err != nil {
		return nil, err
	}
	if err := result.Fill(&addon.Spec); err != nil {
		return nil, err
	}
	a.advise(result)
	return addon, nil
}

// capture prefers Helm's record, and fills in the parts of the spec that only a release has.
func (a *adopter) capture(ctx context.Context, spec *v1.AddonSpec) (capture.Result, error) {
	if a.Chart != "" {
		return a.captureOverRelease(ctx)
	}
	name := cmp.Or(a.Release, a.Name)
	release, err := a.findRelease(ctx, name)
	if err != nil {
		return capture.Result{}, err
	}
	if release != nil {
		return a.captureRelease(ctx, *release, spec)
	}
	missing := fmt.Sprintf("there is no Helm release %q in %s", name, cmp.Or(a.Namespace, "any namespace"))
	if a.Release != "" || a.Repository != "" {
		return capture.Result{}, exit.Usage.Errorf("%s", missing)
	}
	if _, err := files.FindBuiltin(a.Name, ""); err != nil {
		return capture.Result{}, exit.Usage.Errorf("%s, and %w", missing, err)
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
	a.Namespace = result.Namespace
	release, err := a.findRelease(ctx, a.Name)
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
