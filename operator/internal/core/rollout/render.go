package rollout

import (
	"encoding/json"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Render is a chart's output, and what it was rendered for.
type Render struct {
	Spec json.RawMessage `json:"spec,omitempty"`
	// ValuesFrom is what spec.valuesFrom held.
	ValuesFrom []ValuesFile   `json:"valuesFrom,omitempty"`
	Chart      v1.ChartStatus `json:"chart"`
	Signature  v1.Signature   `json:"signature,omitzero"`
	Release    Release        `json:"release"`
	// Entry is the entry of spec.kubernetes that applied, if any.
	Entry v1.KubernetesEntry `json:"entry,omitzero"`
	// KubeVersion and ClusterDigest identify the cluster. APIs are kept only for a chart that asks about them.
	KubeVersion   string `json:"kubeVersion"`
	ClusterDigest string `json:"clusterDigest"`
	APIs          []API  `json:"apis,omitempty"`
	// Secret is set if a secret value may have reached an object that is no Secret.
	Secret bool `json:"secret,omitempty"`
	// Secrets then says which values are made from one. An older release did not find that out.
	Secrets *mask.Secrets `json:"secrets,omitempty"`
	// Generates is set in a fresh render if the chart may have made up values.
	Generates bool `json:"-"`
	// Objects are in the order in which they are applied.
	Objects []object.Manifest `json:"objects"`
	Hooks   []Hook            `json:"hooks,omitempty"`
}

// ValuesFile is one source of values.
type ValuesFile struct {
	Source     string `json:"source"`
	Data       []byte `json:"data"`
	TargetPath string `json:"targetPath,omitempty"`
}

// Release is the chart's .Release.
type Release struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Revision  int64  `json:"revision"`
	Upgrade   bool   `json:"upgrade,omitempty"`
}

// API is a kind that the server had.
type API struct {
	GroupVersion string `json:"groupVersion"`
	Kind         string `json:"kind"`
	Namespaced   bool   `json:"namespaced,omitempty"`
}

// DescribeChart names the chart, its version and its signer.
func (r *Render) DescribeChart() string {
	chart := strings.TrimSpace(r.Chart.Name + " " + r.Chart.Version)
	if r.Signature.Signer != "" {
		chart += ", signed by " + r.Signature.Signer
	}
	return chart
}

// Has reports whether an object is in the render.
func (r *Render) Has(ref v1.ObjectRef) bool {
	return slices.ContainsFunc(r.Objects, func(m object.Manifest) bool { return m.ObjectRef == ref })
}

// All lists the objects and the hooks.
func (r *Render) All() []object.Manifest {
	all := slices.Clone(r.Objects)
	for _, hook := range r.Hooks {
		all = append(all, hook.Manifest)
	}
	return all
}
