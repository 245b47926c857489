package version

import "testing"

func TestVersionPrefersTheLinkerAndFitsATag(t *testing.T) {
	for _, c := range []struct{ linked, recorded, want string }{
		{"v1.2.3", "v0.1.0", "v1.2.3"},
		{"", "v0.1.0", "v0.1.0"},
		{"", "v0.1.1-0.20260102030405-abcdef012345+dirty", "v0.1.1-0.20260102030405-abcdef012345-dirty"},
		{"", "(devel)", "dev"},
		{"", "", "dev"},
	} {
		if got := choose(c.linked, c.recorded); got != c.want {
			t.Errorf("choose(%q, %q) = %q, want %q", c.linked, c.recorded, got, c.want)
		}
	}
}
