// Command dist builds addonctl and addon-trust for each platform, and writes the archives with their checksums.
// Given the operator's image, it also writes the chart and the manifest that install it.
package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"ballast.sh/ballast/test/internal/archive"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/release"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64"

type options struct {
	platforms, output, license string
	build                      release.Options
}

func main() {
	var o options
	flag.StringVar(&o.platforms, "platforms", "", "default: "+allPlatforms)
	flag.StringVar(&o.build.Version, "version", "", "addonctl's version (default: the one that Go records)")
	flag.StringVar(&o.build.Image, "image", "", "the operator's image, as REPOSITORY:VERSION@DIGEST")
	flag.StringVar(&o.output, "output", "dist", "the folder to write to")
	flag.StringVar(&o.license, "license", "LICENSE", "the license file that goes into each archive")
	flag.Parse()
	process.Main("dist", func(ctx context.Context) error { return run(ctx, o, os.Stdout) })
}

func run(ctx context.Context, o options, out io.Writer) error {
	platforms, err := release.ParsePlatforms(cmp.Or(o.platforms, allPlatforms))
	if err != nil {
		return err
	}
	license, err := os.ReadFile(o.license)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	if o.build.Image != "" {
		if files, err = installers(ctx, o.build); err != nil {
			return err
		}
	}
	for _, platform := range platforms {
		fmt.Fprintf(out, "Building addonctl for %s. The first build for a platform takes minutes.\n", platform)
		binary, err := release.Build(ctx, "addonctl", platform, o.build)
		if err != nil {
			return err
		}
		trust, err := release.Build(ctx, "addon-trust", platform, o.build)
		if err != nil {
			return err
		}
		name, packed, err := pack(binary, trust, license)
		if err != nil {
			return err
		}
		files[name] = packed
	}
	return write(o.output, files, out)
}

// write puts the files and their checksums into a folder.
func write(folder string, files map[string][]byte, out io.Writer) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := os.WriteFile(filepath.Join(folder, name), files[name], 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(files[name]), name)
	}
	fmt.Fprintf(out, "Wrote to %s:\n%s", folder, &sums)
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums.Bytes(), 0o644)
}

// pack makes the kind of archive that the platform opens with its own tools.
func pack(binary, trust release.Binary, license []byte) (name string, packed []byte, err error) {
	extension, suffix, format := "", ".tar.gz", archive.TarGzip
	if binary.Platform.OS == "windows" {
		extension, suffix, format = ".exe", ".zip", archive.Zip
	}
	packed, err = format([]archive.File{
		{Name: "addonctl" + extension, Mode: 0o755, Data: binary.Data},
		{Name: "addon-trust" + extension, Mode: 0o755, Data: trust.Data},
		{Name: "LICENSE", Mode: 0o644, Data: license},
	})
	return fmt.Sprintf("addonctl_%s_%s_%s%s", binary.Version, binary.Platform.OS, binary.Platform.Arch, suffix), packed, err
}
