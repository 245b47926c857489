package source

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/sandbox"
)

func (d *download) inRepository(ctx context.Context, use func(location) error) error {
	found, err := d.findEntry(ctx)
	if err != nil {
		return err
	}
	address, err := d.resolve(found)
	if err != nil {
		return err
	}
	web := webAddress(*address, d.chart.PlainHTTP)
	if d.chart.PassCredentials {
		d.access = d.access.trusting(web)
	}
	at := location{address: address, published: found.Digest}
	if address.Scheme == "oci" {
		name, tag, _ := strings.Cut(address.Path, ":")
		at = location{name: address.Host + name, tag: toTag.Replace(cmp.Or(tag, found.Version))}
	}
	err = use(at)
	if errors.Is(err, errCredentials) && !d.access.trusts(web) {
		return fmt.Errorf("%w, and set chart.passCredentials to send them to this other host", err)
	}
	return err
}

var fileHeader = http.Header{
	// Unless it is asked for the file, a release API answers with a description of it.
	"Accept": {"application/gzip,application/octet-stream"},
	// Some servers label a .tgz as gzip-encoded, and Go would then unpack it.
	"Accept-Encoding": {"identity"},
}

func (d download) indexAddress() *url.URL {
	address := *d.repository
	address.Path += "/index.yaml"
	address.RawPath += "/index.yaml"
	return &address
}

// indexText is index.yaml, gzipped to about a tenth of its size.
type indexText struct {
	data   []byte
	digest string
}

// findEntry looks the chart up in the cached index. If it is not there, it fetches the index again, since the chart may have just been
// published.
func (d download) findEntry(ctx context.Context) (entry, error) {
	kept, err := d.index(ctx, time.Time{})
	if err != nil {
		return entry{}, err
	}
	found, missing := d.search(ctx, kept)
	if missing == nil {
		return found, nil
	}
	fresh, err := d.index(ctx, d.began)
	if err != nil || fresh.digest == kept.digest {
		return entry{}, cmp.Or(err, missing)
	}
	return d.search(ctx, fresh)
}

func (d download) index(ctx context.Context, since time.Time) (indexText, error) {
	address := d.indexAddress()
	return d.indexes.get(ctx, d.key(address.String()), since, func(ctx context.Context) (indexText, error) {
		var packed pieces
		packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // Neither that level nor writing to memory can fail.
		digest := sha256.New()
		err := d.copyTo(ctx, io.MultiWriter(packer, digest), address, http.Header{}, limit.Index)
		_ = packer.Close()
		return indexText{data: bytes.Join(packed, nil), digest: hex.EncodeToString(digest.Sum(nil))}, err
	})
}

// pieces collects what is written to it. A bytes.Buffer doubles as it grows, and would take up to four times the size of a large index.
type pieces [][]byte

func (p *pieces) Write(data []byte) (int, error) {
	*p = append(*p, bytes.Clone(data))
	return len(data), nil
}

func (d download) search(ctx context.Context, text indexText) (entry, error) {
	want := wantedChart{Name: d.chart.Name, Version: d.chart.Version}
	return d.entries.get(ctx, fmt.Sprintf("%s %q", text.digest, want), time.Time{}, func(ctx context.Context) (entry, error) {
		return indexParser.Parse(ctx, sandbox.Main, text.data, want)
	})
}

// resolve reads a relative address as Helm does: below the repository, and with the repository's query.
func (d download) resolve(found entry) (*url.URL, error) {
	if len(found.URLs) == 0 {
		return nil, fmt.Errorf("index.yaml gives no address for version %s", found.Version)
	}
	address, err := url.Parse(found.URLs[0])
	if err != nil {
		return nil, fmt.Errorf("index.yaml gives an invalid address for version %s", found.Version)
	}
	if address.IsAbs() {
		return address, nil
	}
	address = d.indexAddress().ResolveReference(address)
	if address.RawQuery == "" && address.Host == d.repository.Host {
		address.RawQuery = d.repository.RawQuery
	}
	return address, nil
}

func (d download) getFile(ctx context.Context, address *url.URL, most limit.Bytes) ([]byte, error) {
	var data bytes.Buffer
	err := d.copyTo(ctx, &data, address, fileHeader, most)
	return data.Bytes(), err
}

func (d download) copyTo(ctx context.Context, out io.Writer, address *url.URL, header http.Header, most limit.Bytes) error {
	request := (&http.Request{Method: http.MethodGet, URL: address, Header: header}).WithContext(ctx)
	response, err := d.repositoryClient().Do(request)
	if err != nil {
		return fmt.Errorf("getting %s: %w", redacted(address), stableError(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("getting %s: %w", redacted(address), statusError(response.StatusCode))
	}
	if err := most.Check(response.ContentLength); err != nil {
		return err
	}
	size, err := io.Copy(out, io.LimitReader(response.Body, int64(most.Most)+1))
	if err = cmp.Or(err, most.Check(size)); err != nil {
		return fmt.Errorf("getting %s: %w", redacted(address), stableError(err))
	}
	return nil
}
