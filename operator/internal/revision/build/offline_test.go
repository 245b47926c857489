package build

import (
	"context"
	"testing"
	"testing/fstest"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
)

type countingRenderer struct {
	*addons.Renderer
	renders int
}

func (c *countingRenderer) Render(ctx context.Context, in addons.Input) (addons.Output, error) {
	c.renders++
	return c.Renderer.Render(ctx, in)
}

func TestAnOfflineRenderLooksForGeneratedValuesOnlyToMaskThem(t *testing.T) {
	archive, err := addons.Pack(fstest.MapFS{
		"Chart.yaml":       {Data: []byte("{apiVersion: v2, name: a, version: 1.0.0}")},
		"templates/a.yaml": {Data: []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {password: x{{ randAlphaNum 24 }} }")},
	})
	if err != nil {
		t.Fatal(err)
	}
	addon := &v1.Addon{Spec: v1.AddonSpec{Chart: v1.Chart{Name: "a"}}}
	addon.Name = "a"
	spec, err := ResolveWith(addon, nil, "v1.34.0", &archive)
	if err != nil {
		t.Fatal(err)
	}
	renderer := addons.NewRenderer()
	defer renderer.Close()

	for shown, renders := range map[bool]int{false: 2, true: 1} {
		counter := &countingRenderer{Renderer: renderer}
		b := &Builder{Renderer: counter}
		revision, err := b.Offline(t.Context(), spec, Assumptions{Cluster: addons.Cluster{Version: "v1.34.3"}, ShowsGenerated: shown}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if counter.renders != renders || revision.Secret == shown {
			t.Errorf("with ShowsGenerated %v: got %d renders and Secret %v, want %d and %v", shown, counter.renders, revision.Secret, renders, !shown)
		}
	}
}
