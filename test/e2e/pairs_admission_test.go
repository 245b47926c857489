package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/poll"
)

// pairWebhook is the admission of all pairs. It also stands in for the finalizers' controllers, since it hears of each deletion.
type pairWebhook struct {
	// sides has a pairSide for each namespace.
	sides  sync.Map
	called atomic.Bool
}

func (h *harness) startPairWebhook() *pairWebhook {
	h.t.Helper()
	w := &pairWebhook{}
	server := httptest.NewTLSServer(&admission.Webhook{Handler: w})
	h.t.Cleanup(server.Close)
	ca, err := cert.EncodeCertificates(server.Certificate())
	h.check(err)
	h.apply("admin", fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %s}
webhooks:
- name: neighbours.example.com
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  failurePolicy: Ignore # The clean-up outlasts the server.
  timeoutSeconds: 30
  clientConfig: {url: %q, caBundle: %s}
  namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [%s]}]}
  objectSelector: {matchExpressions: [{key: owner, operator: NotIn, values: [helm]}]}
  rules:
  - {apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], scope: Namespaced,
     resources: [configmaps, secrets, serviceaccounts, services, persistentvolumeclaims, deployments, daemonsets, jobs, widgets]}
`, h.name, server.URL, base64Of(string(ca)), ballast.Namespace))
	h.eventually("the webhook to be called", func() error {
		err := h.Client.Create(h.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: h.namespace, Name: "probe"}}, client.DryRunAll)
		if !w.called.Load() {
			return errors.Join(errors.New("a request passed it by"), err)
		}
		return nil
	})
	return w
}

func (w *pairWebhook) Handle(_ context.Context, request admission.Request) admission.Response {
	w.called.Store(true)
	found, _ := w.sides.Load(request.Namespace)
	side, known := found.(pairSide)
	switch {
	case !known:
	case request.Operation == admissionv1.Delete:
		if !*request.DryRun && strings.Contains(string(request.OldObject.Raw), outsideFinalizer) {
			go side.finalize(schema.GroupVersionResource(request.Resource), request.Name)
		}
	case side.pair.neighbours.admission:
		var object objectTree
		if err := json.Unmarshal(request.Object.Raw, &object); err != nil {
			return admission.Denied(err.Error())
		}
		if request.Operation == admissionv1.Create {
			addAtAdmission(request.Kind.Kind, object)
		}
		changeAtAdmission(request.Kind.Kind, object)
		changed, _ := json.Marshal(object) // It was JSON a moment ago.
		return admission.PatchResponseFromRaw(request.Object.Raw, changed)
	}
	return admission.Allowed("")
}

// addAtAdmission is for a new object. Nothing puts back what it adds.
func addAtAdmission(kind string, object objectTree) {
	const name = neighbourMark + "-admitted"
	_ = unstructured.SetNestedField(object, "yes", "metadata", "annotations", name) // Each path leads through maps.
	switch kind {
	case "Deployment", "DaemonSet":
		appendOnce(object, objectTree{"name": name, "image": "proxy:1"}, "spec", "template", "spec", "containers")
		appendOnce(object, objectTree{"key": name, "operator": "Exists"}, "spec", "template", "spec", "tolerations")
	case "ServiceAccount":
		appendOnce(object, objectTree{"name": name}, "imagePullSecrets")
	case "PersistentVolumeClaim":
		mapAt(object, "spec", "resources", "requests")["storage"] = "2Gi" // the least that this storage offers
	}
}

// changeAtAdmission overrules the chart in every write.
func changeAtAdmission(kind string, object objectTree) {
	const mirror = "mirror.example.com/"
	if kind == "ServiceAccount" {
		object["automountServiceAccountToken"] = false
	}
	containers, _ := mapAt(object, "spec", "template", "spec")["containers"].([]any)
	for _, item := range containers {
		container := item.(objectTree)
		container["image"] = mirror + strings.TrimPrefix(fmt.Sprint(container["image"]), mirror)
	}
}

// finalize lets go of a deleted object a moment later. If the chart's operator has been deleted by then, its objects stay for good.
func (s pairSide) finalize(resource schema.GroupVersionResource, name string) {
	time.Sleep(100 * time.Millisecond)
	ctx, objects := s.h.ctx, s.h.cluster.Dynamic.Resource(resource).Namespace(s.h.namespace)
	// If this never succeeds, the pair fails for the object that stays.
	_ = poll.Until(ctx, patience, func() error {
		live, err := objects.Get(ctx, name, metav1.GetOptions{})
		switch {
		case err != nil:
			return client.IgnoreNotFound(err)
		case !strings.Contains(fmt.Sprint(live.GetFinalizers()), outsideFinalizer):
			return nil
		case live.GetDeletionTimestamp() == nil:
			return errors.New("the deletion is still on its way")
		case s.needsOperator && slices.Contains(live.GetFinalizers(), operatorFinalizer):
			if _, err := s.h.cluster.Clientset.AppsV1().Deployments(s.h.namespace).Get(ctx, operatorName, metav1.GetOptions{}); err != nil {
				return client.IgnoreNotFound(err)
			}
		}
		live.SetFinalizers(slices.DeleteFunc(live.GetFinalizers(), func(f string) bool { return strings.HasPrefix(f, outsideFinalizer) }))
		_, err = objects.Update(ctx, live, metav1.UpdateOptions{FieldManager: "platform"})
		return client.IgnoreNotFound(err)
	})
}
