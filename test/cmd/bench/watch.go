package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/fleet"
	"ballast.sh/ballast/test/internal/poll"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/usage"
)

const watchedDeployments = 5000

// watchedDeployment is as large as a typical one. It is paused, so that it gets no ReplicaSet.
const watchedDeployment = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": %[1]q}, "spec": {
	"paused": true, "replicas": 0, "selector": {"matchLabels": {"app": %[1]q}},
	"template": {"metadata": {"labels": {"app": %[1]q}}, "spec": {"containers": [{
		"name": "app", "image": "registry.example/app:1.0.0", "ports": [{"name": "http", "containerPort": 8080}], "env": [%s],
		"resources": {"requests": {"cpu": "100m", "memory": "64Mi"}}, "readinessProbe": {"httpGet": {"path": "/ready", "port": "http"}}}]}}}}`

// measureWatch runs addonctl watch -A until it has found one fight among many Deployments, and has looked for the workloads behind it.
func measureWatch(ctx context.Context, s settings, found figures) error {
	return withRig(ctx, s, func(r *rig) error {
		others, err := r.newFleet(ctx, "watched", watchedDeployments)
		if err != nil {
			return err
		}
		patch := func(ctx context.Context, i int, manager string, kind types.PatchType, body string) error {
			options := metav1.PatchOptions{FieldManager: manager}
			_, err := r.Clientset.AppsV1().Deployments(others.Namespace).Patch(ctx, others.Name(i), kind, []byte(body), options)
			return err
		}
		err = fleet.Each(ctx, others.Size, func(ctx context.Context, i int) error {
			var env []string
			for n := range 20 {
				env = append(env, fmt.Sprintf(`{"name": "SETTING_%d", "value": %q}`, n, rand.Text()))
			}
			return patch(ctx, i, "installer", types.ApplyPatchType, fmt.Sprintf(watchedDeployment, others.Name(i), strings.Join(env, ",")))
		})
		if err != nil {
			return err
		}
		addonctl, err := ballast.Addonctl()
		if err != nil {
			return err
		}
		watch, err := process.Start(r.Command(ctx, r.Kubeconfig, addonctl, "watch", "-A"), filepath.Join(r.Dir, "watch.log"))
		if err != nil {
			return err
		}
		defer watch.Kill()
		stop := usage.PeakMemory(watch.PID())
		err = poll.Until(ctx, 5*time.Minute, func() error {
			if strings.Contains(watch.Output(), "Found a fight") {
				return nil
			}
			for _, side := range []string{"a", "b"} {
				if err := patch(ctx, 0, side, types.MergePatchType, fmt.Sprintf(`{"metadata": {"labels": {"side": %q}}}`, side)); err != nil {
					return err
				}
			}
			time.Sleep(time.Second)
			return fmt.Errorf("no fight is found:\n%s", watch.Output())
		})
		peak, sampleErr := stop()
		found.add(watchPeakMemory, float64(peak)/(1<<20))
		return errors.Join(err, sampleErr)
	})
}
