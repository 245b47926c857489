package candidate

import (
	"bytes"
	"context"
	"encoding/base64"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/field"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/object"
	"ballast.sh/ballast/operator/internal/problem"
	"ballast.sh/ballast/operator/internal/revision"
)

// shortestSecret keeps a value such as "admin" from counting as found elsewhere.
const shortestSecret = 8

func (b *Builder) render(ctx context.Context, r Request, archive addons.Archive, release revision.Release, cluster addons.Cluster) (revision.Render, error) {
	addon, client := r.Session.Addon, r.Session.Client
	digest := client.APIs().Digest
	var failed error
	output, err := b.Renderer.Render(ctx, addons.Input{
		Archive: archive, Values: r.Wish.values, Secret: r.Wish.secret, Patches: addon.Spec.Patches, Cluster: cluster,
		Namespace: release.Namespace, ReleaseName: release.Name, Revision: release.Revision, Upgrade: release.Upgrade,
		Lookup: func(ctx context.Context, apiVersion, kind, namespace, name string) ([]byte, error) {
			data, err := lookup(ctx, client, apiVersion, kind, namespace, name)
			failed = err
			return data, err
		},
	})
	if err != nil && failed != nil {
		return revision.Render{}, problem.New(problem.Doubtful, problem.Of(err).Reason, "%s", err)
	}
	if err != nil {
		return revision.Render{}, err
	}
	render := revision.Render{
		Spec: field.JSON(addon.Spec), Release: release, KubeVersion: cluster.Version, ClusterDigest: digest,
		Chart: v1.ChartStatus{Name: archive.Name, Version: archive.Version, AppVersion: archive.AppVersion, Digest: archive.Digest},
	}
	for _, api := range cluster.APIs {
		if output.UsesCapabilities {
			render.APIs = append(render.APIs, revision.API(api))
		}
	}
	render.Objects = manifests(output.Objects)
	all := slices.Clone(render.Objects)
	for _, hook := range output.Hooks {
		all = append(all, manifest(hook.Object))
		render.Hooks = append(render.Hooks, revision.Hook{Manifest: manifest(hook.Object), Events: hook.Events, DeletePolicies: hook.DeletePolicies})
	}
	render.Secret = output.Secret || spills(all)
	return render, nil
}

func lookup(ctx context.Context, client *kube.Client, apiVersion, kind, namespace, name string) ([]byte, error) {
	id := object.Core(kind, namespace, name)
	id.APIVersion, id.Group = apiVersion, schema.FromAPIVersionAndKind(apiVersion, kind).Group
	if apis := client.APIs(); !apis.Serves(id) && !apis.Unsure(id) {
		return nil, nil
	}
	data, err := client.Lookup(ctx, id, "")
	if err != nil {
		return nil, problem.Read(id.ObjectRef, err)
	}
	return data, nil
}

func manifest(o addons.Object) object.Manifest {
	return object.Manifest{ID: object.ID{ObjectRef: o.Ref, APIVersion: o.APIVersion}, JSON: o.JSON, Early: o.Early}
}

func manifests(objects []addons.Object) []object.Manifest {
	all := make([]object.Manifest, len(objects))
	for i, o := range objects {
		all[i] = manifest(o)
	}
	return inApplyOrder(all)
}

// inApplyOrder keeps Helm's order, but with what others live in first, and what could block them last.
func inApplyOrder(all []object.Manifest) []object.Manifest {
	rank := func(m object.Manifest) int {
		switch {
		case m.IsFoundation():
			return 0
		case m.IsWebhook():
			return 2
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b object.Manifest) int { return rank(a) - rank(b) })
	return all
}

// spills reports whether the chart puts the value of one of its Secrets into another object, as it may a generated password.
func spills(objects []object.Manifest) bool {
	var secrets [][]byte
	for _, m := range objects {
		if !m.Is("Secret") {
			continue
		}
		for _, encoded := range field.At[field.Tree](m.Tree(), "data") {
			plain, _ := base64.StdEncoding.DecodeString(field.At[string](encoded))
			if len(plain) >= shortestSecret && !bytes.HasPrefix(plain, []byte("-----BEGIN CERTIFICATE")) {
				secrets = append(secrets, bytes.Trim(field.JSON(string(plain)), `"`), []byte(field.At[string](encoded)))
			}
		}
	}
	return slices.ContainsFunc(objects, func(m object.Manifest) bool {
		return !m.Is("Secret") && slices.ContainsFunc(secrets, func(secret []byte) bool { return bytes.Contains(m.JSON, secret) })
	})
}
