package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"ballast.sh/ballast/addons/egress"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/process/controllers"
	"ballast.sh/ballast/operator/internal/process/datadir"
	"ballast.sh/ballast/operator/internal/process/probepod"
	"ballast.sh/ballast/operator/internal/version"
)

// Main runs addon-operator with the arguments that follow the program's name, until SIGTERM or SIGINT.
// It returns the exit code: 0 after a graceful stop, 1 if it could not start, 2 for wrong usage.
func Main(args []string) int {
	return MainWithClock(args, clock.RealClock{})
}

// MainWithClock is Main on a clock that a test can move.
func MainWithClock(args []string, clock clock.WithTickerAndDelayedExecution) int {
	return command(args, clock, os.Stdout, os.Stderr)
}

func command(args []string, clock clock.WithTickerAndDelayedExecution, stdout, stderr io.Writer) int {
	if len(args) > 0 && args[0] == datadir.Command {
		return datadir.Main(args[1:], stderr)
	}
	if len(args) > 0 && args[0] == names.ProbeCommand {
		return probepod.Main(args[1:], stderr)
	}
	s, err := parseFlags(args, os.Getenv("KUBERNETES_SERVICE_HOST") != "" && os.Getenv("KUBECONFIG") == "")
	if err == nil {
		s.Logger, err = newLogger(stderr, s.logFormat, s.logLevel)
	}
	switch {
	case err != nil:
		_, _ = fmt.Fprintf(stderr, "addon-operator: %v\nRun addon-operator --help to list the flags.\n", err)
		return 2
	case s.help:
		_, _ = io.WriteString(stdout, help(s.inCluster))
	case s.version:
		_, _ = fmt.Fprintln(stdout, "addon-operator", version.String())
	default:
		s.Clock = clock
		if err := runUntilSignal(s); err != nil {
			s.Logger.Error(err, "Cannot run")
			return 1
		}
	}
	return 0
}

func runUntilSignal(s settings) error {
	// client-go makes its own transports.
	if err := egress.ExtendNoProxy(); err != nil {
		return err
	}
	config, err := loadConfig(s)
	if err != nil {
		return err
	}
	s.Config = config
	klog.SetLoggerWithOptions(s.Logger, klog.ContextualLogger(true))
	ctrllog.SetLogger(controllers.LibraryLogger(s.Logger))

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	// With the handler gone, a second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	go manageMemory(ctx)
	return Run(ctx, s.Options)
}

func loadConfig(s settings) (*rest.Config, error) {
	if s.inCluster {
		config, err := rest.InClusterConfig()
		if err != nil {
			return nil, fmt.Errorf("reading the pod's ServiceAccount: %w", err)
		}
		return config, nil
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = s.kubeconfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: s.context}
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; give --kubeconfig or set KUBECONFIG")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return config, nil
}
