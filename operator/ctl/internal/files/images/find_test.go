package images

import "testing"

func TestTheSuffixOfKubeVersionIsDropped(t *testing.T) {
	for flag, want := range map[string]string{"1.34": "v1.34.0", "v1.33.5-eks-4096722": "v1.33.5"} {
		if _, got, err := target(t.Context(), nil, flag, nil); err != nil || got != want {
			t.Errorf("--kube-version %s gives %q (error: %v), want %s", flag, got, err, want)
		}
	}
}
