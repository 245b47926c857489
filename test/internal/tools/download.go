package tools

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"ballast.sh/ballast/test/internal/fetch"
)

const kubernetesReleases = "https://dl.k8s.io/release"

// download takes programs from a Kubernetes release, and checks each against its published checksum.
func download(release string, names ...string) installer {
	return func(ctx context.Context, bin string) error {
		for _, name := range names {
			url := fmt.Sprintf("%s/bin/%s/%s/%s", release, runtime.GOOS, runtime.GOARCH, name)
			if err := downloadProgram(ctx, url, filepath.Join(bin, name)); err != nil {
				return fmt.Errorf("%w; with micromamba, mamba or conda on PATH, it comes from conda-forge instead", err)
			}
		}
		return nil
	}
}

func downloadProgram(ctx context.Context, url, path string) error {
	checksum, err := fetch.Get(ctx, url+".sha256")
	if err != nil {
		return err
	}
	data, err := fetch.Get(ctx, url)
	if err != nil {
		return err
	}
	want, _, _ := strings.Cut(strings.TrimSpace(string(checksum)), " ")
	if got := fmt.Sprintf("%x", sha256.Sum256(data)); got != want {
		return fmt.Errorf("%s has checksum %s, not the published %s", url, got, want)
	}
	return os.WriteFile(path, data, 0o755)
}
