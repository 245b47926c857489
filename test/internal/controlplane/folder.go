package controlplane

import (
	"errors"
	"os"
	"path/filepath"

	"ballast.sh/ballast/test/internal/lockfile"
)

const (
	folderPattern = "ballast-cluster-*"
	ownerFile     = "owner.lock"
)

// newFolder makes a folder under parent, which is in use for as long as the returned file is open.
// It removes those that are not: a run that panics or is killed leaves 100 MB behind for each cluster.
func newFolder(parent string) (dir string, owner *os.File, err error) {
	owners, _ := filepath.Glob(filepath.Join(parent, folderPattern, ownerFile)) // Only a bad pattern fails.
	for _, path := range owners {
		if abandoned, err := lockfile.TryExisting(path); err == nil {
			_ = errors.Join(os.RemoveAll(filepath.Dir(path)), abandoned.Close()) // The next run tries again.
		}
	}
	if dir, err = os.MkdirTemp(parent, folderPattern); err != nil {
		return "", nil, err
	}
	// The file gets its name only once it is locked, or another run could take the folder for abandoned.
	draft := filepath.Join(dir, "starting")
	if owner, err = lockfile.Try(draft); err != nil {
		return "", nil, err
	}
	return dir, owner, os.Rename(draft, filepath.Join(dir, ownerFile))
}
