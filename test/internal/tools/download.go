package tools

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const kubernetesReleases = "https://dl.k8s.io/release"

// download takes programs from a Kubernetes release, and checks each against its published checksum.
func download(release string, names ...string) installer {
	return func(ctx context.Context, _, bin string) error {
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
	checksum, err := get(ctx, url+".sha256")
	if err != nil {
		return err
	}
	data, err := get(ctx, url)
	if err != nil {
		return err
	}
	want, _, _ := strings.Cut(strings.TrimSpace(string(checksum)), " ")
	if got := fmt.Sprintf("%x", sha256.Sum256(data)); got != want {
		return fmt.Errorf("%s has checksum %s, not the published %s", url, got, want)
	}
	return os.WriteFile(path, data, 0o755)
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("get %s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
