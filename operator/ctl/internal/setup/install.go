package setup

import (
	"context"
	"slices"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

// Options say what to install.
type Options struct {
	// Changes are merged, in order, over the last install's settings.
	Changes []Settings
	// Reset starts from the chart's defaults instead.
	Reset bool
	// Adopt takes over an operator that another tool installed.
	Adopt bool
	// Author has annotations that say who installs, and why. They go on the ConfigMap with the settings.
	Author map[string]string
	// Wait waits up to Timeout for the operator to run.
	Wait    bool
	Timeout time.Duration
}

// plan is what an install would do to a cluster. Making one writes nothing.
type plan struct {
	manifests
	found    existing
	settings Settings
}

// Install installs or upgrades the operator.
func Install(ctx context.Context, conn *cluster.Conn, o Options, out, warn *output.Printer) error {
	p, err := makePlan(ctx, conn, o, !o.Adopt)
	if err != nil {
		return err
	}
	p.record.SetAnnotations(o.Author)
	noNodes := p.advise(ctx, conn, o, warn)
	if err := p.write(ctx, conn, warn); err != nil {
		return err
	}
	switch p.found.image {
	case "":
		out.Linef("Installed %s in %s.", p.image(), conn.Namespace)
	case p.image():
		out.Linef("Applied the settings to %s in %s.", p.image(), conn.Namespace)
	default:
		out.Linef("Replaced %s with %s in %s.", p.found.image, p.image(), conn.Namespace)
	}
	switch {
	case noNodes:
		warn.Warnf("no node can run the operator yet: it starts when one joins that matches its nodeSelector")
	case o.Wait:
		if err := awaitRollout(ctx, conn, o.Timeout, warn); err != nil {
			return err
		}
		out.Linef("The operator is running. `addonctl catalog` lists the built-in addons.")
	}
	return out.Err()
}

func makePlan(ctx context.Context, conn *cluster.Conn, o Options, mustOwn bool) (plan, error) {
	server, err := conn.ServerVersion(ctx)
	if err != nil {
		return plan{}, err
	}
	if err := checkVersion(server); err != nil {
		return plan{}, err
	}
	var p plan
	if p.found, err = findExisting(ctx, conn); err != nil {
		return plan{}, err
	}
	if err := p.found.checkOwner(conn.Namespace); err != nil && mustOwn {
		return plan{}, err
	}
	last := noSettings()
	if !o.Reset {
		if last, err = p.found.settings(ctx, conn); err != nil {
			return plan{}, err
		}
	}
	if p.settings, err = last.With(o.Changes...); err != nil {
		return plan{}, err
	}
	p.manifests, err = render(ctx, p.settings, conn.Namespace, server)
	return p, err
}

// advise prints what the user may not expect, and reports whether the cluster is known to have no node for the operator.
func (p plan) advise(ctx context.Context, conn *cluster.Conn, o Options, warn *output.Printer) (noNodes bool) {
	if kept, err := p.settings.image(); err == nil && kept.pinned() && len(o.Changes) == 0 {
		warn.Warnf("the last install pinned the image; to follow addonctl's version, give --set image.tag=null --set image.digest=null")
	}
	if err := p.settings.RefuseProxyPassword(); err != nil {
		warn.Warnf("%v", err)
	}
	if p.dropsOnCall(ctx, conn) {
		warn.Warnf("the role %s is no longer installed, since it could edit any spec unless policies.onCallOnlyRequests is on, "+
			"which needs Kubernetes 1.30", onCallRole)
	}
	nodes, err := candidateNodes(ctx, conn, p.pod)
	if err != nil {
		warn.Warnf("could not check whether the log would survive the loss of its node: %v", err)
	}
	if warning := storageWarning(p.hostPath(), nodes); warning != "" && slices.Contains(p.pod.Containers[0].Args, "--history-copy-size=0") {
		warn.Warnf("%s", warning)
		warn.Linef("Once the cluster has a storage class, keep it on a PVC: addonctl install --set storage.pvc.enabled=true")
	}
	return err == nil && len(nodes) == 0
}

// dropsOnCall reports whether the cluster is known to have the on-call role, and these settings leave it out.
func (p plan) dropsOnCall(ctx context.Context, conn *cluster.Conn) bool {
	if contains(p.chart, clusterRoles, onCallRole) {
		return false
	}
	live, err := clusterRoles.get(ctx, conn, onCallRole)
	return err == nil && live != nil && isBallasts(live)
}
