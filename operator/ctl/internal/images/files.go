package images

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/exit"
	"ballast.sh/ballast/operator/ctl/internal/manifest"
)

// addFiles renders Addons from files alone, since a mirror is often filled from a network that cannot reach the cluster.
func (s set) addFiles(ctx context.Context, files *manifest.Set, kubeVersion string) error {
	if len(files.Addons) == 0 {
		return exit.No.Errorf("the files hold no Addon")
	}
	fetcher, renderer := addons.NewFetcher(), addons.NewRenderer()
	defer renderer.Close()
	for _, addon := range files.Addons {
		input, err := sources{files, addon.Addon}.input(ctx, fetcher)
		var output addons.Output
		if err == nil {
			input.Cluster = plainCluster(kubeVersion)
			output, err = renderer.Render(ctx, input)
		}
		if err == nil {
			err = s.addOutput(output, addon.Name)
		}
		if err != nil {
			return fmt.Errorf("%s: Addon %s: %w", addon.Place, addon.Name, err)
		}
	}
	return nil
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

// sources finds an Addon's Secrets and ConfigMaps among the files.
type sources struct {
	files *manifest.Set
	addon *v1.Addon
}

func (s sources) input(ctx context.Context, fetcher *addons.Fetcher) (addons.Input, error) {
	in := addons.Input{Patches: s.addon.Spec.Patches, Namespace: s.addon.TargetNamespace(), ReleaseName: s.addon.ReleaseName(), Revision: 1}
	var values []addons.ValuesFile
	for _, from := range s.addon.Spec.ValuesFrom {
		data, err := s.key(from.Kind, from.Namespace, from.Name, cmp.Or(from.Key, "values.yaml"))
		if err != nil && from.Optional {
			continue
		}
		if err != nil {
			return in, err
		}
		in.Secret = in.Secret || from.Kind == "Secret"
		values = append(values, addons.ValuesFile{Source: from.Kind + " " + from.Name, Data: data, TargetPath: from.TargetPath})
	}
	var err error
	if in.Values, err = addons.MergeValues(values, s.addon.Spec); err == nil {
		in.Archive, err = s.archive(ctx, fetcher)
	}
	return in, err
}

func (s sources) archive(ctx context.Context, fetcher *addons.Fetcher) (addons.Archive, error) {
	chart := s.addon.Spec.Chart
	if from := chart.From; from != nil {
		data, err := s.key(from.Kind, from.Namespace, from.Name, cmp.Or(from.Key, "chart.tgz"))
		if err != nil {
			return addons.Archive{}, err
		}
		return addons.Open(chart, data)
	}
	var credentials map[string][]byte
	if ref := chart.SecretRef; ref != nil {
		var err error
		if credentials, err = s.data("Secret", ref.Namespace, ref.Name); err != nil {
			return addons.Archive{}, err
		}
	}
	return fetcher.Fetch(ctx, chart, credentials)
}

func (s sources) data(kind, namespace, name string) (map[string][]byte, error) {
	ref := v1.ObjectRef{Kind: kind, Namespace: cmp.Or(namespace, s.addon.TargetNamespace()), Name: name}
	source, found := s.files.Source(ref)
	if !found {
		return nil, exit.Usage.Errorf("it needs %s, which is not in the files: add it with another -f", ref)
	}
	return source.Data()
}

func (s sources) key(kind, namespace, name, key string) ([]byte, error) {
	data, err := s.data(kind, namespace, name)
	if _, found := data[key]; err == nil && !found {
		return nil, exit.Usage.Errorf("%s %s has no key %q", kind, name, key)
	}
	return data[key], err
}
