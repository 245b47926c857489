package images

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// addFiles renders Addons from files alone, since a mirror is often filled from a network that cannot reach the cluster.
func (s set) addFiles(ctx context.Context, inputs *files.Set, kubeVersion string) error {
	if len(inputs.Addons) == 0 {
		return exit.No.Errorf("%w", files.ErrNoAddon)
	}
	fetcher, renderer := addons.NewFetcher(), addons.NewRenderer()
	defer renderer.Close()
	for _, addon := range inputs.Addons {
		input, err := inputOf(ctx, fetcher, inputs, addon.Addon, kubeVersion)
		if err == nil {
			err = s.addRender(ctx, renderer, input, addon.Name)
		}
		if fault, ok := errors.AsType[*problem.Problem](err); ok && fault.Reason == problem.SourceMissing {
			err = exit.Usage.Errorf("%w; only the files that -f names count", err)
		}
		if err != nil {
			return fmt.Errorf("%s: Addon %s: %w", addon.Place, addon.Name, err)
		}
	}
	return nil
}

func inputOf(ctx context.Context, fetcher *addons.Fetcher, inputs *files.Set, addon *v1.Addon, kubeVersion string) (addons.Input, error) {
	sources, err := inputs.SourcesOf(addon)
	if err != nil {
		return addons.Input{}, err
	}
	wish, err := build.Resolve(addon, sources, kubeVersion)
	if err != nil {
		return addons.Input{}, err
	}
	archive, err := wish.Fetch(ctx, fetcher, wish.Inputs)
	return wish.Install(archive, plainCluster(kubeVersion)), err
}

// plainCluster serves the stable APIs of Kubernetes, and no others.
func plainCluster(kubeVersion string) addons.Cluster {
	cluster := addons.Cluster{Version: kubeVersion}
	for kind := range scheme.Scheme.AllKnownTypes() {
		if strings.HasPrefix(kind.Version, "v") && !strings.ContainsAny(kind.Version, "ab") {
			cluster.APIs = append(cluster.APIs, addons.API{GroupVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespaced: true})
		}
	}
	return cluster
}
