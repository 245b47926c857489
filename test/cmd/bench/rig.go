package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/chartrepo"
	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/fleet"
	"ballast.sh/ballast/test/internal/poll"
	"ballast.sh/ballast/test/internal/process"
)

// rig is a fresh cluster and a chart repository, for one run.
type rig struct {
	settings
	*cluster.Cluster
	repo     *chartrepo.Repository
	chart    v1.Chart
	operator *ballast.Operator
}

// withRig starts a cluster, warms it up, and stops it after the run.
func withRig(ctx context.Context, s settings, run func(*rig) error) (err error) {
	r := &rig{settings: s, repo: chartrepo.Start()}
	defer r.repo.Close()
	if r.chart, err = r.repo.Publish("app", fleet.Chart()); err != nil {
		return err
	}
	if r.Cluster, err = cluster.Start(ctx, cluster.Options{Durable: true}); err != nil {
		return err
	}
	defer func() {
		if r.operator != nil {
			r.operator.Kill()
		}
		err = errors.Join(err, r.Stop())
	}()
	if err := r.InstallCRD(ctx); err != nil {
		return err
	}
	// A cold server would make the floor slow, and so flatter whatever is compared with it.
	warmUp, err := r.newNamespace(ctx, "warm-up", min(s.addons, 30))
	if err != nil {
		return err
	}
	if _, err := r.bareApplies(ctx, warmUp); err != nil {
		return err
	}
	return run(r)
}

// wantOutput runs addonctl, which must succeed and print some text.
func (r *rig) wantOutput(ctx context.Context, kubeconfig, text string, args ...string) error {
	addonctl, err := ballast.Addonctl()
	if err != nil {
		return err
	}
	output, err := process.Output(r.Command(ctx, kubeconfig, addonctl, args...))
	if err == nil && !strings.Contains(output, text) {
		return fmt.Errorf("addonctl %s did not print %q:\n%s", args[0], text, output)
	}
	return err
}

// newFleet makes a namespace for a fleet, and waits for the cluster to rest.
func (r *rig) newFleet(ctx context.Context, namespace string, size int) (fleet.Fleet, error) {
	f, err := r.newNamespace(ctx, namespace, size)
	if err != nil {
		return f, err
	}
	return f, r.rest(ctx)
}

// newNamespace is newFleet for objects whose time is not measured, and so need no rest before them.
func (r *rig) newNamespace(ctx context.Context, namespace string, size int) (fleet.Fleet, error) {
	err := r.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	return fleet.Fleet{Client: r.Client, Chart: r.chart, Namespace: namespace, Size: size}, err
}

// floor is the time that the objects of a fleet take to create, with no addon manager.
func (r *rig) floor(ctx context.Context) (time.Duration, error) {
	f, err := r.newFleet(ctx, "floor", r.addons)
	if err != nil {
		return 0, err
	}
	return r.bareApplies(ctx, f)
}

func (r *rig) bareApplies(ctx context.Context, f fleet.Fleet) (took time.Duration, err error) {
	var objects []*unstructured.Unstructured
	for i := range f.Size {
		parsed, err := cluster.Parse(fleet.Manifest(f.Name(i)))
		if err != nil {
			return 0, err
		}
		objects = append(objects, parsed...)
	}
	resources := make([]dynamic.ResourceInterface, len(objects))
	for i, object := range objects {
		if resources[i], err = r.ResourceOf(object, f.Namespace); err != nil {
			return 0, err
		}
	}
	began := time.Now()
	err = fleet.Each(ctx, len(objects), func(ctx context.Context, i int) error {
		_, err := resources[i].Apply(ctx, objects[i].GetName(), objects[i], metav1.ApplyOptions{FieldManager: "floor"})
		return err
	})
	return time.Since(began), err
}

// rest waits for a second in which nothing is written, so that one phase's aftermath does not slow the next.
func (r *rig) rest(ctx context.Context) error {
	var revision string
	var written time.Time
	return poll.Until(ctx, 30*time.Minute, func() error {
		// A list's resourceVersion is etcd's revision, which every write raises.
		list, err := r.Clientset.CoreV1().Namespaces().List(ctx, metav1.ListOptions{Limit: 1})
		if err != nil {
			return err
		}
		if list.ResourceVersion != revision {
			revision = list.ResourceVersion
			written = time.Now()
		}
		if time.Since(written) < time.Second {
			return fmt.Errorf("the cluster is still being written to, at revision %s", revision)
		}
		return nil
	})
}
