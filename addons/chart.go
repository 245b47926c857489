package addons

import (
	"context"
	"io/fs"
	"regexp"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/archive"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/source"
)

// Archive is a packed chart: its Name, Version and AppVersion, its Data and their Digest.
type Archive = archive.Archive

// Fetcher gets charts. It is safe for concurrent use, and callers that want the same chart at about the
// same time share one download.
type Fetcher struct{ remote *source.Remote }

// NewFetcher makes a Fetcher.
func NewFetcher() *Fetcher {
	timeouts := source.Timeouts{Connect: limit.ConnectTime, Answer: limit.AnswerTime, Download: limit.FetchTime}
	return &Fetcher{remote: source.NewRemote(timeouts)}
}

// Fetch gets a built-in chart, or one from a URL, an HTTP repository or an OCI registry. With no version it gets
// the newest. The secret is the data of the chart's secretRef. For chart.from, use Open.
func (f *Fetcher) Fetch(ctx context.Context, chart v1.Chart, secret map[string][]byte) (Archive, error) {
	isRemote := chart.Repository != "" || chart.URL != ""
	var found Archive
	var err error
	if isRemote {
		found, err = f.remote.Fetch(ctx, chart, secret)
	} else {
		found, err = source.Builtin(chart.Name, chart.Version)
	}
	if err != nil {
		return Archive{}, fault.From(fault.ChartUnavailable, err)
	}
	if mismatch := check(found, chart); mismatch != nil {
		mismatch.Temporary = isRemote
		return Archive{}, mismatch
	}
	return withFluxBuild(found, chart), nil
}

// Refetch is Fetch for a chart that may have been pushed again. It shares no download, and takes nothing from a cache.
func (*Fetcher) Refetch(ctx context.Context, chart v1.Chart, secret map[string][]byte) (Archive, error) {
	return NewFetcher().Fetch(ctx, chart, secret)
}

// Releases lists the versions of a built-in chart or of one in a repository, oldest first and without pre-releases.
func (f *Fetcher) Releases(ctx context.Context, chart v1.Chart, secret map[string][]byte) ([]string, error) {
	versions, err := f.remote.Releases(ctx, chart, secret)
	if err != nil {
		return nil, fault.From(fault.ChartUnavailable, err)
	}
	return versions, nil
}

// OpenLocal reads a chart or manifests from the disk. The path is a file or a folder. A chart's folder is filtered by its .helmignore.
func OpenLocal(path string, format v1.ChartFormat) (Archive, error) {
	data, err := archive.ReadLocal(path, format == v1.FormatManifests)
	if err != nil {
		return Archive{}, fault.From(fault.ChartUnavailable, err)
	}
	return Open(v1.Chart{Format: format}, data)
}

// Open reads an archive that the caller has, and checks the chart's name, version and digest where given.
func Open(chart v1.Chart, data []byte) (Archive, error) {
	found, err := source.Open(context.Background(), chart, data)
	if err != nil {
		return Archive{}, fault.From(fault.ChartUnavailable, err)
	}
	if mismatch := check(found, chart); mismatch != nil {
		return Archive{}, mismatch
	}
	return withFluxBuild(found, chart), nil
}

// fluxBuild matches the part of a digest that Flux adds to the version of a chart from an OCIRepository.
var fluxBuild = regexp.MustCompile(`\+[0-9a-f]{12}$`)

// withFluxBuild gives an archive the build metadata that the wanted version has from Flux. Most charts put their version in a label
// of their pods, which would restart if it were dropped.
func withFluxBuild(found Archive, want v1.Chart) Archive {
	if !strings.Contains(found.Version, "+") {
		found.FluxBuild = fluxBuild.FindString(want.Version)
		found.Version += found.FluxBuild
	}
	return found
}

func check(found Archive, want v1.Chart) *Error {
	switch {
	case want.Digest != "" && found.Digest != want.Digest:
		return fault.New(ChartUnavailable, "the archive of chart %s has digest %s, but chart.digest is %s", found.Name, found.Digest, want.Digest)
	case want.Name != "" && found.Name != want.Name:
		return fault.New(ChartUnavailable, "the archive holds chart %s, but chart.name is %s", found.Name, want.Name)
	case want.Version != "" && !source.Satisfies(found.Version, want.Version):
		return fault.New(ChartUnavailable, "the archive holds version %s of chart %s, but chart.version is %s",
			found.Version, found.Name, want.Version)
	}
	return nil
}

// Pack makes an archive of the chart whose Chart.yaml is at the root of files. Equal files give equal digests.
func Pack(files fs.FS) (Archive, error) {
	packed, err := archive.Pack(files)
	if err != nil {
		return Archive{}, fault.From(fault.ChartUnavailable, err)
	}
	return packed, nil
}

// NewerBuiltin gives the newest version of a built-in chart, or "" if none is newer than the given one.
func NewerBuiltin(name, version string) string { return source.NewerBuiltin(name, version) }
