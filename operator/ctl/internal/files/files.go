// Package files reads Addons from the files that a pipeline would give to kubectl apply.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

var extensions = []string{".yaml", ".yml", ".json"}

// placeholder stands for a context's name in a path.
const placeholder = "{context}"

// Flags are -f, -R and -k.
type Flags struct {
	paths     []string
	recursive bool
	kustomize string
	// stdin is kept, since several clusters may need it.
	stdin []byte
}

// AddFlags gives a command -f, -R and -k.
func AddFlags(cmd *cobra.Command) *Flags {
	f := &Flags{}
	cmd.Flags().StringSliceVarP(&f.paths, "filename", "f", nil, "A `file` or folder with Addons, or - for standard input; may be repeated")
	cmd.Flags().BoolVarP(&f.recursive, "recursive", "R", false, "With -f, also read subfolders")
	cmd.Flags().StringVarP(&f.kustomize, "kustomize", "k", "", "A `folder` with a kustomization, instead of -f")
	cmd.MarkFlagsMutuallyExclusive("filename", "kustomize")
	return f
}

// Given reports whether any file was named.
func (f *Flags) Given() bool { return len(f.paths) > 0 || f.kustomize != "" }

// Default sets the files, unless the flags name some.
func (f *Flags) Default(paths []string, recursive bool, kustomize string) {
	if !f.Given() {
		f.paths = paths
		f.recursive = recursive || f.recursive
		f.kustomize = kustomize
	}
}

// PerContext returns the paths that have {context} in them.
func (f *Flags) PerContext() []string {
	return slices.DeleteFunc(slices.Concat(f.paths, []string{f.kustomize}), func(path string) bool { return !strings.Contains(path, placeholder) })
}

// Like returns flags that read other paths in the same way.
func (f *Flags) Like(paths []string) (*Flags, error) {
	switch {
	case len(paths) == 0:
		return nil, errors.New("it is empty")
	case f.kustomize == "":
		return &Flags{paths: paths, recursive: f.recursive}, nil
	case len(paths) > 1:
		return nil, errors.New("with -k, it takes one kustomization")
	}
	return &Flags{kustomize: paths[0]}, nil
}

// ReadFor reads all of one context's files. Whatever is wrong with one is a usage error that names it.
func (f *Flags) ReadFor(stdin io.Reader, context string) (*Set, error) {
	set, err := f.Lenient(stdin, context)
	if err == nil && len(set.Faults) > 0 {
		return nil, exit.Usage.Errorf("%s: %w", set.Faults[0].Place, set.Faults[0].Err)
	}
	return set, err
}

// Lenient is ReadFor, but goes on after a fault in a file's content.
func (f *Flags) Lenient(stdin io.Reader, context string) (*Set, error) {
	if context == "" && len(f.PerContext()) > 0 {
		return nil, exit.Usage.Errorf("a path has %s, and there is no context to put in its place", placeholder)
	}
	set, seen := &Set{}, map[string]bool{}
	if f.kustomize != "" {
		if err := set.readKustomization(strings.ReplaceAll(f.kustomize, placeholder, context)); err != nil {
			return nil, exit.Usage.Errorf("%w", err)
		}
	}
	for _, path := range f.paths {
		names, err := f.expand(strings.ReplaceAll(path, placeholder, context))
		if err != nil {
			return nil, exit.Usage.Errorf("%w", err)
		}
		for _, name := range names {
			if seen[filepath.Clean(name)] {
				continue
			}
			seen[filepath.Clean(name)] = true
			if err := f.readFile(set, name, stdin); err != nil {
				return nil, exit.Usage.Errorf("%w", err)
			}
		}
	}
	var all []*v1.Addon
	for _, addon := range set.Addons {
		all = append(all, addon.Addon)
	}
	set.Sources = withNamespacesFrom(all, set.Sources)
	return set, nil
}

// Document returns the JSON of a file that has one document, and no secrets.
func Document(data []byte) ([]byte, error) {
	documents, err := addons.ReadDocuments(data)
	if err != nil {
		return nil, err
	}
	documents = withContent(documents)
	if len(documents) != 1 {
		return nil, fmt.Errorf("it should have one document, and has %d", len(documents))
	}
	if losses := documents[0].Losses; len(losses) > 0 {
		return nil, withKey(losses[0])
	}
	return documents[0].JSON, nil
}

func withContent(documents []addons.Document) []addons.Document {
	return slices.DeleteFunc(documents, func(d addons.Document) bool { return string(d.JSON) == "null" })
}

// withKey names the repeated key, for a document that is no secret.
func withKey(loss addons.Loss) error {
	if loss.JoinsObjects || loss.Key == "" {
		return loss
	}
	return fmt.Errorf("line %d: key %q already set on line %d", loss.Line, loss.Key, loss.EarlierLine)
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
		err = fmt.Errorf("%s has no .yaml, .yml or .json file; -R reads its subfolders", path)
	}
	return names, err
}

func (f *Flags) readFile(s *Set, name string, stdin io.Reader) (err error) {
	var data []byte
	if name == "-" {
		if f.stdin == nil {
			f.stdin, err = io.ReadAll(stdin)
		}
		name = "standard input"
		data = f.stdin
	} else {
		data, err = os.ReadFile(name)
	}
	if err != nil {
		return err
	}
	documents, err := addons.ReadDocuments(data)
	if err != nil {
		s.Faults = append(s.Faults, Fault{Place: Place{File: name, Line: 1}, Err: err})
		return nil
	}
	for _, d := range documents {
		s.add(Place{File: name, Line: d.Line, hasOthers: len(documents) > 1, text: d.Text}, d.JSON, d.Losses)
	}
	return nil
}
