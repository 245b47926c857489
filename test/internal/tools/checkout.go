package tools

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"ballast.sh/ballast/test/internal/process"
)

// Root returns the top folder of the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".tools", "etcd")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("run this inside a checkout of Ballast")
}

// Go runs the go command in Root. It builds without cgo, as the Makefile does, unless a NAME=VALUE in env says otherwise.
func Go(ctx context.Context, env []string, args ...string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env = root, slices.Concat(os.Environ(), []string{"CGO_ENABLED=0"}, env)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // Killed, it would leave its work folder behind.
	_, err = process.Output(cmd)
	return err
}
