// Package version says which build of Ballast is running.
package version

import (
	"runtime/debug"
	"strings"
)

// version is set with -ldflags "-X ballast.sh/ballast/operator/internal/version.version=v1.2.3".
var version string

// image is set in the same way, and only in a release's addonctl.
var image string

// Image returns the operator's image of this release, as REPOSITORY:TAG@DIGEST. It is empty in a build from source.
func Image() string { return image }

// String returns the version given to the linker, else the one that Go recorded, else "dev".
// It is safe in a user agent, a label value and an image tag.
func String() string {
	recorded := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = info.Main.Version
	}
	return choose(version, recorded)
}

func choose(linked, recorded string) string {
	for _, v := range []string{linked, recorded} {
		if v != "" && v != "(devel)" {
			// Go marks a changed work tree with "+dirty", and no tag or label may hold a plus.
			return strings.ReplaceAll(v, "+", "-")
		}
	}
	return "dev"
}
