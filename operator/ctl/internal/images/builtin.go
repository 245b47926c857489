package images

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/charts"
)

// fullValues give a built-in chart what it requires, and turn on each optional container.
var fullValues = map[string]string{
	"metrics-server":     `{"resizer":{"enabled":true}}`,
	"cluster-autoscaler": `{"cloud":"aws","clusterName":"any","resizer":{"enabled":true}}`,
}

// addBuiltin records what the newest version of each built-in chart can run on this version of Kubernetes.
func (s set) addBuiltin(ctx context.Context, kubeVersion string) error {
	renderer := addons.NewRenderer()
	defer renderer.Close()
	for _, chart := range charts.Builtin() {
		if addons.NewerBuiltin(chart.Name, chart.Version) != "" {
			continue
		}
		if err := s.addChart(ctx, renderer, chart, kubeVersion); err != nil {
			return fmt.Errorf("rendering the built-in chart %s: %w", chart.Name, err)
		}
	}
	return nil
}

func (s set) addChart(ctx context.Context, renderer *addons.Renderer, chart charts.Chart, kubeVersion string) error {
	archive, err := addons.Pack(chart.Files)
	if err != nil {
		return err
	}
	output, err := renderer.Render(ctx, addons.Input{
		Archive: archive, Values: []byte(cmp.Or(fullValues[chart.Name], "{}")), Namespace: "kube-system", ReleaseName: chart.Name, Revision: 1,
		Cluster: plainCluster(kubeVersion),
	})
	if err != nil {
		return err
	}
	return s.addOutput(output, chart.Name)
}

// addOutput records the images of a render, those of its hooks too.
func (s set) addOutput(output addons.Output, user string) error {
	objects := slices.Clone(output.Objects)
	for _, hook := range output.Hooks {
		objects = append(objects, hook.Object)
	}
	for _, object := range objects {
		if err := s.addObject(object.Ref, object.JSON, user); err != nil {
			return fmt.Errorf("reading %s: %w", object.Ref, err)
		}
	}
	return nil
}
