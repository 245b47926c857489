package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/test/internal/archive"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/release"
)

// installers makes the chart and the manifest of a release, and returns them by their file names.
func installers(ctx context.Context, o release.Options) (map[string][]byte, error) {
	chart, err := packChart(o)
	if err != nil {
		return nil, fmt.Errorf("packing the chart: %w", err)
	}
	manifest, err := printManifest(ctx, o)
	if err != nil {
		return nil, fmt.Errorf("printing the manifest: %w", err)
	}
	return map[string][]byte{"ballast-" + chartVersion(o) + ".tgz": chart, "install.yaml": manifest}, nil
}

func chartVersion(o release.Options) string { return strings.TrimPrefix(o.Version, "v") }

func packChart(o release.Options) ([]byte, error) {
	var files []archive.File
	err := fs.WalkDir(charts.Ballast(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(charts.Ballast(), name)
		if err == nil && name == "Chart.yaml" {
			data, err = stamp(data, o)
		}
		files = append(files, archive.File{Name: "ballast/" + name, Mode: 0o644, Data: data})
		return err
	})
	if err != nil {
		return nil, err
	}
	return archive.TarGzip(files)
}

// stamp puts the release's version and image into Chart.yaml, where the template ballast.image looks for them.
func stamp(chartYAML []byte, o release.Options) ([]byte, error) {
	repository, digest, ok := strings.Cut(o.Image, ":"+o.Version+"@")
	if !ok {
		return nil, fmt.Errorf("the image %s is not REPOSITORY:%s@DIGEST", o.Image, o.Version)
	}
	var metadata map[string]any
	if err := yaml.Unmarshal(chartYAML, &metadata); err != nil {
		return nil, err
	}
	metadata["version"] = chartVersion(o)
	metadata["appVersion"] = o.Version
	metadata["annotations"] = map[string]string{"ballast.sh/image-repository": repository, "ballast.sh/image-digest": digest}
	return yaml.Marshal(metadata)
}

// printManifest runs the release's addonctl with no kubeconfig, so that no cluster of this machine's shapes the result.
func printManifest(ctx context.Context, o release.Options) ([]byte, error) {
	addonctl, err := release.Build(ctx, "addonctl", release.Platform{OS: runtime.GOOS, Arch: runtime.GOARCH}, o)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "ballast-manifest-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "addonctl")
	if err := os.WriteFile(path, addonctl.Data, 0o755); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, path, "install", "--reset-values", "--output=yaml")
	cmd.Env = []string{"HOME=" + dir}
	manifest, err := process.Output(cmd)
	return []byte(manifest), err
}
