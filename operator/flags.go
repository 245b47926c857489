package operator

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"ballast.sh/ballast/operator/internal/cmdline"
	"ballast.sh/ballast/operator/internal/core/names"
)

const usage = `addon-operator keeps a Kubernetes cluster's addons at their declared state.

Usage:
  addon-operator [flags]

In a pod, and with no kubeconfig named, it uses the pod's ServiceAccount, stands for election,
and serves metrics and probes on every interface. Anywhere else it stays on loopback, holds no
election, and exits if an elected operator is running. Give 0 as an address to turn that
listener off.

Flags:
%s`

// settings is what the command line says.
type settings struct {
	Options
	kubeconfig, context string
	logFormat, logLevel string
	copySize            resource.QuantityValue
	help, version       bool
	inCluster           bool
}

// parseFlags reads the command line. inPod says whether a ServiceAccount is there to fall back on.
func parseFlags(args []string, inPod bool) (settings, error) {
	s, flags := defineFlags(false)
	if err := flags.Parse(args); err != nil {
		return settings{}, err
	}
	if err := cmdline.RefuseRepeats(flags, args); err != nil {
		return settings{}, err
	}
	// Whether a kubeconfig is named decides the other flags' defaults.
	if inPod && s.kubeconfig == "" && s.context == "" {
		s, flags = defineFlags(true)
		if err := flags.Parse(args); err != nil {
			return settings{}, err
		}
	}
	if flags.NArg() > 0 {
		return settings{}, fmt.Errorf("unexpected argument %q; there are only flags", flags.Arg(0))
	}
	if s.copySize.Sign() < 0 {
		return settings{}, fmt.Errorf("--history-copy-size is %s; give a size such as 16Mi, or 0 to keep no copy", &s.copySize)
	}
	s.HistoryCopyBytes = cmp.Or(s.copySize.Value(), -1)
	return *s, s.check()
}

func defineFlags(inCluster bool) (*settings, *pflag.FlagSet) {
	s := &settings{inCluster: inCluster}
	host, dataDir := "127.0.0.1", "ballast-data"
	if inCluster {
		host = ""
		dataDir = "/var/lib/ballast"
	}
	f := pflag.NewFlagSet("addon-operator", pflag.ContinueOnError)
	f.SetOutput(io.Discard)
	f.SortFlags = false
	f.StringVar(&s.kubeconfig, "kubeconfig", "", "kubeconfig `file` (default $KUBECONFIG, then the pod's ServiceAccount, then ~/.kube/config)")
	f.StringVar(&s.context, "context", "", "`name` of the kubeconfig context (default the current one)")
	f.StringVar(&s.Namespace, "namespace", names.Namespace, "`name` of the namespace for the lease, the history token and the revisions")
	f.StringVar(&s.ClusterName, "cluster-name", "", "`name` of the cluster in notifications (default the UID of the namespace kube-system)")
	f.StringVar(&s.ProbeImage, "probe-image", "", "the operator's own `image`, for the pods that check the cluster's network and DNS")
	f.StringSliceVar(&s.ProbePullSecrets, "probe-pull-secrets", nil, "`names` of the Secrets with which that image is pulled")
	f.StringVar(&s.DataDir, "data-dir", dataDir, "`folder` for the event log, events.db; in a pod, /var/lib/ballast")
	f.StringVar(&s.HistoryAddr, "history-addr", names.HistoryAddress, "loopback `address` that serves history to addonctl")
	s.copySize.Quantity = *resource.NewQuantity(defaultCopyBytes, resource.BinarySI)
	f.Var(&s.copySize, "history-copy-size", "largest `size` of the copy of history in the API server; 0 keeps none")
	f.StringVar(&s.MetricsAddr, "metrics-addr", host+":19472", "`address` that serves /metrics")
	f.StringVar(&s.HealthAddr, "health-addr", host+":19473", "`address` that serves /healthz and /readyz")
	f.BoolVar(&s.LeaderElect, "leader-elect", inCluster, "write only while holding the Lease named ballast (default true in a pod)")
	f.DurationVar(&s.LeaseDuration, "lease-duration", defaultLease, "how long a standby waits for a silent leader")
	f.DurationVar(&s.RequestTimeout, "request-timeout", defaultRequestTimeout, "how long the API server may take to answer; watches stay open")
	f.IntVar(&s.Concurrency, "concurrency", defaultConcurrency, "how many addons are worked on at once")
	f.StringVar(&s.logFormat, "log-format", "text", "`format` of log lines: text or json")
	f.StringVar(&s.logLevel, "log-level", "info", "`level` of detail: info, or debug to add bookkeeping")
	f.BoolVar(&s.Pprof, "pprof", false, "serve /debug/pprof/ beside /metrics, with no authentication")
	f.BoolVar(&s.version, "version", false, "print the version")
	f.BoolVarP(&s.help, "help", "h", false, "print this help")
	return s, f
}

func help(inCluster bool) string {
	_, flags := defineFlags(inCluster)
	return fmt.Sprintf(usage, flags.FlagUsagesWrapped(100))
}
