package apiversions

import (
	"k8s.io/apimachinery/pkg/util/version"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// Tested is the newest minor version of Kubernetes that the built-in charts are tested on.
const Tested = 34

// ParseFlag reads --kube-version. The result always has a patch number, and keeps a suffix such as -eks-4096722, which some charts look for.
func ParseFlag(text string) (*version.Version, error) {
	v, err := version.Parse(text)
	if err != nil || v.Major() != 1 || v.Minor() == 0 {
		return nil, exit.Usage.Errorf("--kube-version takes a version of Kubernetes such as 1.35 or v1.35.2, and not %q", text)
	}
	return v.WithPatch(v.Patch()), nil
}
