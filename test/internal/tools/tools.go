// Package tools finds the programs that tests need, and installs the missing ones under bin/tools.
package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
)

// found maps a program and its source's folder to its path, since asking a program for its version is slow.
var found sync.Map

// Find returns a program's path. It looks in KUBEBUILDER_ASSETS and then on PATH for a version that fits,
// and otherwise installs one.
func Find(ctx context.Context, name string) (string, error) {
	return FindFor(ctx, name, "")
}

// FindFor is Find for a Kubernetes version, such as 1.24.3. An empty one means KubeVersion.
func FindFor(ctx context.Context, name, kubeVersion string) (string, error) {
	p, ok := programs(kubeVersion)[name]
	if !ok {
		return "", fmt.Errorf("%q is not one of the tools: %v", name, Names())
	}
	key := name + "@" + p.source.folder
	if path, ok := found.Load(key); ok {
		return path.(string), nil
	}
	path, err := p.find(ctx, name)
	if err != nil {
		return "", fmt.Errorf("install %s: %w", name, err)
	}
	found.Store(key, path)
	return path, nil
}

func (p program) find(ctx context.Context, name string) (string, error) {
	for _, candidate := range candidates(name) {
		if p.fits(ctx, candidate) {
			return candidate, nil
		}
	}
	if p.source.debian != "" {
		return "", fmt.Errorf("put it on PATH: Debian's package %s has it", p.source.debian)
	}
	dir, err := Cached(ctx, p.source.folder, p.source.install)
	return filepath.Join(dir, "bin", name), err
}

func candidates(name string) []string {
	var paths []string
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		paths = append(paths, filepath.Join(assets, name))
	}
	if path, err := exec.LookPath(name); err == nil {
		paths = append(paths, path)
	}
	return paths
}

func (p program) fits(ctx context.Context, path string) bool {
	output, err := exec.CommandContext(ctx, path, p.versionArgs...).Output()
	return err == nil && regexp.MustCompile(p.versionPattern).Match(output)
}
