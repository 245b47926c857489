// Package capture reads what runs in a cluster back into an Addon's spec, so that adopting it
// restarts nothing. It only reads.
package capture

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/revision/rendered"
)

// ErrNotRunning means that the cluster has nothing to capture.
var ErrNotRunning = errors.New("nothing to adopt")

// Env is the cluster to read, and a way to render for it.
type Env struct {
	Render  func(context.Context, addons.Input) (addons.Output, error)
	Lookup  addons.Lookup
	Cluster addons.Cluster
	// Migration is set if the objects come from the old operator.
	Migration bool
}

// Connect discovers a cluster's version and APIs.
func Connect(ctx context.Context, config *rest.Config, renderer *addons.Renderer) (Env, error) {
	client, err := kube.Connect(ctx, config)
	if err != nil {
		return Env{}, err
	}
	return EnvOf(client, renderer), nil
}

// EnvOf is Connect for a client that is connected.
func EnvOf(client *kube.Client, renderer *addons.Renderer) Env {
	return Env{Render: renderer.Render, Lookup: client.Lookup, Cluster: client.APIs().Cluster}
}

// Result describes what runs, as a chart's inputs.
type Result struct {
	Chart, Version, Namespace string
	// Values may hold nulls, which drop the chart's defaults.
	Values   field.Tree
	Patches  []v1.Patch
	Replaces []v1.ObjectRef
	// SecretPaths are the values that are secret whatever they look like.
	SecretPaths []field.Path
	// Changes is what adoption would still do.
	Changes []Change
	// Live holds the objects that would be adopted.
	Live []field.Tree

	// Unrendered is set if the chart was not at hand, so that Changes may lack some.
	Unrendered bool
	// Refusals say what the adoption would break. There must be none before the result is used.
	Refusals []string

	// pairs is the chart's render.
	pairs []pair
	// secrets is what the release's Secrets hold.
	secrets secretTexts
}

// get returns a live object, or nil if there is none.
func (e Env) get(ctx context.Context, apiVersion string, ref v1.ObjectRef) (field.Tree, error) {
	data, err := e.Lookup(ctx, apiVersion, ref.Kind, ref.Namespace, ref.Name)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	if data == nil {
		return nil, nil
	}
	return field.Decode(data)
}

// pair is a rendered object beside the live one, which is nil if there is none.
type pair struct {
	ref            v1.ObjectRef
	apiVersion     string
	rendered, live field.Tree
	// recorded is the object in Helm's release, if that is being replaced by a fresh render.
	recorded field.Tree
}

func (p pair) id() object.ID { return object.ID{ObjectRef: p.ref, APIVersion: p.apiVersion} }

// manifest returns the rendered or the live object as a manifest.
func (p pair) manifest(tree field.Tree) object.Manifest {
	return object.Manifest{ID: p.id()}.With(tree)
}

// manifestsOf lists the rendered objects, and those that are live.
func manifestsOf(pairs []pair) (rendered, live []object.Manifest) {
	for _, p := range pairs {
		rendered = append(rendered, p.manifest(p.rendered))
		if p.live != nil {
			live = append(live, p.manifest(p.live))
		}
	}
	return rendered, live
}

func (e Env) pairUp(ctx context.Context, objects []object.Manifest) ([]pair, error) {
	pairs := make([]pair, len(objects))
	for i, m := range objects {
		live, err := e.get(ctx, m.APIVersion, m.ObjectRef)
		if err != nil {
			return nil, err
		}
		pairs[i] = pair{ref: m.ObjectRef, apiVersion: m.APIVersion, rendered: m.Tree(), live: live}
	}
	return pairs, nil
}

// input is what the operator will render when it adopts a result.
func (e Env) input(archive addons.Archive, release string, result Result) addons.Input {
	return addons.Input{
		Archive: archive, Values: field.JSON(result.Values), Patches: result.Patches,
		Namespace: result.Namespace, ReleaseName: release, Revision: 1, Upgrade: true,
		Cluster: e.Cluster, Lookup: e.Lookup, Secret: len(result.secrets) > 0,
	}
}

func (e Env) render(ctx context.Context, archive addons.Archive, release string, result Result) ([]pair, error) {
	output, err := e.Render(ctx, e.input(archive, release, result))
	if err != nil {
		return nil, err
	}
	return e.pairUp(ctx, rendered.Manifests(output.Objects))
}

func liveOf(pairs []pair) (live []field.Tree) {
	for _, p := range pairs {
		if p.live != nil {
			live = append(live, p.live)
		}
	}
	return live
}
