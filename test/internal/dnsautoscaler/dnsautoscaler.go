// Package dnsautoscaler runs the real cluster-proportional-autoscaler as its Deployment says to: with those
// arguments, that ConfigMap and that ServiceAccount. The program itself always listens on :8080, so this
// drives its packages instead.
package dnsautoscaler

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubernetes-sigs/cluster-proportional-autoscaler/cmd/cluster-proportional-autoscaler/options"
	"github.com/kubernetes-sigs/cluster-proportional-autoscaler/pkg/autoscaler/controller/plugin"
	"github.com/kubernetes-sigs/cluster-proportional-autoscaler/pkg/autoscaler/k8sclient"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/poll"
)

// Manager is the autoscaler's field manager, which the API server takes from its program's name.
const Manager = "cluster-proportional-autoscaler"

// logOnce sends the packages' logging to a file that goes away with the first cluster.
var logOnce sync.Once

// Autoscaler scales its target when Poll or Run says so.
type Autoscaler struct {
	config *options.AutoScalerConfig
	client k8sclient.K8sClient

	mu      sync.Mutex
	stopped atomic.Bool
}

// Start waits for the autoscaler's Deployment and its permissions. It scales nothing yet.
func Start(ctx context.Context, c *cluster.Cluster, namespace, deployment string) (*Autoscaler, error) {
	logOnce.Do(func() { _ = flag.Set("log_dir", c.Dir) }) // glog defines the flag, and any text is valid.
	a := &Autoscaler{}
	var client kubernetes.Interface
	err := poll.Until(ctx, time.Minute, func() (err error) {
		client, err = a.signIn(ctx, c, namespace, deployment)
		return err
	})
	if err == nil {
		a.client, err = k8sclient.NewK8sClient(client, a.config.Namespace, a.config.Target, a.config.NodeLabels)
	}
	if err != nil {
		return nil, fmt.Errorf("start the autoscaler of Deployment %s/%s: %w", namespace, deployment, err)
	}
	return a, nil
}

func (a *Autoscaler) signIn(ctx context.Context, c *cluster.Cluster, namespace, name string) (kubernetes.Interface, error) {
	deployment, err := c.Clientset.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	pod := deployment.Spec.Template.Spec
	if a.config, err = configOf(pod.Containers[0], namespace); err != nil {
		return nil, err
	}
	user, err := c.ServiceAccount(ctx, namespace, serviceAccountOf(pod))
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(user.Config)
	config.UserAgent = Manager
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return parkingTransport{next, &a.stopped} })
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	// NewK8sClient would wait forever for a list that is forbidden.
	_, err = client.CoreV1().Nodes().List(ctx, metav1.ListOptions{Limit: 1})
	return client, err
}

// Poll is one turn of the autoscaler's loop: count the nodes, read the parameters, and scale.
func (a *Autoscaler) Poll() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopped.Load() {
		return errors.New("the autoscaler has stopped")
	}
	size, err := a.client.GetClusterStatus()
	if err != nil {
		return err
	}
	parameters, err := a.client.FetchConfigMap(a.config.Namespace, a.config.ConfigMap)
	if apierrors.IsNotFound(err) && a.config.DefaultParams != nil {
		parameters, err = a.client.CreateConfigMap(a.config.Namespace, a.config.ConfigMap, a.config.DefaultParams)
	}
	if err != nil {
		return err
	}
	controller, err := plugin.EnsureController(nil, parameters)
	if err != nil {
		return err
	}
	replicas, err := controller.GetExpectedReplicas(size)
	if err != nil {
		return err
	}
	return a.client.UpdateReplicas(replicas)
}

// Run polls in the background until Stop. Like the real program, it carries on after an error.
func (a *Autoscaler) Run(period time.Duration) {
	go func() {
		for ; !a.stopped.Load(); time.Sleep(period) {
			_ = a.Poll()
		}
	}()
}

// Stop returns once the autoscaler will write no more.
func (a *Autoscaler) Stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stopped.Store(true)
}

// parkingTransport holds every request once the autoscaler has stopped. Its node informer
// has no other way to stop, and would go on dialling a cluster that is gone.
type parkingTransport struct {
	next    http.RoundTripper
	stopped *atomic.Bool
}

func (t parkingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.stopped.Load() {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	return t.next.RoundTrip(request)
}
