package setup

import (
	"strings"
	"testing"

	"ballast.sh/ballast/operator/internal/version"
)

func TestAReleaseFillsInWhatTheUserLeftOpenOfTheImage(t *testing.T) {
	digest, other := "sha256:"+strings.Repeat("a", 64), "sha256:"+strings.Repeat("b", 64)
	released := image{"r.example:5000/b", "v1.2.3", digest}
	for sets, want := range map[string]image{
		"":                                  released,
		"image.pullPolicy=Always":           released,
		"image.repository=r.example:5000/b": released,
		"image.repository=mirror.example/b": {"mirror.example/b", version.String(), ""},
		"image.tag=v9":                      {released.Repository, "v9", ""},
		"image.digest=" + other:             {released.Repository, "", other},
	} {
		settings, err := given(t, strings.Fields(sets)...).withDefaultImage("r.example:5000/b:v1.2.3@" + digest)
		if err != nil {
			t.Fatalf("%q: %v", sets, err)
		}
		if got, err := settings.image(); got != want {
			t.Errorf("%q gave %v (%v), want %v", sets, got, err, want)
		}
	}
}
