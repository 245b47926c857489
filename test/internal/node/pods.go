package node

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
)

// StopAnnotation says how long a running pod takes to stop, as in 3s, whatever its grace period. Without it, a pod stops at once.
const StopAnnotation = "test.ballast.sh/stop"

const workers = 4

// The indexes of the pods.
const (
	byNode = "node"
	byHarm = "harm"
)

// SetRule has a rule decide what becomes of a namespace's pods, those that run already too. Nil removes it.
func (p *Pool) SetRule(namespace string, rule Rule) {
	p.mu.Lock()
	p.rules[namespace] = rule
	p.mu.Unlock()
	p.revisit(namespace)
}

// LeaveScheduling has the pool leave the pods that have no node to a real scheduler, or bind them itself again.
func (p *Pool) LeaveScheduling(leave bool) {
	p.mu.Lock()
	p.scheduled = leave
	p.mu.Unlock()
	p.revisitIndexed(byNode, "")
}

func (p *Pool) fateOf(pod *corev1.Pod) Fate {
	if fate := p.harmTo(pod); fate != ByImage {
		return fate
	}
	p.mu.Lock()
	rule := p.rules[pod.Namespace]
	p.mu.Unlock()
	if rule == nil {
		return ByImage
	}
	return rule(pod)
}

func (p *Pool) revisit(namespace string) {
	for _, item := range p.pods.List() {
		if namespace == metav1.NamespaceAll || item.(*corev1.Pod).Namespace == namespace {
			p.queue.Add(cache.MetaObjectToName(item.(*corev1.Pod)))
		}
	}
}

func (p *Pool) revisitIndexed(index, value string) {
	for _, pod := range p.indexed(index, value) {
		p.queue.Add(cache.MetaObjectToName(pod))
	}
}

func (p *Pool) indexed(index, value string) []*corev1.Pod {
	items, _ := p.pods.ByIndex(index, value) // This fails only for an index that does not exist.
	pods := make([]*corev1.Pod, len(items))
	for i, item := range items {
		pods[i] = item.(*corev1.Pod)
	}
	return pods
}

func (p *Pool) watchPods(ctx context.Context) {
	informer := informers.NewPodInformer(p.client, metav1.NamespaceAll, 0, cache.Indexers{
		byNode: func(pod any) ([]string, error) { return []string{pod.(*corev1.Pod).Spec.NodeName}, nil },
		byHarm: func(pod any) ([]string, error) { return harmsOf(pod.(*corev1.Pod)), nil },
	})
	p.pods = informer.GetIndexer()
	p.queue = workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, time.Second))
	// This fails only on an informer that has stopped.
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    p.changed,
		UpdateFunc: func(_, pod any) { p.changed(pod) },
		DeleteFunc: p.changed,
	})
	go informer.RunWithContext(ctx)
	for range workers {
		p.workers.Go(func() { p.work(ctx) })
	}
}

// changed queues a pod, and whatever it may have begun or ceased to harm.
func (p *Pool) changed(item any) {
	if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = missed.Obj
	}
	pod := item.(*corev1.Pod)
	p.queue.Add(cache.MetaObjectToName(pod))
	switch harms := harmsOf(pod); {
	case slices.Contains(harms, BreaksDNS):
		p.revisit(metav1.NamespaceAll)
	case len(harms) > 0:
		p.revisitNode(pod.Spec.NodeName)
	}
}

func (p *Pool) work(ctx context.Context) {
	for {
		key, stopped := p.queue.Get()
		if stopped {
			return
		}
		var err error
		if key.Namespace == "" {
			err = p.reportNode(ctx, key.Name)
		} else {
			err = p.advance(ctx, key)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			p.queue.AddRateLimited(key)
		} else {
			p.queue.Forget(key)
		}
		p.queue.Done(key)
	}
}

// advance takes a pod one step through its life. The write brings it back for the next.
func (p *Pool) advance(ctx context.Context, key cache.ObjectName) error {
	item, exists, err := p.pods.GetByKey(key.String())
	if !exists {
		return err
	}
	pod := item.(*corev1.Pod)
	switch node := p.stateOf(pod.Spec.NodeName); {
	case node == removed:
		return p.remove(ctx, pod)
	case node == lost:
		return p.report(ctx, pod, func(next *corev1.Pod) { setCondition(&next.Status, corev1.PodReady, "NodeNotReady", metav1.Now()) })
	case node == dead:
		return nil
	case pod.DeletionTimestamp != nil:
		return p.stop(ctx, pod)
	case pod.Spec.NodeName == "":
		return p.schedule(ctx, pod)
	case pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed:
		return nil
	default:
		return p.run(ctx, pod)
	}
}

// stop removes a pod that was deleted, once it has had the time that StopAnnotation gives it.
func (p *Pool) stop(ctx context.Context, pod *corev1.Pod) error {
	takes, err := time.ParseDuration(pod.Annotations[StopAnnotation])
	if err != nil || pod.Status.Phase != corev1.PodRunning {
		return p.remove(ctx, pod)
	}
	grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
	if left := time.Until(pod.DeletionTimestamp.Add(takes - grace)); left > 0 {
		p.queue.AddAfter(cache.MetaObjectToName(pod), left)
		return nil
	}
	return p.remove(ctx, pod)
}

func (p *Pool) remove(ctx context.Context, pod *corev1.Pod) error {
	return p.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID},
	})
}

func (p *Pool) schedule(ctx context.Context, pod *corev1.Pod) error {
	p.mu.Lock()
	scheduled := p.scheduled
	p.mu.Unlock()
	switch {
	case scheduled:
		return nil
	case p.fateOf(pod) == StayUnscheduled:
		return p.run(ctx, pod)
	default:
		return p.bind(ctx, pod)
	}
}

func (p *Pool) bind(ctx context.Context, pod *corev1.Pod) error {
	node := pinnedNode(pod)
	if node == "" {
		node = p.nextNode()
	}
	if node == "" {
		return nil // Resize brings the pod back.
	}
	return p.client.CoreV1().Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: node},
	}, metav1.CreateOptions{})
}

// pinnedNode returns the node that a DaemonSet made the pod for, or "".
func pinnedNode(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return ""
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn {
				return field.Values[0]
			}
		}
	}
	return ""
}

// run gives a pod the status of its fate.
func (p *Pool) run(ctx context.Context, pod *corev1.Pod) error {
	fate := p.fateOf(pod)
	if fate == GetNoNetwork && pod.Spec.NodeName != "" {
		if err := p.warnOfSandbox(ctx, pod); err != nil {
			return err
		}
	}
	return p.report(ctx, pod, func(next *corev1.Pod) { SetStatus(next, fate, metav1.Now()) })
}

func (p *Pool) warnOfSandbox(ctx context.Context, pod *corev1.Pod) error {
	now := metav1.Now()
	_, err := p.client.CoreV1().Events(pod.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: string(pod.UID)},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Source:         corev1.EventSource{Component: "kubelet", Host: pod.Spec.NodeName},
		Type:           corev1.EventTypeWarning,
		Reason:         "FailedCreatePodSandBox",
		Message:        "Failed to create pod sandbox: failed to setup network for sandbox: no IP addresses available",
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// report writes a change to a pod's status, unless it changes nothing.
func (p *Pool) report(ctx context.Context, pod *corev1.Pod, change func(*corev1.Pod)) error {
	next := pod.DeepCopy()
	change(next)
	if equality.Semantic.DeepEqual(pod.Status, next.Status) {
		return nil
	}
	_, err := p.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, next, metav1.UpdateOptions{})
	return err
}
