package ctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/revision/capture"
)

// adopter is one run of adopt.
type adopter struct {
	name, namespace, release, chart, repository string
	plainHTTP, saveValues, showSecrets          bool

	cluster *cluster.Conn
	env     capture.Env
	notes   *output.Printer
}

func adoptCommand(connection *cluster.Flags) *cobra.Command {
	var a adopter
	cmd := &cobra.Command{
		Use:   "adopt NAME",
		Short: "Print an Addon that takes over a Helm release or a running addon",
		Long: `Print an Addon that takes over an addon that is already running, and matches what runs.

If there is a Helm release called NAME, the Addon gets its chart, version and values. Otherwise
NAME must be a built-in chart. Its values are then read from the live objects, and any setting that
has no value becomes a patch.

Standard error lists what applying the Addon would change, and how to stop the previous installer.
It exits 1 and prints no Addon if that would take away an address, a password, or something that a
workload uses.

Values that are in the release's Secrets, or that look like credentials, are not printed. They go
into the Secret NAME-secret-values, which the Addon reads. That Secret, or the one of --save-values,
is all that is written to the cluster.`,
		Example: `  # CoreDNS from kubeadm, EKS or a manifest
  addonctl adopt coredns | kubectl apply -f -

  # A Helm release
  addonctl adopt grafana -n monitoring --repository https://charts.example.com > grafana.yaml`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeBuiltin,
	}
	format, reason, flags := output.Flag(cmd), reasonFlag(cmd), cmd.Flags()
	flags.StringVarP(&a.namespace, "namespace", "n", "", "The addon's namespace (default: any for a release, kube-system for a built-in chart)")
	flags.StringVar(&a.release, "release", "", "The `name` of the Helm release, if it is not NAME")
	flags.StringVar(&a.chart, "chart", "", "Use the built-in chart with this `name`, even if there is a Helm release")
	flags.StringVar(&a.repository, "repository", "", "The https://, http:// or oci:// `URL` of the repository with the release's chart")
	flags.BoolVar(&a.plainHTTP, "plain-http", false, "Connect to an oci:// registry without TLS")
	flags.BoolVar(&a.saveValues, "save-values", false, "Put all the values in the Secret NAME-values, instead of printing them")
	flags.BoolVar(&a.showSecrets, "show-secrets", false, "Print secret values in the Addon, where all who can read Addons will see them")
	cmd.MarkFlagsMutuallyExclusive("chart", "release")
	cmd.MarkFlagsMutuallyExclusive("chart", "repository")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		a.name, a.notes = args[0], output.New(cmd.ErrOrStderr())
		if err := a.validate(); err != nil {
			return err
		}
		if a.cluster, err = connection.Connect(); err != nil {
			return err
		}
		stop := showProgress(cmd, "Comparing the live objects with the chart")
		addon, err := a.run(cmd.Context())
		stop()
		if err != nil {
			return err
		}
		if *reason != "" {
			metav1.SetMetaDataAnnotation(&addon.ObjectMeta, author.CauseAnnotation, reason.String())
		}
		return cmp.Or(*format, output.YAML).Encode(cmd.OutOrStdout(), addon)
	}
	return cmd
}

func (a *adopter) validate() error {
	for _, name := range []string{a.name, cmp.Or(a.release, a.name)} {
		if len(name) > names.LongestRelease || len(validation.IsDNS1123Subdomain(name)) > 0 {
			return exit.Usage.Errorf("%q is not a valid name: use at most %d lower-case letters, digits, dots and dashes", name, names.LongestRelease)
		}
	}
	scheme, _, _ := strings.Cut(a.repository, "://")
	if a.repository != "" && scheme != "https" && scheme != "http" && scheme != "oci" {
		return exit.Usage.Errorf("--repository takes a URL that starts with https://, http:// or oci://, not one of Helm's aliases")
	}
	if a.chart != "" {
		_, err := findBuiltin(a.chart, "")
		return err
	}
	return nil
}

func (a *adopter) run(ctx context.Context) (*v1.Addon, error) {
	renderer := addons.NewRenderer()
	defer renderer.Close()
	var err error
	if a.env, err = capture.Connect(ctx, a.cluster.Config, renderer); err != nil {
		return nil, err
	}
	addon := &v1.Addon{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1.GroupVersion.String(), Kind: "Addon"},
		ObjectMeta: metav1.ObjectMeta{Name: a.name},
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
	if a.chart != "" {
		return a.captureOverRelease(ctx)
	}
	name := cmp.Or(a.release, a.name)
	release, err := a.findRelease(ctx, name)
	if err != nil {
		return capture.Result{}, err
	}
	if release != nil {
		return a.captureRelease(ctx, *release, spec)
	}
	missing := fmt.Sprintf("there is no Helm release %q in %s", name, cmp.Or(a.namespace, "any namespace"))
	if a.release != "" || a.repository != "" {
		return capture.Result{}, exit.Usage.Errorf("%s", missing)
	}
	if _, err := findBuiltin(a.name, ""); err != nil {
		return capture.Result{}, exit.Usage.Errorf("%s, and %w", missing, err)
	}
	return a.captureBuiltin(ctx, a.name)
}

// captureOverRelease uses the built-in chart that --chart names. If there is a Helm release called NAME,
// the operator will prune those of its objects that the chart does not render.
func (a *adopter) captureOverRelease(ctx context.Context) (capture.Result, error) {
	result, err := a.captureBuiltin(ctx, a.chart)
	if err != nil {
		return result, err
	}
	a.namespace = result.Namespace
	release, err := a.findRelease(ctx, a.name)
	if release != nil {
		err = result.Supersede(ctx, a.env, *release)
	}
	return result, err
}

func (a *adopter) captureBuiltin(ctx context.Context, chart string) (capture.Result, error) {
	result, err := capture.Builtin(ctx, a.env, chart, cmp.Or(a.namespace, metav1.NamespaceSystem))
	if errors.Is(err, capture.ErrNotRunning) {
		return result, exit.Usage.Errorf("%w", err)
	}
	return result, err
}
