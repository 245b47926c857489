package capture

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/object"
)

// Connect discovers a cluster's version and APIs.
func Connect(ctx context.Context, config *rest.Config, renderer *addons.Renderer) (Env, error) {
	client, err := kube.NewClient(config)
	if err != nil {
		return Env{}, err
	}
	version, err := client.Version(ctx)
	if err == nil {
		err = client.Discover(ctx, version, nil)
	}
	if err != nil {
		return Env{}, fmt.Errorf("discovering the cluster's APIs: %w", err)
	}
	lookup := func(ctx context.Context, apiVersion, kind, namespace, name string) ([]byte, error) {
		id := object.ID{APIVersion: apiVersion, ObjectRef: v1.ObjectRef{Kind: kind, Namespace: namespace, Name: name}}
		group := schema.FromAPIVersionAndKind(apiVersion, kind).Group
		if apis := client.APIs(); !apis.Serves(id) && !slices.Contains(apis.Failing, group) {
			return nil, nil
		}
		return client.Lookup(ctx, id, "")
	}
	return Env{Render: renderer.Render, Lookup: lookup, Cluster: client.APIs().Cluster}, nil
}
