package images

import (
	"cmp"
	"context"
	"fmt"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/charts"
)

// fullValues give a built-in chart what it requires, and turn on each optional container.
var fullValues = map[string]string{
	"metrics-server":     `{"resizer":{"enabled":true}}`,
	"cluster-autoscaler": `{"cloud":"aws","clusterName":"any","resizer":{"enabled":true}}`,
}

// addBuiltin records what each built-in chart can run on this version of Kubernetes.
func (s set) addBuiltin(ctx context.Context, kubeVersion string) error {
	renderer := addons.NewRenderer()
	defer renderer.Close()
	for _, chart := range charts.Builtin() {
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
	return s.addRender(ctx, renderer, addons.Input{
		Archive: archive, Values: []byte(cmp.Or(fullValues[chart.Name], "{}")), Cluster: plainCluster(kubeVersion),
		Namespace: "kube-system", ReleaseName: chart.Name, Revision: 1,
	}, chart.Name)
}
