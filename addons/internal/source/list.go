package source

import (
	"context"
	"slices"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/sandbox"
)

var versionsParser = sandbox.NewParser("the versions in index.yaml", fault.ChartUnavailable,
	func(packed sandbox.Input, name string) ([]string, error) {
		_, versions, err := listVersions(packed, name)
		return versions, err
	})

// Releases lists the versions of a built-in chart, or of one in a repository, oldest first and without pre-releases.
func (r *Remote) Releases(ctx context.Context, chart v1.Chart, secret map[string][]byte) (versions []string, err error) {
	if chart.IsBuiltin() {
		_, err = Builtin(chart.Name, "")
		versions = []string{builtins()[chart.Name].version}
	} else {
		err = r.with(ctx, chart, secret, func(d *download) (err error) {
			if d.repository.Scheme == "oci" {
				versions, err = d.taggedVersions(ctx, time.Time{})
				return err
			}
			text, err := d.index(ctx, time.Time{})
			if err == nil {
				versions, err = versionsParser.Parse(ctx, sandbox.Main, text.data, chart.Name)
			}
			return err
		})
	}
	versions = slices.DeleteFunc(slices.Clone(versions), func(version string) bool { return !isRelease(version) })
	slices.SortFunc(versions, compareVersions)
	return versions, err
}
