// Package cluster turns kubectl's connection flags into clients for one cluster, or for a fleet that is asked at once.
package cluster

import (
	"net/http"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/deadline"
	"ballast.sh/ballast/operator/internal/version"
)

// answerTimeout keeps one silent server from hanging a pipeline.
var answerTimeout = 30 * time.Second

// Conn holds the clients for one cluster. They share a connection, and need no discovery.
type Conn struct {
	// Context is the cluster's name in the kubeconfig, if it has one.
	Context string
	// InFleet is set if the command's flags select a fleet, of which this is one cluster.
	InFleet bool
	// Namespace is the operator's.
	Namespace string
	Config    *rest.Config

	Addons   *kube.AddonClient
	Kube     kubernetes.Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface

	// names are those of the Addons to read for someone who may not list them.
	names []string
}

// newConn makes the clients. It sends no request.
func newConn(config *rest.Config, operatorNamespace string) (*Conn, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "addonctl/" + version.String()
	config.QPS = -1 // the server's own flow control is the limit
	config.WarningHandler = rest.NoWarnings{}
	if config.Timeout == 0 {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return deadline.Transport{Next: next, Timeout: answerTimeout, Patient: true}
		})
	}
	c := &Conn{Namespace: operatorNamespace, Config: config}
	shared, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	if c.Kube, err = kubernetes.NewForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	if c.Metadata, err = metadata.NewForConfigAndClient(config, shared); err != nil {
		return nil, err
	}
	if c.Addons, err = kube.NewAddonClient(config, shared); err != nil {
		return nil, err
	}
	return c, nil
}
