package setup

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyOldVersionsAreRefused(t *testing.T) {
	for version, supported := range map[string]bool{
		"v1.9.11": false, "v1.23.17-eks-a59e1f0": false,
		"v1.24.0-rc.1": true, "v1.24.3": true, "v1.30.2+k3s1": true, "v1.100.0": true,
	} {
		if err := checkVersion(version); (err == nil) != supported {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func TestTheWarningIsForAHostPathOnAReplaceableNode(t *testing.T) {
	provider := func(id string) corev1.Node { return corev1.Node{Spec: corev1.NodeSpec{ProviderID: id}} }
	for name, test := range map[string]struct {
		node     corev1.Node
		hostPath string
		warns    bool
	}{
		"bare metal":   {provider(""), "/log", false},
		"kind":         {provider("kind://docker/kind/kind-control-plane"), "/log", false},
		"a cloud":      {provider("aws:///eu-west-1a/i-1"), "/log", true},
		"a PVC":        {provider("aws:///eu-west-1a/i-1"), "", false},
		"Cluster API":  {corev1.Node{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"cluster.x-k8s.io/machine": "m"}}}, "/log", true},
		"no cloud yet": {corev1.Node{Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized"}}}}, "/log", true},
	} {
		if got := storageWarning(test.hostPath, []corev1.Node{provider(""), test.node}); (got != "") != test.warns {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestAMissingImageIsBlamedOnlyOnTheCurrentPod(t *testing.T) {
	spec := func(image string) corev1.PodSpec {
		return corev1.PodSpec{Containers: []corev1.Container{{Image: image}}}
	}
	deployment := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: corev1.PodTemplateSpec{Spec: spec("new")}}}
	// The init container is the first to need the image.
	pulling := corev1.PodStatus{InitContainerStatuses: []corev1.ContainerStatus{
		{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}},
	}}
	if got := rolloutObstacle(deployment, []corev1.Pod{{Spec: spec("new"), Status: pulling}}); !strings.Contains(got, "kind load image-archive") {
		t.Errorf("the current pod: %q", got)
	}
	if got := rolloutObstacle(deployment, []corev1.Pod{{Spec: spec("old"), Status: pulling}}); got != "" {
		t.Errorf("a pod on its way out: %q", got)
	}
}
