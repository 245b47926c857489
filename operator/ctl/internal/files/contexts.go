package files

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Contexts lists the contexts that have files, sorted. These are the names that fit {context} in a path.
func (f *Flags) Contexts() []string {
	var contexts []string
	for _, path := range f.PerContext() {
		contexts = append(contexts, f.contextsFor(filepath.Clean(path))...)
	}
	return slices.Compact(slices.Sorted(slices.Values(contexts)))
}

// contextsFor also finds a name with a slash in it, such as EKS gives, unless its first part is a context by itself.
func (f *Flags) contextsFor(path string) (contexts []string) {
	before, after, _ := strings.Cut(path, placeholder)
	ending, _, _ := strings.Cut(after, string(filepath.Separator))
	for _, pattern := range []string{"*", "*/*"} {
		matches, _ := filepath.Glob(before + pattern + ending) // A bad pattern matches nothing.
		for _, match := range matches {
			context := strings.TrimSuffix(strings.TrimPrefix(match, before), ending)
			isInside := slices.Contains(contexts, filepath.Dir(context))
			if !isInside && !strings.HasPrefix(context, ".") && f.hasFiles(strings.ReplaceAll(path, placeholder, context)) {
				contexts = append(contexts, context)
			}
		}
	}
	return contexts
}

// hasFiles is false for a folder that has nothing to read, and for a file such as a README that stands beside the clusters' folders.
func (f *Flags) hasFiles(path string) bool {
	if f.kustomize != "" {
		entries, _ := os.ReadDir(path) // What is no folder has no entries.
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return namesKustomization(entry.Name()) })
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return err == nil && slices.Contains(extensions, filepath.Ext(path))
	}
	_, err := f.expand(path)
	return err == nil
}
