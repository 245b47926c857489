package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// sample is one chart of the folder, with the notes beside it.
type sample struct {
	name string
	// path is a folder or an archive.
	path string
	// values is NAME.values.yaml.
	values string
	// stalls and waits are the lines of NAME.stalls and NAME.waits: texts that the status must have.
	stalls, waits []string
}

func findSamples(folder string, only []string) (samples []sample, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("-charts must name a folder: %w", err)
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		name, packed := strings.CutSuffix(entry.Name(), ".tgz")
		if _, err := os.Stat(filepath.Join(path, "Chart.yaml")); err != nil && !packed || len(only) > 0 && !slices.Contains(only, name) {
			continue
		}
		s, err := readSample(name, path)
		if err != nil {
			return nil, err
		}
		samples = append(samples, s)
	}
	for _, name := range only {
		if !slices.ContainsFunc(samples, func(s sample) bool { return s.name == name }) {
			return nil, fmt.Errorf("%s has no chart %s", folder, name)
		}
	}
	if len(samples) == 0 {
		return nil, fmt.Errorf("%s has no NAME/Chart.yaml and no NAME.tgz", folder)
	}
	return samples, nil
}

func readSample(name, path string) (sample, error) {
	var problems error
	note := func(extension string) string {
		data, err := os.ReadFile(filepath.Join(filepath.Dir(path), name+extension))
		if !errors.Is(err, fs.ErrNotExist) {
			problems = errors.Join(problems, err)
		}
		return string(data)
	}
	s := sample{name: name, path: path, values: note(".values.yaml"), stalls: lines(note(".stalls")), waits: lines(note(".waits"))}
	return s, problems
}

func lines(text string) (kept []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			kept = append(kept, line)
		}
	}
	return kept
}
