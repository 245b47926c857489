package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"ballast.sh/ballast/test/internal/lockfile"
	"ballast.sh/ballast/test/internal/process"
)

// source is where one or more programs come from.
type source struct {
	// folder is under bin/tools. It names the version, so that a new one is installed afresh.
	folder string
	// conda lists conda-forge packages. The fallback serves where there are none, or nothing to install them with.
	conda    []string
	fallback installer
	// debian is set instead of the rest for a program that has to be installed by hand. It names the package.
	debian string
}

// installer puts programs into the folder bin.
type installer func(ctx context.Context, bin string) error

// Cached returns a folder under bin/tools, after having fill create it if no earlier run finished doing so.
func Cached(ctx context.Context, folder string, fill func(ctx context.Context, dir string) error) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, "bin", "tools", folder)
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	// Other test binaries may be installing the same thing.
	lock, err := lockfile.Wait(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	marker := filepath.Join(dir, ".installed")
	if _, err := os.Stat(marker); err == nil {
		return dir, nil
	}
	fmt.Fprintf(os.Stderr, "Installing %s into bin/tools (first run only)\n", folder)
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(ctx, dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

func (s source) install(ctx context.Context, dir string) error {
	if conda := condaClient(); conda != "" && s.conda != nil {
		args := []string{"create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge"}
		_, err := process.Output(exec.CommandContext(ctx, conda, append(args, s.conda...)...))
		return err
	}
	bin := filepath.Join(dir, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	return s.fallback(ctx, bin)
}

func condaClient() string {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// goBuild builds the package that the module .tools/NAME pins.
func goBuild(name, pkg string) installer {
	return func(ctx context.Context, bin string) error {
		return Go(ctx, nil, "-C", filepath.Join(".tools", name), "build", "-o", filepath.Join(bin, name), pkg)
	}
}

func goInstall(pkg string) installer {
	return func(ctx context.Context, bin string) error {
		return Go(ctx, []string{"GOBIN=" + bin}, "install", pkg)
	}
}

func npmInstall(pkg string) installer {
	return func(ctx context.Context, bin string) error {
		_, err := process.Output(exec.CommandContext(ctx, "npm", "install", "--global", "--ignore-scripts", "--prefix", filepath.Dir(bin), pkg))
		return err
	}
}
