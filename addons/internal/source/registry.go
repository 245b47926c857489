package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"ballast.sh/ballast/addons/internal/limit"
)

// chartLayers are the media types of a chart's archive: today's, and that of Helm before 3.7.
var chartLayers = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

func (d download) nameInRegistry() string {
	return d.repository.Host + d.repository.Path + "/" + d.chart.Name
}

func (d download) inRegistry(ctx context.Context, use func(location) error) error {
	name, since := d.nameInRegistry(), time.Time{}
	// Not every registry lets its tags be listed, so the version is first tried as it is written.
	if d.chart.Version != "" {
		err := use(location{name: name, tag: toTag.Replace(d.chart.Version)})
		if !errors.Is(err, errdef.ErrNotFound) && !errors.Is(err, errdef.ErrInvalidReference) {
			return err
		}
		since = d.began
	}
	versions, err := d.taggedVersions(ctx, since)
	if err != nil {
		return err
	}
	version, err := pick(d.chart.Name, versions, d.chart.Version)
	if err != nil {
		return err
	}
	return use(location{name: name, tag: toTag.Replace(version)})
}

func (d download) taggedVersions(ctx context.Context, since time.Time) ([]string, error) {
	name := d.nameInRegistry()
	versions, err := d.tags.get(ctx, d.key(name), since, func(ctx context.Context) ([]string, error) { return d.versions(ctx, name) })
	if err != nil {
		return nil, fmt.Errorf("listing the versions of %s: %w", name, stableError(err))
	}
	return versions, nil
}

func (d download) connect(name string) (*remote.Repository, error) {
	repository, err := remote.NewRepository(name)
	if err != nil {
		return nil, err
	}
	repository.PlainHTTP = d.chart.PlainHTTP
	client := &auth.Client{Client: d.registryClient(), Cache: auth.NewCache()}
	if host := repository.Reference.Registry; host == d.repository.Host || d.chart.PassCredentials {
		client.Credential = auth.StaticCredential(host, d.access.credential)
	}
	repository.Client = client
	return repository, nil
}

// A tag cannot hold a plus sign, so Helm writes an underscore.
var (
	toTag   = strings.NewReplacer("+", "_")
	fromTag = strings.NewReplacer("_", "+")
)

func (d download) versions(ctx context.Context, name string) (versions []string, err error) {
	repository, err := d.connect(name)
	if err != nil {
		return nil, err
	}
	size := 0
	err = repository.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			size += len(tag)
			// Signatures and "latest" are tags too.
			if strings.Count(tag, ".") >= 2 {
				versions = append(versions, fromTag.Replace(tag))
			}
		}
		return limit.Tags.Check(int64(size))
	})
	return versions, err
}

// pull gets an archive from a registry.
func (d download) pull(ctx context.Context, at location) (data []byte, err error) {
	repository, err := d.connect(at.name)
	if err != nil {
		return nil, err
	}
	chart, err := findChart(ctx, repository, at.tag)
	if err == nil {
		data, err = fetchBlob(ctx, repository, chart.layer, limit.Archive)
	}
	if err != nil {
		return nil, fmt.Errorf("pulling %s:%s: %w", at.name, at.tag, stableError(err))
	}
	return data, nil
}

func fetchBlob(ctx context.Context, repository *remote.Repository, blob ocispec.Descriptor, most limit.Bytes) ([]byte, error) {
	if err := most.Check(blob.Size); err != nil {
		return nil, err
	}
	return content.FetchAll(ctx, repository, blob)
}

// manifest is an OCI image manifest, which has Layers, or an image index, which has Manifests.
type manifest struct {
	Layers, Manifests []ocispec.Descriptor
	Annotations       map[string]string

	// descriptor has a digest that was checked against the content.
	descriptor ocispec.Descriptor
}

// taggedChart is a chart's archive, with the manifest that the tag points to and the one that lists the archive. They may be the same.
type taggedChart struct {
	layer       ocispec.Descriptor
	tagged, own manifest
}

// findChart looks into an index too, which lists the chart beside images or attestations.
func findChart(ctx context.Context, repository *remote.Repository, tag string) (chart taggedChart, err error) {
	references := []string{tag}
	for i := 0; i < len(references); i++ {
		if i == limit.Manifests {
			return chart, limit.Exceeded("the number of manifests under the tag", limit.Manifests)
		}
		if chart.own, err = readManifest(ctx, repository, references[i]); err != nil {
			return chart, err
		}
		if i == 0 {
			chart.tagged = chart.own
		}
		for _, layer := range chart.own.Layers {
			if slices.Contains(chartLayers, layer.MediaType) {
				chart.layer = layer
				return chart, nil
			}
		}
		for _, listed := range chart.own.Manifests {
			if listed.MediaType == ocispec.MediaTypeImageManifest || listed.MediaType == ocispec.MediaTypeImageIndex {
				references = append(references, listed.Digest.String())
			}
		}
	}
	return chart, errors.New("it is not a Helm chart")
}

func readManifest(ctx context.Context, repository *remote.Repository, reference string) (manifest, error) {
	descriptor, data, err := oras.FetchBytes(ctx, repository, reference, oras.DefaultFetchBytesOptions)
	if err != nil {
		return manifest{}, err
	}
	found := manifest{descriptor: descriptor}
	if err := json.Unmarshal(data, &found); err != nil {
		return manifest{}, fmt.Errorf("reading the manifest: %w", err)
	}
	return found, nil
}
