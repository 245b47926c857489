package setup

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/version"
)

const podSecurityLabel = "pod-security.kubernetes.io/enforce"

// manifests are one install's objects, other than the CRD.
type manifests struct {
	namespace *unstructured.Unstructured
	record    *unstructured.Unstructured
	// chart is in the order to apply it.
	chart []*unstructured.Unstructured
	// pod is the operator's.
	pod corev1.PodSpec
}

func render(ctx context.Context, settings Settings, namespace, kubeVersion string) (manifests, error) {
	objects, err := renderChart(ctx, settings, namespace, kubeVersion)
	if err != nil {
		return manifests{}, err
	}
	m := manifests{namespace: namespaces.object("", namespace)}
	for _, rendered := range objects {
		if rendered.Early {
			continue
		}
		if err := m.add(rendered); err != nil {
			return manifests{}, fmt.Errorf("reading the chart's %s: %w", rendered.Ref, err)
		}
	}
	if m.needsPrivilege() {
		m.namespace.SetLabels(map[string]string{names.Label: name, podSecurityLabel: "privileged"})
	}
	m.record, err = encodeRecord(settings, namespace)
	return m, err
}

func renderChart(ctx context.Context, settings Settings, namespace, kubeVersion string) ([]addons.Object, error) {
	values, err := settings.withDefaultImage(version.Image())
	if err != nil {
		return nil, err
	}
	archive, err := addons.Pack(charts.Ballast())
	if err != nil {
		return nil, err
	}
	renderer := addons.NewRenderer()
	defer renderer.Close()
	output, err := renderer.Render(ctx, addons.Input{
		Archive: archive, Values: values, Namespace: namespace, ReleaseName: name, Revision: 1,
		Cluster: addons.Cluster{Version: kubeVersion, APIs: servedAPIs()},
	})
	if refusal, ok := errors.AsType[*addons.Error](err); ok && !refusal.Temporary {
		return nil, exit.Usage.Errorf("%w\n--show-values lists the settings, and --set KEY=null removes one that an earlier install set", err)
	}
	return output.Objects, err
}

func (m *manifests) add(rendered addons.Object) error {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(rendered.JSON); err != nil {
		return err
	}
	labels := object.GetLabels()
	labels[managedByLabel] = fieldManager
	object.SetLabels(labels)
	m.chart = append(m.chart, object)
	if object.GetKind() != deployments.kind {
		return nil
	}
	var deployment appsv1.Deployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &deployment, true); err != nil {
		return exit.Usage.Errorf("the settings give an invalid pod spec: %w", err)
	}
	m.pod = deployment.Spec.Template.Spec
	return nil
}

func (m manifests) image() string { return m.pod.Containers[0].Image }

// hostPath is empty when the log is on a PVC.
func (m manifests) hostPath() string {
	for _, volume := range m.pod.Volumes {
		if volume.HostPath != nil {
			return volume.HostPath.Path
		}
	}
	return ""
}

func (m manifests) needsPrivilege() bool {
	return m.pod.HostNetwork || m.hostPath() != "" || m.pod.SecurityContext.SELinuxOptions != nil
}
