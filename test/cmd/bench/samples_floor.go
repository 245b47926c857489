package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/fleet"
	"ballast.sh/ballast/test/internal/poll"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/tools"
)

// rendered is what helm template makes of all the charts.
type rendered struct {
	crds, others []*unstructured.Unstructured
	// hooks has those of an install, by the chart's name. The Jobs come after what they need.
	hooks map[string][]*unstructured.Unstructured
}

func (s samples) render(ctx context.Context, r *rig, version string) (rendered, error) {
	all := rendered{hooks: map[string][]*unstructured.Unstructured{}}
	for name := range s.values {
		args := s.helmArgs("template", name, version, "--include-crds", "--kube-version", tools.KubeVersion())
		text, err := process.Output(r.Command(ctx, r.Kubeconfig, s.helm, args...))
		objects, parseErr := cluster.Parse(text)
		if err := errors.Join(err, parseErr); err != nil {
			return all, err
		}
		for _, object := range objects {
			switch events := object.GetAnnotations()["helm.sh/hook"]; {
			case strings.Contains(events, "-install"):
				all.hooks[name] = append(all.hooks[name], object)
			case events != "", object.IsList():
			case object.GetKind() == "CustomResourceDefinition":
				all.crds = append(all.crds, object)
			default:
				all.others = append(all.others, object)
			}
		}
	}
	return all, nil
}

// withBareApplies sends objects that have been rendered beforehand, and waits for no pod. The hooks of the install are timed apart, on a
// cluster at rest: the charts side by side, and each one's hooks in turn.
func (s samples) withBareApplies(ctx context.Context, r *rig, found figures) error {
	install, installErr := s.render(ctx, r, sampleVersions[0])
	upgrade, upgradeErr := s.render(ctx, r, sampleVersions[1])
	if err := errors.Join(installErr, upgradeErr); err != nil {
		return err
	}
	installing, err := r.applyAll(ctx, install)
	if err != nil {
		return err
	}
	hooks, err := s.together(ctx, func(ctx context.Context, name string) error { return r.runHooks(ctx, install.hooks[name]) })
	if err := errors.Join(err, r.rest(ctx)); err != nil {
		return err
	}
	upgrading, err := r.applyAll(ctx, upgrade)
	if err != nil {
		return err
	}
	found.add(samplesBareInstall, milliseconds(installing))
	found.add(samplesHooks, milliseconds(hooks))
	found.add(samplesInstallFloor, milliseconds(installing+hooks))
	found.add(samplesBareUpgrade, milliseconds(upgrading))
	return nil
}

// applyAll times the applies, CRDs first, and then waits for the cluster to rest.
func (r *rig) applyAll(ctx context.Context, all rendered) (time.Duration, error) {
	began := time.Now()
	for _, objects := range [][]*unstructured.Unstructured{all.crds, all.others} {
		if err := fleet.Each(ctx, len(objects), func(ctx context.Context, i int) error { return r.bareApply(ctx, objects[i]) }); err != nil {
			return 0, err
		}
	}
	took := time.Since(began)
	return took, r.rest(ctx)
}

func (r *rig) runHooks(ctx context.Context, hooks []*unstructured.Unstructured) error {
	for _, hook := range hooks {
		err := r.bareApply(ctx, hook)
		if err == nil && hook.GetKind() == "Job" {
			err = r.awaitJob(ctx, hook.GetName())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) awaitJob(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, samplesTimeout)
	defer cancel()
	events, err := r.Clientset.BatchV1().Jobs(samplesNamespace).Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return err
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		if job, ok := event.Object.(*batchv1.Job); ok && job.Status.CompletionTime != nil {
			return nil
		}
	}
	return fmt.Errorf("the hook %s did not finish", name)
}

// bareApply waits for the object's kind to be served.
func (r *rig) bareApply(ctx context.Context, object *unstructured.Unstructured) error {
	resource, err := r.ResourceOf(object, samplesNamespace)
	for meta.IsNoMatchError(err) && poll.Sleep(ctx, 20*time.Millisecond) == nil {
		resource, err = r.ResourceOf(object, samplesNamespace)
	}
	if err == nil {
		_, err = resource.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "floor", Force: true})
	}
	return err
}
