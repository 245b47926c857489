package ctl

import (
	"time"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/setup"
)

type installFlags struct {
	setup.Options
	image      string
	given      setup.Given
	showValues bool
	reason     *reason
}

func installCommand(connection *cluster.Flags) *cobra.Command {
	var f installFlags
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install or upgrade Ballast's operator",
		Long: `Install or upgrade Ballast's operator, from the chart that is built into addonctl.

The settings of the last install are kept, and those given now are merged over them.

An addonctl from a release knows the operator's image. One that was built from source needs --image
the first time, and "make image" builds that. An image without a tag gets addonctl's version as its
tag. Either way, running a newer addonctl upgrades the operator.`,
		Example: `  # Install or upgrade, with an addonctl from a release
  addonctl install

  # Use an image of your own
  addonctl install --image registry.example.com/ballast

  # Change one setting, and keep the rest
  addonctl install --set storage.pvc.enabled=true

  # Print the manifests instead
  addonctl install -o yaml`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.image, "image", "", "The operator's image, as REPOSITORY[:TAG][@DIGEST], instead of the release's")
	flags.StringArrayVarP(&f.given.Files, "values", "f", nil, "A values `file`, as for helm install -f, or - for standard input; may be repeated")
	flags.StringArrayVar(&f.given.Sets, "set", nil, "One setting, as KEY=VALUE; KEY=null restores its default; may be repeated")
	flags.BoolVar(&f.Reset, "reset-values", false, "Discard the settings of the last install")
	flags.BoolVar(&f.showValues, "show-values", false, "Print every setting with its default, and do nothing else")
	flags.BoolVar(&f.Adopt, "adopt", false, "Take over an operator that Helm or another tool installed")
	flags.BoolVar(&f.Wait, "wait", true, "Wait until the operator is running")
	flags.DurationVar(&f.Timeout, "timeout", 3*time.Minute, "How long to wait for the operator to start")
	format := output.Flag(cmd)
	f.reason = reasonFlag(cmd)
	flags.Lookup("output").Usage = "Print the manifests as json or yaml, and change nothing"
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return f.run(cmd, connection, *format) }
	return cmd
}

func (f *installFlags) run(cmd *cobra.Command, connection *cluster.Flags, format output.Format) error {
	out, warn := cmd.OutOrStdout(), output.New(cmd.ErrOrStderr())
	if f.showValues {
		return setup.PrintDefaults(out)
	}
	if cmd.Flags().Changed("image") {
		f.given.Image = &f.image
	}
	if err := f.Parse(f.given, cmd.InOrStdin(), connection.OperatorNamespace); err != nil {
		return err
	}
	if format.Structured() {
		objects, err := setup.Manifests(cmd.Context(), connection, f.Options, warn)
		if err != nil {
			return err
		}
		return output.Objects(out, format, objects)
	}
	conn, err := connection.Connect()
	if err != nil {
		return err
	}
	f.Author = f.reason.annotations(cmd.Context(), conn)
	defer output.ShowProgress(cmd, "Installing the operator")()
	return setup.Install(cmd.Context(), conn, f.Options, output.New(out), warn)
}
