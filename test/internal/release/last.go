package release

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/tools"
)

// Last is the commit of the last release, which every later one must stay compatible with.
const Last = "3dd1da4"

// LastSource returns a folder that holds the last release's source, from this clone's history.
func LastSource(ctx context.Context) (string, error) {
	return tools.Cached(ctx, "release-"+Last, func(ctx context.Context, dir string) error {
		root, err := tools.Root()
		if err != nil {
			return err
		}
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		archive := filepath.Join(dir, "source.tar")
		if _, err := process.Output(exec.CommandContext(ctx, "git", "-C", root, "archive", "--output", archive, Last)); err != nil {
			return fmt.Errorf("read the last release, which needs a clone with its history: %w", err)
		}
		_, err = process.Output(exec.CommandContext(ctx, "tar", "-C", dir, "-xf", archive))
		return err
	})
}

// LastProgram builds addon-operator or addonctl as the last release had it, and returns its path.
func LastProgram(ctx context.Context, program string) (string, error) {
	source, err := LastSource(ctx)
	if err != nil {
		return "", err
	}
	dir, err := tools.Cached(ctx, program+"-"+Last, func(ctx context.Context, dir string) error {
		return tools.Go(ctx, nil, "-C", source, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(dir, program), "./cmd/"+program)
	})
	return filepath.Join(dir, program), err
}
