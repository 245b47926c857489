// Package source gets chart archives: from the binary, from HTTP repositories and from OCI registries.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/archive"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
	"ballast.sh/ballast/addons/internal/trust"
)

// The caches only serve addons that are reconciled together. Revisions store the archives for the long term.
const (
	indexTTL   = 20 * time.Second
	archiveTTL = time.Minute
)

// searchTime bounds the search of an index, which may have to wait for a child.
const searchTime = 10 * time.Minute

// Timeouts bound the wait for a connection, for the response headers, and for a whole download.
type Timeouts struct{ Connect, Answer, Download time.Duration }

// Remote downloads charts. No download waits for another, unless it is the same.
type Remote struct {
	timeouts Timeouts
	indexes  downloadCache[indexText]
	entries  downloadCache[entry]
	tags     downloadCache[[]string]
	archives downloadCache[archive.Archive]
	logins   downloadCache[trust.Credential]
}

// NewRemote makes a Remote with nothing downloaded.
func NewRemote(timeouts Timeouts) *Remote {
	return &Remote{
		timeouts: timeouts,
		indexes:  downloadCache[indexText]{ttl: indexTTL, timeout: timeouts.Download},
		entries:  downloadCache[entry]{ttl: indexTTL, timeout: searchTime},
		tags:     downloadCache[[]string]{ttl: indexTTL, timeout: timeouts.Download},
		archives: downloadCache[archive.Archive]{ttl: archiveTTL, timeout: timeouts.Download},
		logins:   downloadCache[trust.Credential]{ttl: archiveTTL, timeout: timeouts.Answer},
	}
}

// Fetch downloads a chart from its repository or its URL, with the data of its secretRef.
func (r *Remote) Fetch(ctx context.Context, chart v1.Chart, secret map[string][]byte) (found archive.Archive, err error) {
	err = r.with(ctx, chart, secret, func(d *download) error {
		return d.locate(ctx, func(at location) (err error) {
			found, err = d.archive(ctx, at)
			return err
		})
	})
	return found, err
}

// with sets up access to a chart's repository, and calls work. It marks work's errors as temporary, unless they have a reason other
// than ChartUnavailable.
func (r *Remote) with(ctx context.Context, chart v1.Chart, secret map[string][]byte, work func(*download) error) error {
	address, err := parseAddress(chart)
	if err != nil {
		return err
	}
	access, err := newAccess(address, chart.PlainHTTP, secret)
	if err != nil {
		return fmt.Errorf("the Secret in chart.secretRef: %w", err)
	}
	address.User = nil
	d := &download{Remote: r, chart: chart, repository: address, access: access, began: time.Now()}
	if chart.Provider != "" {
		if err := d.logIn(ctx); err != nil {
			return err
		}
	}
	err = work(d)
	if err == nil {
		return nil
	}
	if chart.URL == "" {
		err = fmt.Errorf("repository %s: %w", redacted(address), err)
	}
	failure := fault.From(fault.ChartUnavailable, err)
	failure.Temporary = failure.Reason == fault.ChartUnavailable
	return failure
}

// parseAddress quotes nothing in its errors, since an address may hold a password.
func parseAddress(chart v1.Chart) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(cmp.Or(chart.URL, chart.Repository)))
	var scheme string
	if err == nil && address.Host != "" {
		scheme = address.Scheme
	}
	web := scheme == "http" || scheme == "https"
	switch {
	case chart.URL != "" && web:
		return address, nil
	case chart.URL != "":
		return nil, errors.New("chart.url must be an address that starts with https:// or http://")
	case !web && scheme != "oci":
		return nil, errors.New("chart.repository must be an address that starts with https://, http:// or oci://")
	}
	trim := func(path string) string { return strings.TrimSuffix(strings.TrimRight(path, "/"), "/index.yaml") }
	address.Path, address.RawPath = trim(address.Path), trim(address.RawPath)
	return address, nil
}

// redacted leaves out the parts of an address that can hold a password or a signature.
func redacted(address *url.URL) string {
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}

// download holds the state of one call to a repository.
type download struct {
	*Remote
	chart      v1.Chart
	repository *url.URL
	access     *access
	began      time.Time
}

// key returns a cache key that includes the credentials, so that an addon never gets what was fetched with another's.
func (d download) key(location string) string { return d.access.identity + " " + location }

// location is where an archive is: at an address, or under a tag of a registry's repository.
type location struct {
	address   *url.URL
	name, tag string
	// published goes into the cache key, so that a new archive at the same address is fetched again.
	published string
}

// locate finds the chart, and calls use with its location. It may call it again, if a registry has no such tag.
func (d *download) locate(ctx context.Context, use func(location) error) error {
	switch {
	case d.chart.URL != "":
		return use(location{address: d.repository, published: fmt.Sprint(d.chart.Format, " ", d.chart.Name, " ", d.chart.Version)})
	case d.repository.Scheme == "oci":
		return d.inRegistry(ctx, use)
	}
	return d.inRepository(ctx, use)
}

// archive gets an archive through the cache. If the cached one does not match chart.digest it is fetched again, since it may have been
// republished.
func (d download) archive(ctx context.Context, at location) (archive.Archive, error) {
	open := func(ctx context.Context) (archive.Archive, error) {
		var data []byte
		var err error
		if at.address != nil {
			data, err = d.getFile(ctx, at.address, limit.Archive)
		} else {
			data, err = d.pull(ctx, at)
		}
		if err != nil {
			return archive.Archive{}, err
		}
		return Open(ctx, d.chart, data)
	}
	key := d.key(fmt.Sprintf("%v %s:%s %s", at.address, at.name, at.tag, at.published))
	found, err := d.archives.get(ctx, key, time.Time{}, open)
	if err == nil && d.chart.Digest != "" && d.chart.Digest != found.Digest {
		return d.archives.get(ctx, key, d.began, open)
	}
	return found, err
}
