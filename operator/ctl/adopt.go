package ctl

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/setup/adopt"
	"ballast.sh/ballast/operator/internal/core/author"
)

func adoptCommand(connection *cluster.Flags) *cobra.Command {
	var a adopt.Options
	cmd := &cobra.Command{
		Use:   "adopt NAME | --all | -f FILE",
		Short: "Print an Addon that takes over a HelmRelease, a Helm release or a running addon",
		Long: `Print an Addon that takes over an addon that is already running, and matches what runs.

If Flux has a HelmRelease called NAME, the Addon gets its chart, credentials, values, valuesFrom,
patches, dependsOn and ignore rules, and warnings name whatever has no equivalent. If there is a
Helm release called NAME, the Addon gets its chart, version and values. Otherwise NAME must be a
built-in chart. Its values are then read from the live objects, and any setting that has no value
becomes a patch.

Standard error lists what applying the Addon would change, and how to stop the previous installer.
It exits 1 and prints no Addon if that would take away an address, a password, or something that a
workload uses.

--all does that for every HelmRelease and Helm release. -f and -k convert the HelmReleases in
files, or the one called NAME, with no cluster: the files must have their sources too. Both print
the Addons that they can, and exit 1 if one is missing or, from files, lacks a patch.

Values that are in the release's Secrets, or that look like credentials, are not printed. They go
into the Secret NAME-secret-values, which the Addon reads. That Secret, or the one of --save-values,
is all that is written to the cluster. With files, you make it yourself.`,
		Example: `  # CoreDNS from kubeadm, EKS or a manifest
  addonctl adopt coredns | kubectl apply -f -

  # A Helm release
  addonctl adopt grafana -n monitoring --repository https://charts.example.com > grafana.yaml

  # All of a cluster's releases, and the HelmReleases in Git
  addonctl adopt --all > addons.yaml
  addonctl adopt -k infrastructure/production > addons.yaml`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeBuiltin,
	}
	format := output.Flag(cmd)
	reason := reasonFlag(cmd)
	flags := cmd.Flags()
	source := files.AddFlags(cmd)
	flags.Lookup("filename").Usage = "A `file` or folder with HelmReleases and their sources, or - for standard input; may be repeated"
	flags.BoolVar(&a.All, "all", false, "Adopt every HelmRelease and Helm release")
	flags.StringVarP(&a.Namespace, "namespace", "n", "",
		"The addon's namespace (default: any for a release, kube-system for a built-in chart); with files, that of objects which name none")
	flags.StringVar(&a.Release, "release", "", "The `name` of the Helm release, if it is not NAME")
	flags.StringVar(&a.Chart, "chart", "", "Use the built-in chart with this `name`, even if there is a Helm release")
	flags.StringArrayVar(&a.Repositories, "repository", nil,
		"The https://, http:// or oci:// `URL` of the repository with the release's chart; of several, the first that has it")
	flags.BoolVar(&a.PlainHTTP, "plain-http", false, "Connect to an oci:// registry without TLS")
	flags.BoolVar(&a.SaveValues, "save-values", false, "Put all the values in the Secret NAME-values, instead of printing them")
	flags.BoolVar(&a.ShowSecrets, "show-secrets", false, "Print secret values in the Addon, where all who can read Addons will see them")
	cmd.MarkFlagsMutuallyExclusive("chart", "repository")
	for _, several := range []string{"all", "filename", "kustomize"} {
		cmd.MarkFlagsMutuallyExclusive(several, "chart", "release")
	}
	for _, offline := range []string{"filename", "kustomize"} {
		cmd.MarkFlagsMutuallyExclusive(offline, "all")
		cmd.MarkFlagsMutuallyExclusive(offline, "save-values")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.Name = strings.Join(args, "")
		addons, err := runAdopt(cmd, connection, source, a)
		if len(addons) == 0 {
			return err
		}
		if *reason != "" {
			for _, addon := range addons {
				metav1.SetMetaDataAnnotation(&addon.ObjectMeta, author.CauseAnnotation, reason.String())
			}
		}
		if a.Name != "" && len(addons) == 1 {
			return cmp.Or(cmp.Or(*format, output.YAML).Encode(cmd.OutOrStdout(), addons[0]), err)
		}
		return cmp.Or(output.Objects(cmd.OutOrStdout(), *format, addons), err)
	}
	return cmd
}

func runAdopt(cmd *cobra.Command, connection *cluster.Flags, source *files.Flags, options adopt.Options) ([]*v1.Addon, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	notes := output.New(cmd.ErrOrStderr())
	if source.Given() {
		set, err := source.Lenient(cmd.InOrStdin(), "")
		if err != nil {
			return nil, err
		}
		return adopt.FromFiles(cmd.Context(), set, options, notes)
	}
	if named := options.Name != ""; named == options.All {
		return nil, exit.Usage.Errorf("give one of NAME, --all and -f")
	}
	conn, err := connection.Connect()
	if err != nil {
		return nil, err
	}
	defer output.ShowProgress(cmd, "Comparing the live objects with the chart")()
	return adopt.Run(cmd.Context(), conn, options, notes)
}
