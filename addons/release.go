package addons

import (
	"context"
	"fmt"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/release"
	"ballast.sh/ballast/addons/internal/sandbox"
)

// Release is what Helm installed.
type Release struct {
	Name, Namespace            string
	Chart, Version, AppVersion string
	// Revision is Helm's number for it. ReadRelease leaves that to whoever has the labels of the Secret.
	Revision int64
	// Values are the user's, as MergeValues gives them.
	Values []byte
	// Objects are normalised and ordered as a render's are. Helm records neither crds/ nor hooks among them.
	Objects []Object
	// HookSecrets are the hooks that are Secrets.
	HookSecrets []Object
}

// A release holds a chart's output, which is untrusted YAML, so it is parsed in a child process.
var releaseParser = sandbox.NewParser("Helm's release", fault.RenderFailed, parseRelease)

// ReadRelease reads the key "release" of a release Secret of Helm 3 or 4.
func ReadRelease(data []byte, cluster Cluster) (Release, error) {
	found, err := releaseParser.Parse(context.Background(), sandbox.Main, data, cluster)
	if err != nil {
		return Release{}, fault.From(fault.RenderFailed, err)
	}
	return found, nil
}

func parseRelease(data sandbox.Input, cluster Cluster) (Release, error) {
	record, err := release.Decode(data.Bytes())
	if err != nil {
		return Release{}, fmt.Errorf("reading Helm's release: %w", err)
	}
	given := ValuesFile{Source: "the values of release " + record.Name, Data: record.Config}
	values, err := MergeValues([]ValuesFile{given}, v1.AddonSpec{})
	if err != nil {
		return Release{}, err
	}
	objects, err := record.Objects(cluster.APIs)
	if err != nil {
		return Release{}, err
	}
	hookSecrets, err := record.HookSecrets(cluster.APIs)
	if err != nil {
		return Release{}, err
	}
	chart := record.Chart.Metadata
	return Release{
		Name: record.Name, Namespace: record.Namespace, Values: values, Objects: objects, HookSecrets: hookSecrets,
		Chart: chart.Name, Version: chart.Version, AppVersion: chart.AppVersion,
	}, nil
}
