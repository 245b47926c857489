package source

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/sandbox"
	"ballast.sh/ballast/addons/internal/yamldoc"
)

// entry is one version of a chart in index.yaml.
type entry struct {
	Version string
	Digest  string
	URLs    []string
}

type indexFile struct{ Entries map[string][]entry }

// wantedChart is what to find in an index. Without a Version, it is the newest release.
type wantedChart struct{ Name, Version string }

var indexParser = sandbox.NewParser("index.yaml", fault.ChartUnavailable, func(packed sandbox.Input, want wantedChart) (entry, error) {
	entries, versions, err := listVersions(packed, want.Name)
	if err != nil {
		return entry{}, err
	}
	version, err := pick(want.Name, versions, want.Version)
	if err != nil {
		return entry{}, err
	}
	found := entries[slices.Index(versions, version)]
	found.URLs = found.URLs[:min(1, len(found.URLs))] // Only the first is used, and the others could be aliases of any size.
	return found, nil
})

// listVersions finds a chart in a gzipped index. Parsing YAML takes some 30 times its size in memory, and public indexes run to tens
// of MiB, so it parses only what skim keeps. It parses the whole index if that is not valid YAML, as when an alias has lost its
// anchor.
func listVersions(packed sandbox.Input, name string) (entries []entry, versions []string, err error) {
	file, err := parseIndex(packed, func(text io.Reader) ([]byte, error) { return skim(text, name) })
	if err != nil {
		file, err = parseIndex(packed, io.ReadAll)
	}
	entries, listed := file.Entries[name]
	switch {
	case err != nil:
		return nil, nil, err
	case file.Entries == nil:
		return nil, nil, errors.New("index.yaml has no entries; is this the address of a chart repository?")
	case !listed:
		return nil, nil, fmt.Errorf("there is no chart %s (charts: %s)", name, fault.Nearest(name, slices.Collect(maps.Keys(file.Entries))))
	}
	for _, e := range entries {
		versions = append(versions, e.Version)
	}
	return entries, versions, nil
}

func parseIndex(packed sandbox.Input, read func(io.Reader) ([]byte, error)) (file indexFile, err error) {
	unpacked, err := gzip.NewReader(packed.Open())
	if err != nil {
		return file, err
	}
	data, err := read(yamldoc.UTF8(unpacked))
	if err != nil || json.Unmarshal(data, &file) == nil {
		return file, err
	}
	if err := limit.IrregularIndex.Check(int64(len(data))); err != nil {
		return file, err
	}
	if yaml.Unmarshal(data, &file) != nil {
		// The parser would quote the page, and a sign-in page differs every time.
		return file, errors.New("index.yaml is not a valid index; is this the address of a chart repository?")
	}
	return file, nil
}
