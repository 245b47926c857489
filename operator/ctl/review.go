package ctl

import (
	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/connect"
)

func reviewCommands(_ *connect.Flags) []*cobra.Command {
	return nil
}
