// Package manifest reads Addons from the files that a pipeline would give to kubectl apply.
package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/exit"
)

var extensions = []string{".yaml", ".yml", ".json"}

// Flags are -f and -R.
type Flags struct {
	paths     []string
	recursive bool
}

// AddFlags gives a command -f and -R.
func AddFlags(cmd *cobra.Command) *Flags {
	f := &Flags{}
	cmd.Flags().StringSliceVarP(&f.paths, "filename", "f", nil, "A file or folder of manifests, or - for standard input; may be repeated")
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "Read the folders inside a folder too")
	return f
}

// Given reports whether any file was named.
func (f *Flags) Given() bool { return len(f.paths) > 0 }

// Read reads all the files. Whatever is wrong with one is a usage error that names it.
func (f *Flags) Read(stdin io.Reader) (*Set, error) {
	set, seen := &Set{}, map[string]bool{}
	for _, path := range f.paths {
		names, err := f.expand(path)
		if err != nil {
			return nil, exit.Usage.Errorf("%w", err)
		}
		for _, name := range names {
			if seen[filepath.Clean(name)] {
				continue
			}
			seen[filepath.Clean(name)] = true
			if err := set.readFile(name, stdin); err != nil {
				return nil, exit.Usage.Errorf("%w", err)
			}
		}
	}
	return set, nil
}

// expand lists a folder's manifests by the same rules as kubectl, so that both see the same files.
func (f *Flags) expand(path string) (names []string, err error) {
	if strings.Contains(path, "://") {
		return nil, fmt.Errorf("%s is a URL; download it, and give the file or pipe it to -f -", path)
	}
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil // reading it gives the same error
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("reading %s: %w", path, err)
		case entry.IsDir() && name != "." && !f.recursive:
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains(extensions, filepath.Ext(name)):
			names = append(names, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && names == nil {
		err = fmt.Errorf("%s has no .yaml, .yml or .json file; -R reads the folders in it", path)
	}
	return names, err
}

func (s *Set) readFile(name string, stdin io.Reader) (err error) {
	var data []byte
	if name == "-" {
		name = "standard input"
		data, err = io.ReadAll(stdin)
	} else {
		data, err = os.ReadFile(name)
	}
	if err != nil {
		return err
	}
	documents, err := split(data)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	for _, d := range documents {
		place := name
		if len(documents) > 1 {
			place = fmt.Sprintf("%s:%d", name, d.line)
		}
		if err := s.add(place, d.json, d.ambiguous); err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
	}
	return nil
}
