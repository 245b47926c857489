package capture

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"ballast.sh/ballast/operator/internal/core/field"
)

// nodeGroup is a value of --nodes. The name may be a URL, with colons of its own.
var nodeGroup = regexp.MustCompile(`^(\d{1,9}):(\d{1,9}):(\S+)$`)

func readClusterAutoscaler(ctx context.Context, r *reading) error {
	w, err := r.require(ctx, "cluster-autoscaler")
	if err != nil {
		return err
	}
	container := r.takeMain(w, "app", "adoptedCommand")
	args := flagsOf(container)
	cloud := args.take("cloud-provider", "gce")
	if !slices.Contains([]string{"aws", "azure", "gce"}, cloud) {
		return fmt.Errorf("%s runs for cloud %q, and the built-in chart knows aws, azure and gce", r.ref(deploymentKind, w.name), cloud)
	}
	args.drop("namespace", r.namespace)
	args.drop("logtostderr", "true")
	r.values["cloud"] = cloud
	r.values["nodeGroups"] = nodeGroups(args.takeIf("nodes", nodeGroup.MatchString))
	r.values["autoDiscovery"] = args.takeAll("node-group-auto-discovery")
	r.values["extraArgs"] = *args
	r.values["hostNetwork"] = field.At[bool](podSpec(w.live), "hostNetwork")
	r.values["resizer"] = w.resizerValues()
	if seconds := field.At[int64](w.live, "spec", "minReadySeconds"); seconds > 0 {
		r.values["minReadySeconds"] = seconds
	}
	r.readCloudEnv(container, cloud)
	return nil
}

func nodeGroups(specs []string) []field.Tree {
	groups := make([]field.Tree, len(specs))
	for i, spec := range specs {
		parts := nodeGroup.FindStringSubmatch(spec)
		// The pattern has let only short numbers through.
		least, _ := strconv.Atoi(parts[1])
		most, _ := strconv.Atoi(parts[2])
		groups[i] = field.Tree{"min": least, "max": most, "name": parts[3]}
	}
	return groups
}

// readCloudEnv keeps references to Secrets as references. It never reads one.
func (r *reading) readCloudEnv(container field.Tree, cloud string) {
	env := list(container, "env")
	// The chart puts the region first, and another order would be another pod template.
	if cloud == "aws" && len(env) > 0 && field.At[string](env[0], "name") == "AWS_REGION" {
		if region := field.At[string](env[0], "value"); region != "" {
			r.values["aws"] = field.Tree{"region": region}
			env = env[1:]
		}
	}
	r.values["extraEnv"] = env
	for _, source := range list(container, "envFrom") {
		if name := field.At[string](source, "secretRef", "name"); name != "" {
			r.values["envFromSecret"] = name
		}
	}
}
