package trial

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyWhatCannotPassIsBlamedOnTheRevision(t *testing.T) {
	for _, test := range []struct {
		reason, message string
		want            Stage
	}{
		{"ErrImagePull", "failed to pull and unpack image: 429 Too Many Requests", Starting},
		{"ImagePullBackOff", `Back-off pulling image "web:2"`, Starting},
		{"ImagePullBackOff", `Back-off pulling image "web:2": ErrImagePull: rpc error: code = NotFound desc = web:2: not found`, CannotStart},
		{"ErrImagePull", "reading manifest 2 in web: manifest unknown", CannotStart},
		{"InvalidImageName", "", CannotStart},
		{"CreateContainerConfigError", `secret "key" not found`, CannotStart},
	} {
		waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: test.reason, Message: test.message}}
		pod := corev1.Pod{Spec: corev1.PodSpec{NodeName: "node"}, Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: waiting}}}}
		if got := ProgressOf(&pod); got.Stage != test.want {
			t.Errorf("%s, %s: got %+v, want stage %d", test.reason, test.message, got, test.want)
		}
	}
}

func TestASandboxOrAVolumeThatIsSlowToComeIsWaitedFor(t *testing.T) {
	for _, test := range []struct {
		reason, message string
		want            Stage
	}{
		{"FailedCreatePodSandBox", "failed to assign an IP address to container", Starting},
		{"FailedMount", "driver name secrets-store.csi.k8s.io not found in the list of registered CSI drivers", Starting},
		{"FailedMount", `MountVolume.SetUp failed for volume "conf" : configmap "conf" not found`, CannotStart},
	} {
		events := []corev1.Event{{Source: corev1.EventSource{Component: "kubelet"}, Reason: test.reason, Message: test.message}}
		if got, failed := StartFailure(events, false); !failed || got.Stage != test.want || !strings.Contains(got.Detail, test.message) {
			t.Errorf("%s: got %+v, want stage %d", test.message, got, test.want)
		}
		if got, _ := StartFailure(events, true); strings.Contains(got.Detail, test.message) {
			t.Errorf("a masked revision shows %q", got.Detail)
		}
	}
}

// A real kubelet gives the first sequence when the CNI's configuration names a missing plugin.
func TestASandboxHasFailedUntilTheKubeletGetsPastIt(t *testing.T) {
	for reasons, want := range map[string]bool{
		"FailedCreatePodSandBox SandboxChanged":         true,
		"FailedCreatePodSandBox SandboxChanged Pulling": false,
		"SandboxChanged": false,
	} {
		var events []corev1.Event
		for i, reason := range strings.Fields(reasons) {
			events = append(events, corev1.Event{Source: corev1.EventSource{Component: "kubelet"}, Reason: reason, LastTimestamp: metav1.Unix(int64(i), 0)})
		}
		if _, failed := StartFailure(events, false); failed != want {
			t.Errorf("after %s: failed is %t, want %t", reasons, failed, want)
		}
	}
}
