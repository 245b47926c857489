package ctl

import (
	"cmp"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/setup/adopt"
	"ballast.sh/ballast/operator/internal/core/author"
)

func adoptCommand(connection *cluster.Flags) *cobra.Command {
	var a adopt.Options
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
	flags.StringVarP(&a.Namespace, "namespace", "n", "", "The addon's namespace (default: any for a release, kube-system for a built-in chart)")
	flags.StringVar(&a.Release, "release", "", "The `name` of the Helm release, if it is not NAME")
	flags.StringVar(&a.Chart, "chart", "", "Use the built-in chart with this `name`, even if there is a Helm release")
	flags.StringVar(&a.Repository, "repository", "", "The https://, http:// or oci:// `URL` of the repository with the release's chart")
	flags.BoolVar(&a.PlainHTTP, "plain-http", false, "Connect to an oci:// registry without TLS")
	flags.BoolVar(&a.SaveValues, "save-values", false, "Put all the values in the Secret NAME-values, instead of printing them")
	flags.BoolVar(&a.ShowSecrets, "show-secrets", false, "Print secret values in the Addon, where all who can read Addons will see them")
	cmd.MarkFlagsMutuallyExclusive("chart", "release")
	cmd.MarkFlagsMutuallyExclusive("chart", "repository")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.Name = args[0]
		if err := a.Validate(); err != nil {
			return err
		}
		conn, err := connection.Connect()
		if err != nil {
			return err
		}
		stop := output.ShowProgress(cmd, "Comparing the live objects with the chart")
		addon, err := adopt.Run(cmd.Context(), conn, a, output.New(cmd.ErrOrStderr()))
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
