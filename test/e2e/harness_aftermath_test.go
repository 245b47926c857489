package e2e

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/poll"
	"ballast.sh/ballast/test/internal/process"
)

// describe gives the status of the test's Addons, and the operators' last lines about them, which are its history too.
func (h *harness) describe() string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var text strings.Builder
	var addons v1.AddonList
	if err := h.Client.List(ctx, &addons); err != nil {
		fmt.Fprintf(&text, "--- no Addons to show: %v\n", err)
	}
	for _, addon := range addons.Items {
		if !h.sharing || strings.Contains(addon.Name, h.name) {
			status, _ := yaml.Marshal(addon.Status)
			fmt.Fprintf(&text, "--- status of Addon %s, at generation %d\n%s", addon.Name, addon.Generation, status)
		}
	}
	for _, operator := range h.operators {
		lines := slices.DeleteFunc(strings.Split(operator.output(), "\n"), func(line string) bool {
			return h.sharing && operator.Running() && !strings.Contains(line, h.name)
		})
		fmt.Fprintf(&text, "--- last output of %s\n%s\n", operator.User.Name, process.Tail(strings.Join(lines, "\n"), 50))
	}
	if h.describeNodes != nil {
		text.WriteString(h.describeNodes(ctx))
	}
	return text.String()
}

// sweep deletes what was created for the test, as the audit log tells it. Namespaces stay:
// deleting one takes seconds and a request for every kind.
func (h *harness) sweep() {
	ctx := context.Background()
	var err error
	for _, request := range h.creations() {
		err = errors.Join(err, h.remove(ctx, request))
	}
	if !h.sharing {
		err = errors.Join(err, h.cluster.Nodes.Resize(ctx, 1), h.removeEvents(ctx), h.removeCopy(ctx),
			poll.Until(ctx, patience, func() error { return h.leftovers(ctx) }))
	}
	if err != nil {
		h.t.Errorf("clean up: %v", err)
	}
}

// handOver readies a shared test's cluster for the next test, which must find no Addon there, whoever made it, and the real time.
func (h *harness) handOver(borrowed *lazyCluster) error {
	ctx := context.Background()
	var addons v1.AddonList
	err := h.Client.List(ctx, &addons)
	for _, addon := range addons.Items {
		creation := audit.Request{Group: v1.GroupVersion.Group, Version: v1.GroupVersion.Version, Resource: "addons", Name: addon.Name}
		err = errors.Join(err, h.remove(ctx, creation))
	}
	if h.operator.Clock.Ahead() == 0 {
		return errors.Join(err, crashOf(h.operator.Operator))
	}
	// A clock cannot go back, so the next test starts another operator, with no history.
	return errors.Join(err, borrowed.stopOperator(), h.removeCopy(ctx))
}

// creations puts Addons first, so that nothing is repaired, and then the newest, so that a webhook goes before what it guards.
func (h *harness) creations() audit.Requests {
	made := h.audited(h.began).Writes().Where(func(r audit.Request) bool {
		ours := !h.sharing || r.User == h.name || (r.User == h.operator.User.Name && strings.Contains(r.URI+r.Name, h.name))
		return ours && r.Code == http.StatusCreated && r.Name != "" && r.Subresource == "" &&
			r.Resource != "namespaces" && r.Resource != "events" && !strings.HasSuffix(r.Name, ".ballast.sh")
	})
	slices.Reverse(made)
	isAddon := func(r audit.Request) bool { return r.Group == v1.GroupVersion.Group }
	return append(made.Where(isAddon), made.Where(func(r audit.Request) bool { return !isAddon(r) })...)
}

func (h *harness) remove(ctx context.Context, r audit.Request) error {
	resource := h.Dynamic.Resource(schema.GroupVersionResource{Group: r.Group, Version: r.Version, Resource: r.Resource}).Namespace(r.Namespace)
	err := resource.Delete(ctx, r.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	// A CRD's finalizer is the API server's, which is still there to act on it.
	if err == nil && r.Resource != "customresourcedefinitions" {
		_, err = resource.Patch(ctx, r.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
	if apierrors.IsMethodNotSupported(err) || client.IgnoreNotFound(err) == nil {
		return nil
	}
	return fmt.Errorf("delete %s %s: %w", r.Resource, r.Name, err)
}

// removeEvents empties the namespace where those about Addons go, since the next test may use the same names.
func (h *harness) removeEvents(ctx context.Context) error {
	return h.Clientset.CoreV1().Events(metav1.NamespaceDefault).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
}

// leftovers reports what the cluster has yet to collect, and the next exclusive test would trip over.
func (h *harness) leftovers(ctx context.Context) error {
	for _, kind := range []string{"ReplicaSet", "Pod", "CustomResourceDefinition"} {
		resource, err := h.cluster.Resource(kind, metav1.NamespaceAll)
		if err != nil {
			return err
		}
		list, err := resource.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, item := range list.Items {
			if item.GetDeletionTimestamp() != nil || (item.GetNamespace() == metav1.NamespaceSystem && item.GetOwnerReferences() != nil) {
				return fmt.Errorf("%s %s is still there", kind, item.GetName())
			}
		}
	}
	return nil
}
