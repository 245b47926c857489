package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/names"
)

// ErrNoCluster means that neither the flags nor a kubeconfig name a cluster.
var ErrNoCluster = errors.New("no cluster is configured: give --kubeconfig or --context, or set KUBECONFIG")

// Flags are the flags that every command takes. Read them only once a command runs.
type Flags struct {
	// OperatorNamespace is where the operator runs.
	OperatorNamespace string
	// Names are those of the Addons that the command is about, if it names any.
	Names []string

	kube *genericclioptions.ConfigFlags
}

// AddFlags registers kubectl's flags and --operator-namespace. Addons are cluster-scoped, so
// --namespace is left free for the commands that have a use for it.
func AddFlags(set *pflag.FlagSet) *Flags {
	f := &Flags{kube: genericclioptions.NewConfigFlags(false)}
	f.kube.Namespace = nil
	f.kube.CacheDir = nil
	f.kube.AddFlags(set)
	set.StringVar(&f.OperatorNamespace, "operator-namespace", names.Namespace, "The namespace that Ballast's operator runs in")
	return f
}

// Connect returns the cluster that the flags name. It sends no request.
func (f *Flags) Connect() (*Conn, error) {
	return f.ConnectTo(*f.kube.Context)
}

// ConnectTo is Connect for another context of the kubeconfig. It is safe for concurrent use.
func (f *Flags) ConnectTo(context string) (*Conn, error) {
	loader := f.forContext(context).ToRawKubeConfigLoader()
	raw, err := loader.RawConfig()
	if err != nil {
		return nil, exit.Usage.Errorf("reading the kubeconfig: %w", err)
	}
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, exit.Usage.Errorf("reading the kubeconfig: %w", err)
	}
	// With nothing configured, client-go falls back on whatever listens on localhost:8080.
	if config.Host == clientcmd.ClusterDefaults.Server && *f.kube.APIServer == "" && !lists(raw, config.Host) {
		return nil, ErrNoCluster
	}
	cluster, err := newConn(config, f.OperatorNamespace)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	cluster.Context = cmp.Or(context, raw.CurrentContext)
	cluster.names = f.Names
	return cluster, nil
}

// Context is the value of --context.
func (f *Flags) Context() string { return *f.kube.Context }

// Contexts lists the kubeconfig's contexts, sorted.
func (f *Flags) Contexts() ([]string, error) {
	raw, err := f.kube.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, exit.Usage.Errorf("reading the kubeconfig: %w", err)
	}
	return slices.Sorted(maps.Keys(raw.Contexts)), nil
}

func lists(raw clientcmdapi.Config, server string) bool {
	for _, cluster := range raw.Clusters {
		if cluster.Server == server {
			return true
		}
	}
	return false
}

// forContext copies the flags field by field, because ConfigFlags holds locks.
func (f *Flags) forContext(context string) *genericclioptions.ConfigFlags {
	k := f.kube
	return &genericclioptions.ConfigFlags{
		Context: &context, KubeConfig: k.KubeConfig, ClusterName: k.ClusterName, AuthInfoName: k.AuthInfoName,
		APIServer: k.APIServer, TLSServerName: k.TLSServerName, Insecure: k.Insecure, ProxyURL: k.ProxyURL,
		CertFile: k.CertFile, KeyFile: k.KeyFile, CAFile: k.CAFile, BearerToken: k.BearerToken,
		Impersonate: k.Impersonate, ImpersonateUID: k.ImpersonateUID,
		ImpersonateGroup: k.ImpersonateGroup, ImpersonateUserExtra: k.ImpersonateUserExtra,
		Timeout: k.Timeout, DisableCompression: k.DisableCompression,
	}
}

// Namespace is that of the kubeconfig's context, as kubectl would take it.
func (f *Flags) Namespace() (string, error) {
	namespace, _, err := f.kube.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return "", exit.Usage.Errorf("reading the kubeconfig: %w", err)
	}
	return namespace, nil
}
