package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Canary says how an upgrade tries a DaemonSet's new pod on one node, before the others get it.
type Canary struct {
	// NodeSelector has the labels of the nodes that may go first.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Duration is how long the new pod must stay ready, with no harm to its node. It defaults to 30s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	Duration *metav1.Duration `json:"duration,omitempty"`
	// Skip turns canaries off.
	Skip bool `json:"skip,omitempty"`
}

// CanaryStatus is how far one DaemonSet's canary has come.
type CanaryStatus struct {
	// Object is the DaemonSet.
	Object ObjectRef `json:"object"`
	// Node is the one that goes first.
	Node string `json:"node,omitempty"`
	// LostNode is one that was chosen before, and was then drained or deleted.
	LostNode string `json:"lostNode,omitempty"`
	// Pod is the name of the new pod on the node, once there is one.
	Pod string `json:"pod,omitempty"`
	// TemplateHash is that pod's controller-revision-hash.
	TemplateHash string `json:"templateHash,omitempty"`
	// Verdict is Passed, or Unverified if the canary was skipped. A canary that fails is in failure.
	Verdict Verdict `json:"verdict,omitempty"`
	// Message says why it was skipped.
	Message string `json:"message,omitempty"`
}
