package setup

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"ballast.sh/ballast/charts"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/process/bootstrap"
)

// write leaves a running operator and its recorded settings as they are, unless the server would take every object.
func (p plan) write(ctx context.Context, conn *cluster.Conn, warn *output.Printer) error {
	if err := p.ensureNamespace(ctx, conn); err != nil {
		return err
	}
	for _, object := range slices.Concat(p.chart, []*unstructured.Unstructured{p.record}) {
		if err := claimAndDryRun(ctx, conn, object); err != nil {
			return err
		}
	}
	outcome, err := bootstrap.EnsureCRD(ctx, conn.Config, charts.CRD())
	if err != nil {
		return err
	}
	if outcome == bootstrap.Newer {
		warn.Warnf("the cluster's Addon CRD is newer than this addonctl's, and stays, so that no Addon loses a field")
	}
	if _, err := bootstrap.EnsureCRD(ctx, conn.Config, charts.HistoryCRD()); err != nil {
		return err
	}
	if err := apply(ctx, conn, p.record); err != nil {
		return err
	}
	if p.found.helm != nil {
		if err := p.found.helm.deleteRecord(ctx, conn); err != nil {
			return err
		}
	}
	for _, object := range p.chart {
		if err := apply(ctx, conn, object); err != nil {
			return err
		}
	}
	// What earlier settings made, and these do not, goes last.
	for _, k := range removable {
		if _, err := remove(ctx, conn, k, p.chart); err != nil {
			return err
		}
	}
	return nil
}

// ensureNamespace sets Pod Security only on a namespace that it made: anyone else's may hold other pods.
func (p plan) ensureNamespace(ctx context.Context, conn *cluster.Conn) error {
	live, err := namespaces.get(ctx, conn, conn.Namespace)
	if err != nil {
		return err
	}
	level := ""
	if live != nil {
		level = live.GetLabels()[podSecurityLabel]
	}
	switch {
	case live == nil, isBallasts(live) && level == "":
		return apply(ctx, conn, p.namespace)
	case p.needsPrivilege() && level != "" && level != "privileged":
		return exit.No.Errorf("the namespace %s enforces the %s Pod Security level, which forbids the node's network and a hostPath. Either:\n"+
			"  kubectl label namespace %[1]s %[3]s=privileged --overwrite\n"+
			"or give --set hostNetwork=false --set storage.pvc.enabled=true", conn.Namespace, level, podSecurityLabel)
	}
	return nil
}
