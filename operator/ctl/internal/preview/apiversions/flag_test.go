package apiversions

import (
	"testing"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func TestKubeVersionFlagTakesWhatServersReport(t *testing.T) {
	for text, want := range map[string]string{
		"1.35": "1.35.0", "v1.35.2": "1.35.2", "1.35+": "1.35.0", "v1.33.5-eks-4096722": "1.33.5-eks-4096722", "v1.34.1+k3s1": "1.34.1+k3s1",
	} {
		if got, err := ParseFlag(text); err != nil || got.String() != want {
			t.Errorf("ParseFlag(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "next", "1", "35", "1.0", "2.1"} {
		if got, err := ParseFlag(text); exit.CodeOf(err) != exit.Usage {
			t.Errorf("ParseFlag(%q) = %v, %v; want a usage error", text, got, err)
		}
	}
}
