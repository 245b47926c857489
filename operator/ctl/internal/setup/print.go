package setup

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/process/bootstrap"
)

var crds = kind{"apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions", false}

// Manifests returns what Install would apply, in order, and writes nothing.
// Where no cluster answers, they are for a first install on any supported version.
func Manifests(ctx context.Context, connection *cluster.Flags, o Options, warn *output.Printer) ([]*unstructured.Unstructured, error) {
	definitions := []*unstructured.Unstructured{{}, {}}
	if err := errors.Join(yaml.Unmarshal(charts.CRD(), definitions[0]), yaml.Unmarshal(charts.HistoryCRD(), definitions[1])); err != nil {
		return nil, err
	}
	conn, err := connection.Connect()
	if err == nil {
		_, err = conn.ServerVersion(ctx)
	}
	switch {
	case err == nil:
		return manifestsFor(ctx, conn, o, definitions, warn)
	case exit.CodeOf(err) == exit.Usage:
		return nil, err
	case !o.Reset:
		warn.Warnf("these manifests keep no settings of an earlier install: %v", err)
	}
	settings, err := noSettings().With(o.Changes...)
	if err != nil {
		return nil, err
	}
	m, err := render(ctx, settings, connection.OperatorNamespace, "v"+oldestKubernetes+".0")
	return slices.Concat([]*unstructured.Unstructured{m.namespace}, definitions, []*unstructured.Unstructured{m.record}, m.chart), err
}

func manifestsFor(ctx context.Context, conn *cluster.Conn, o Options, definitions []*unstructured.Unstructured,
	warn *output.Printer,
) ([]*unstructured.Unstructured, error) {
	p, err := makePlan(ctx, conn, o, false)
	if err != nil {
		return nil, err
	}
	p.advise(ctx, conn, o, warn)
	var objects []*unstructured.Unstructured
	namespace, err := namespaces.get(ctx, conn, conn.Namespace)
	if err != nil {
		return nil, err
	}
	if namespace == nil || isBallasts(namespace) {
		objects = append(objects, p.namespace)
	}
	for _, crd := range definitions {
		live, err := crds.get(ctx, conn, crd.GetName())
		if err != nil {
			return nil, err
		}
		if live != nil && bootstrap.SchemaRevision(live) > bootstrap.SchemaRevision(crd) {
			kind := field.At[string](crd.Object, "spec", "names", "kind")
			warn.Warnf("the %s CRD is left out: the cluster's is newer, and applying this one would drop fields from its objects", kind)
		} else {
			objects = append(objects, crd)
		}
	}
	return append(append(objects, p.record), p.chart...), nil
}
