// Package node stands in for the scheduler and for every node's kubelet. No container runs:
// it writes the status that one would have, and serves port-forward and logs.
package node

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

// Pool is the nodes node-1 to node-N, and the pods on them.
type Pool struct {
	client  kubernetes.Interface
	kubelet *httptest.Server
	pods    cache.Indexer
	// queue has the names of pods, and those of nodes, which have no namespace.
	queue   workqueue.TypedRateLimitingInterface[cache.ObjectName]
	cancel  context.CancelFunc
	workers sync.WaitGroup
	// outputs has what SetOutput was given, by NAMESPACE/POD.
	outputs sync.Map

	mu sync.Mutex
	// nodes keeps those that were removed too.
	nodes map[string]state
	bound int
	// scheduled says that a real scheduler binds the pods.
	scheduled bool
	rules     map[string]Rule
}

// Start returns a pool with no nodes.
func Start(config *rest.Config) (*Pool, error) {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &Pool{
		client: client,
		cancel: cancel,
		nodes:  map[string]state{},
		rules:  map[string]Rule{},
	}
	kubelet := http.NewServeMux()
	kubelet.HandleFunc("/", servePortForward)
	kubelet.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", p.serveOutput)
	p.kubelet = httptest.NewTLSServer(kubelet)
	p.watchPods(ctx)
	p.workers.Go(func() { p.keepRenewing(ctx) })
	return p, nil
}

// SetOutput says what a pod's containers have printed. Without it, they have printed nothing.
func (p *Pool) SetOutput(pod *corev1.Pod, output string) {
	p.outputs.Store(pod.Namespace+"/"+pod.Name, output)
}

func (p *Pool) serveOutput(w http.ResponseWriter, r *http.Request) {
	if output, printed := p.outputs.Load(r.PathValue("namespace") + "/" + r.PathValue("pod")); printed {
		fmt.Fprint(w, output)
	}
}

// Stop leaves the nodes and their pods as they are.
func (p *Pool) Stop() {
	p.cancel()
	p.queue.ShutDown()
	p.workers.Wait()
	p.kubelet.Close()
}
