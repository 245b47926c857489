// Package ctl is addonctl. Its files declare the commands, and the packages under internal do the work.
package ctl

import (
	"context"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/cmdline"
)

//go:generate go test -run TestReferencePagesAreCurrent . -update

// Main runs addonctl with the arguments that follow the program's name, and returns its exit code.
func Main(args []string) int {
	// client-go logs the errors that it also returns.
	klog.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	return int(run(ctx, args, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) exit.Code {
	root := newRoot(stdout, stderr)
	started := false
	onStart(root, func() { started = true })

	cmd, err := execute(ctx, root, args)
	if err == nil {
		return exit.Yes
	}
	p := output.New(stderr)
	printError(p, err)
	if !started {
		p.Linef("See `%s --help`.", cmd.CommandPath())
		return exit.Usage
	}
	return exit.CodeOf(err)
}

// execute runs the command that the arguments name, unless they give two values to a flag that holds one.
func execute(ctx context.Context, root *cobra.Command, args []string) (*cobra.Command, error) {
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args in place of nil
	prepare := root.PersistentPreRun
	root.PersistentPreRunE = func(cmd *cobra.Command, names []string) error {
		prepare(cmd, names)
		if cmd.DisableFlagParsing {
			return nil // It is the shell that asks, to complete a line.
		}
		return cmdline.RefuseRepeats(cmd.Flags(), args)
	}
	return root.ExecuteContextC(ctx)
}

func newRoot(stdout, stderr io.Writer) *cobra.Command {
	cobra.EnableCommandSorting = false // the most used come first
	root := &cobra.Command{
		Use:   "addonctl",
		Short: "Inspect and control the addons that Ballast manages",
		Long: `Inspect and control the addons that Ballast manages.

Exit codes:
  0  success
  1  the answer is no: an addon is not ready, files differ, a blocker or a fight was found, or there are no Addons
  2  wrong usage, or an unknown name
  3  timed out
  4  the answer is unknown, such as when the cluster cannot be reached`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(stdout)
	root.SetErr(stderr)
	connection := cluster.AddFlags(root.PersistentFlags())
	root.PersistentPreRun = func(_ *cobra.Command, names []string) { connection.Names = names }
	_ = root.RegisterFlagCompletionFunc("context", connection.CompleteContexts) // the flag was just added

	addGroup(root, "See what is happening:",
		statusCommand(connection), watchCommand(connection), waitCommand(connection), checkCommand(connection),
		historyCommand(connection), uiCommand(connection), blameCommand(connection),
		revisionsCommand(connection), getCommand(connection), logCommand(connection))
	addGroup(root, "Work on Addon files, without a cluster:", templateCommand(connection), lintCommand(connection), outdatedCommand(connection))
	addGroup(root, "Make a change:",
		diffCommand(connection), preflightCommand(connection), rolloutCommand(connection), freezeCommand(connection), unfreezeCommand(connection))
	addGroup(root, "Respond to an incident:",
		suspendCommand(connection), keepCommand(connection), resumeCommand(connection), retryCommand(connection), rollbackCommand(connection))
	addGroup(root, "Set up:",
		installCommand(connection), uninstallCommand(connection), imagesCommand(connection), catalogCommand(),
		adoptCommand(connection), migrateCommand(connection),
		notifyCommand(connection))
	root.AddCommand(versionCommand(connection))
	addCompletion(root)
	// Twenty connection flags under every command would bury its own.
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(),
		"Global Flags:\n{{.InheritedFlags.FlagUsages | trimTrailingWhitespaces}}",
		"{{if .Parent.HasPersistentFlags | and .Parent.HasParent}}{{.Parent.PersistentFlags.FlagUsages}}\n{{end}}"+
			"It also takes --operator-namespace and kubectl's connection flags; see `addonctl --help`.", 1))
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	cmd, _, _ := root.Find([]string{"completion"}) // it was just added
	cmd.Short = "Print a shell's completion script"
	cmd.Long = `Print the script that completes commands, flags, contexts and the names of addons, for bash, zsh,
fish or powershell. Each shell's own help says how to install it permanently.`
	cmd.Example = "  source <(addonctl completion bash)"
}

// onStart calls notify before any command's work. Cobra's own errors have no type, so
// any error that comes before that call is treated as wrong usage.
func onStart(cmd *cobra.Command, notify func()) {
	if !cmd.Runnable() && cmd.HasParent() {
		// Cobra answers a misspelt subcommand with help and success, unless its parent can run.
		cmd.Args = cobra.NoArgs
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	if work := cmd.RunE; work != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			notify()
			return work(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		onStart(child, notify)
	}
}

func printError(p *output.Printer, err error) {
	message := strings.TrimSpace(strings.ReplaceAll(err.Error(), "\n\t", "\n  "))
	if message == "" {
		return
	}
	lines := strings.Split(message, "\n")
	p.Linef("%s %s", p.Paint(output.Red, "Error:"), lines[0])
	for _, line := range lines[1:] {
		p.Linef("%s", line)
	}
}
