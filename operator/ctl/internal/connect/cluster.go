package connect

import (
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/version"
)

// Cluster holds the clients for one cluster. They share a connection, and need no discovery.
type Cluster struct {
	// Context is the cluster's name in the kubeconfig, if it has one.
	Context string
	// Namespace is the operator's.
	Namespace string
	Config    *rest.Config

	Addons   *AddonClient
	Kube     kubernetes.Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface

	http *http.Client
}

// NewCluster makes the clients. It sends no request.
func NewCluster(config *rest.Config, operatorNamespace string) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "addonctl/" + version.String()
	config.QPS = -1 // the server's own flow control is the limit
	config.WarningHandler = rest.NoWarnings{}
	if config.Timeout == 0 {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return impatient{next, answerTimeout} })
	}
	c := &Cluster{Namespace: operatorNamespace, Config: config}
	var err error
	if c.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, err
	}
	if c.Kube, err = kubernetes.NewForConfigAndClient(config, c.http); err != nil {
		return nil, err
	}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(config, c.http); err != nil {
		return nil, err
	}
	if c.Metadata, err = metadata.NewForConfigAndClient(config, c.http); err != nil {
		return nil, err
	}
	if c.Addons, err = newAddonClient(config, c.http); err != nil {
		return nil, err
	}
	return c, nil
}

// Client returns a controller-runtime client that knows Addons and the built-in kinds.
// Unlike the others, it runs discovery when it first meets a kind.
func (c *Cluster) Client() (client.Client, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	return client.New(c.Config, client.Options{Scheme: scheme, HTTPClient: c.http})
}
