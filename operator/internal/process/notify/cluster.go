package notify

import (
	"context"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// nameTimeout is short, because a notification waits for it.
const nameTimeout = 2 * time.Second

// clusterName says which cluster a notification is from. Kubernetes has no name for a cluster, so the default is the UID of the
// namespace kube-system, which is also OpenTelemetry's k8s.cluster.uid.
type clusterName struct {
	configured string
	server     client.Reader
	// host is the API server's address. It stands in while the UID cannot be read.
	host string
	uid  atomic.Pointer[string]
}

// get costs a request until one has succeeded.
func (c *clusterName) get(ctx context.Context) string {
	if c.configured != "" {
		return c.configured
	}
	if uid := c.uid.Load(); uid != nil {
		return *uid
	}
	ctx, cancel := context.WithTimeout(ctx, nameTimeout)
	defer cancel()
	var namespace corev1.Namespace
	if err := c.server.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &namespace); err != nil {
		return c.host
	}
	c.uid.Store(new(string(namespace.UID)))
	return string(namespace.UID)
}
