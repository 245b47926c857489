package main

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/render"
	"ballast.sh/ballast/test/internal/tools"
)

// oldManifests is what the old operator installs. It is Ballast's own chart, so that the acts differ only in the operator.
func oldManifests(ctx context.Context) ([]*unstructured.Unstructured, error) {
	archive, err := addons.NewFetcher().Fetch(ctx, v1.Chart{Name: "coredns"}, nil)
	if err != nil {
		return nil, err
	}
	return render.Objects(ctx, addons.Input{
		Archive: archive, Values: []byte(`{"replicas": 1, "clusterIP": "10.96.0.10"}`),
		Namespace: namespace, ReleaseName: "coredns", Revision: 1, Cluster: addons.Cluster{Version: "v" + tools.KubeVersion()},
	})
}
