package ctl

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/release"
)

func notifyCommand(connection *cluster.Flags) *cobra.Command {
	test := &cobra.Command{
		Use:   "test [NAME]",
		Short: "Send a test notification from the operator",
		Long: `Ask the operator to send a test message through the named notifier, or through all of them.
A notifier is a Secret in the operator's namespace with the label ballast.sh/notifier=true.
Exits 1 if a message is not delivered.`,
		Example: "  addonctl notify test on-call",
		Args:    cobra.MaximumNArgs(1),
	}
	format, timeout := output.Flag(test), acknowledgeTimeout
	timeoutFlag(test, &timeout, "How long to wait for the operator")
	test.RunE = func(cmd *cobra.Command, args []string) error {
		conn, err := connection.Connect()
		if err != nil {
			return err
		}
		stop := output.ShowProgress(cmd, "Waiting for the operator to send the message")
		results, err := release.Test(cmd.Context(), conn, strings.Join(args, ""), timeout)
		stop()
		if err != nil {
			return err
		}
		err = format.Print(cmd.OutOrStdout(), output.Items(results), func(p *output.Printer) {
			for _, result := range results {
				p.Linef("%s: %s", result.Name, result.Message)
			}
		})
		if err == nil && slices.ContainsFunc(results, func(r release.NotifierResult) bool { return !r.Delivered }) {
			return exit.No.Silently()
		}
		return err
	}
	cmd := &cobra.Command{Use: "notify", Short: "Test notifications to Slack or a webhook"}
	cmd.AddCommand(test)
	return cmd
}
