// Package charts embeds the built-in charts, and the chart that installs the operator.
//
// A released version of a built-in chart never changes, so that upgrading Ballast changes no addon. To change a chart, raise its
// version in Chart.yaml and in Builtin, update the test that pins its digest, and tell users in CHANGELOG.md.
// The earlier version is not kept, since an addon that runs it has its archive stored.
package charts

import (
	"bytes"
	"embed"
	"io/fs"
)

// Without "all:", embed leaves out the templates whose names start with an underscore.
//
//go:embed all:ballast all:cluster-autoscaler all:coredns all:metrics-server
var files embed.FS

//go:embed ballast/crds/ballast.sh_addons.yaml
var crd []byte

//go:embed ballast/crds/ballast.sh_addonhistories.yaml
var historyCRD []byte

// Chart is a built-in chart.
type Chart struct {
	Name, Version string
	// Files has Chart.yaml at its root.
	Files fs.FS
}

// Builtin returns the built-in charts, in order of name.
func Builtin() []Chart {
	return []Chart{
		{Name: "cluster-autoscaler", Version: "1.1.0", Files: folder("cluster-autoscaler")},
		{Name: "coredns", Version: "1.1.0", Files: folder("coredns")},
		{Name: "metrics-server", Version: "1.1.0", Files: folder("metrics-server")},
	}
}

// Ballast returns the chart that installs the operator.
func Ballast() fs.FS { return folder("ballast") }

// CRD returns the Addon CustomResourceDefinition, as YAML.
func CRD() []byte { return bytes.Clone(crd) }

// HistoryCRD returns the AddonHistory CustomResourceDefinition, as YAML.
func HistoryCRD() []byte { return bytes.Clone(historyCRD) }

func folder(dir string) fs.FS {
	sub, err := fs.Sub(files, dir)
	if err != nil {
		panic(err) // Only a malformed constant in this file gets here.
	}
	return sub
}
