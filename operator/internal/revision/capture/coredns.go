package capture

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/ownership"
)

var clusterZone = regexp.MustCompile(`(?m)^\s*kubernetes\s+([a-z0-9][a-z0-9.-]*[a-z0-9.])\s`)

func readCoreDNS(ctx context.Context, r *reading) error {
	w, err := r.require(ctx, "coredns")
	if err != nil {
		return err
	}
	r.takeMain(w, "k8s-app")
	if err := r.readCorefile(ctx); err != nil {
		return err
	}
	if err := r.readDNSService(ctx); err != nil {
		return err
	}
	return r.readDNSAutoscaler(ctx)
}

func (r *reading) readCorefile(ctx context.Context) error {
	ref := r.ref("ConfigMap", "coredns")
	configMap, err := r.get(ctx, "v1", ref)
	if err != nil {
		return err
	}
	corefile := field.At[string](configMap, "data", "Corefile")
	if corefile == "" {
		return fmt.Errorf("%s holds no Corefile, so the chart cannot match what runs", ref)
	}
	r.values["corefile"] = corefile
	r.values["adoptedCorefileChecksum"] = checksum(corefile)
	// This matters only once the user drops corefile for the chart's own.
	if zone := clusterZone.FindStringSubmatch(corefile); zone != nil {
		r.values["clusterDomain"] = zone[1]
	}
	return nil
}

func (r *reading) readDNSService(ctx context.Context) error {
	service, err := r.get(ctx, "v1", r.ref("Service", "kube-dns"))
	if err != nil {
		return err
	}
	r.selector = field.At[field.Tree](service, "spec", "selector")
	for i, address := range list(service, "spec", "clusterIPs") {
		if address != "None" {
			r.values[[]string{"clusterIP", "secondaryClusterIP"}[i]] = address
		}
	}
	if policy := field.At[string](service, "spec", "ipFamilyPolicy"); policy != "SingleStack" {
		r.values["service"] = field.Tree{"ipFamilyPolicy": policy}
	}
	return nil
}

// readDNSAutoscaler turns the chart's autoscaler on only if that very one runs. One under another
// name stays its owner's, and is yielded to like any other.
func (r *reading) readDNSAutoscaler(ctx context.Context) error {
	r.values["autoscaler"] = field.Tree{"enabled": false}
	w, err := r.find(ctx, "kube-dns-autoscaler")
	if w == nil || !r.scalesCoreDNS(w) {
		return err
	}
	r.workloads[w.name] = w
	container := w.main("autoscaler", "autoscaler", "adoptedCommand")
	values := r.podValues(w, container, "k8s-app")
	args := flagsOf(container)
	configMap := args.take("configmap", "dns-autoscaler")
	if err := r.readScaling(ctx, configMap, args.take("default-params", "{}"), values); err != nil {
		return err
	}
	args.drop("namespace", r.namespace)
	args.drop("target", "deployment/coredns")
	args.drop("logtostderr", "true")
	values["enabled"] = true
	values["configMap"] = configMap
	values["pollPeriodSeconds"] = args.takeInt("poll-period-seconds", 10)
	values["extraArgs"] = *args
	r.values["autoscaler"] = values
	return nil
}

func (r *reading) scalesCoreDNS(w *workload) bool {
	id := object.ID{ObjectRef: r.ref(deploymentKind, w.name), APIVersion: "apps/v1"}
	return slices.ContainsFunc(ownership.AutoscalersIn(id, field.JSON(w.live)), func(a ownership.Autoscaler) bool {
		return a.Targets(r.ref(deploymentKind, "coredns"))
	})
}

// readScaling reads the parameters as the autoscaler does: from its ConfigMap, and only without one from its flag.
func (r *reading) readScaling(ctx context.Context, name, defaultParams string, values field.Tree) error {
	ref := r.ref("ConfigMap", name)
	configMap, err := r.get(ctx, "v1", ref)
	if err != nil {
		return err
	}
	modes := field.Tree{}
	if configMap == nil {
		if modes, err = field.Decode([]byte(defaultParams)); err != nil {
			return fmt.Errorf("reading the DNS autoscaler's --default-params: %w", err)
		}
	}
	for mode, text := range field.At[field.Tree](configMap, "data") {
		if modes[mode], err = field.Decode([]byte(field.At[string](text))); err != nil {
			return fmt.Errorf("reading key %q of %s: %w", mode, ref, err)
		}
	}
	values["ladder"] = exact(field.At[field.Tree](modes, "ladder"))
	if linear := field.At[field.Tree](modes, "linear"); linear != nil {
		for key, unset := range map[string]any{
			"coresPerReplica": 0, "nodesPerReplica": 0, "min": 1, "max": 0,
			"preventSinglePointFailure": false, "includeUnschedulableNodes": false,
		} {
			values[key] = unset
			if linear[key] != nil {
				values[key] = linear[key]
			}
		}
	}
	return nil
}
