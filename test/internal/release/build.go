// Package release builds the static binaries that users receive.
package release

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"ballast.sh/ballast/test/internal/tools"
)

const versionPackage = "ballast.sh/ballast/operator/internal/version"

// Platform is a GOOS and a GOARCH.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "/" + p.Arch }

// ParsePlatforms reads a list such as "linux/amd64,darwin/arm64".
func ParsePlatforms(list string) ([]Platform, error) {
	var platforms []Platform
	for _, item := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		parts := strings.Split(item, "/")
		if len(parts) != 2 || parts[0] == "" || parts[1] == "" {
			return nil, fmt.Errorf("platform %q is not OS/ARCH, such as linux/arm64", item)
		}
		platforms = append(platforms, Platform{OS: parts[0], Arch: parts[1]})
	}
	if len(platforms) == 0 {
		return nil, fmt.Errorf("%q lists no platform", list)
	}
	return platforms, nil
}

// Binary is a built program.
type Binary struct {
	Platform Platform
	// Version is what the program says of itself.
	Version string
	Data    []byte
}

// Options change a build. The zero value is what users receive.
type Options struct {
	// Version defaults to the one that Go records.
	Version string
	// Image is the operator's image that addonctl installs by default, as REPOSITORY:TAG@DIGEST.
	Image string
	// KeepPaths leaves -trimpath to GOFLAGS. It is for tests: the build then shares its cache with theirs,
	// where a different setting would compile every dependency again.
	KeepPaths bool
}

// Build compiles cmd/PROGRAM, static and stripped.
func Build(ctx context.Context, program string, platform Platform, o Options) (Binary, error) {
	dir, err := os.MkdirTemp("", "ballast-release-")
	if err != nil {
		return Binary{}, err
	}
	defer os.RemoveAll(dir)

	path, version := filepath.Join(dir, program), o.Version
	ldflags := fmt.Sprintf("-ldflags=-s -w -X %[1]s.version=%[2]s -X %[1]s.image=%[3]s", versionPackage, version, o.Image)
	args := []string{"build", ldflags, "-o", path}
	if !o.KeepPaths {
		args = append(args, "-trimpath")
	}
	env := []string{"GOOS=" + platform.OS, "GOARCH=" + platform.Arch}
	if err := tools.Go(ctx, env, append(args, "./cmd/"+program)...); err != nil {
		return Binary{}, fmt.Errorf("building %s for %s: %w", program, platform, err)
	}
	if version == "" {
		info, err := buildinfo.ReadFile(path)
		if err != nil {
			return Binary{}, err
		}
		version = strings.Replace(info.Main.Version, "(devel)", "dev", 1)
	}
	data, err := os.ReadFile(path)
	return Binary{Platform: platform, Version: strings.ReplaceAll(version, "+", "-"), Data: data}, err
}
