package charts_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/charts"
)

// If a digest moves, release a new version as the package comment says.
var released = map[string]string{
	"cluster-autoscaler 1.1.0": "b0c53cad167776eb2d0f2c7b475631d1b337d7015bd89b406a4b3d24c6c4add7",
	"coredns 1.1.0":            "8f5acf9076dd9c3ca2dbb6a8461ec09d4ce1f1caedf54f8af336884a33d13360",
	"metrics-server 1.1.0":     "382042c6af98e125aa41f2554821675d5cb94fed52e458b9fbb2cfe85339c819",
}

func TestReleasedVersionsNeverChange(t *testing.T) {
	got := map[string]string{}
	for _, chart := range charts.Builtin() {
		digest := sha256.New()
		err := fs.WalkDir(chart.Files, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(chart.Files, path)
			fmt.Fprintf(digest, "%s %d\n%s", path, len(data), data)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		got[chart.Name+" "+chart.Version] = fmt.Sprintf("%x", digest.Sum(nil))
	}
	if diff := cmp.Diff(released, got); diff != "" {
		t.Errorf("the digests (-released +embedded):\n%s", diff)
	}
}

func TestEachChartIsTheVersionItIsListedAs(t *testing.T) {
	for _, chart := range charts.Builtin() {
		archive, err := addons.Pack(chart.Files)
		if err != nil {
			t.Fatal(err)
		}
		if archive.Name != chart.Name || archive.Version != chart.Version {
			t.Errorf("%s %s holds %s %s", chart.Name, chart.Version, archive.Name, archive.Version)
		}
	}
}
