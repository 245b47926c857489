package bridge

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/legacy"
	"ballast.sh/ballast/operator/internal/revision/capture"
)

// Plan is what the bridge would do for one link.
type Plan struct {
	legacy.Desired

	// Writes is set if the Ballast Addon or its Secret must change, and Postponed if it must but may not yet.
	Writes, Postponed bool
	// Captured is set if the Addon starts from objects that run now, and Changes is what adopting those would do.
	Captured bool
	Changes  []capture.Change
	// Fault is an error that a user must fix. Unwatched is set if no watch event would show the fix, so the bridge has to retry.
	Fault     error
	Unwatched bool
}

// Plan works out what to write for a link. It writes nothing.
func (c *Cluster) Plan(ctx context.Context, w *World, link legacy.Link) (Plan, error) {
	var plan Plan
	in := legacy.Inputs{Namespace: c.namespace, Config: w.config, Held: valuesIn(w.Secret(link.Name))}
	if link.DropsAutoscaler() {
		dns, err := find(ctx, c.apps.Deployments(metav1.NamespaceSystem).Get, "coredns")
		if err != nil {
			return plan, err
		}
		if dns != nil {
			in.Replicas = dns.Spec.Replicas
		}
	}
	// Finding a bad param first saves a capture, which renders.
	plan.Fault = link.Check(w.config)
	if plan.Fault != nil {
		return plan, nil
	}
	if chart, builtin := link.Chart(); builtin && link.Addon == nil {
		var err error
		in.Running, err = c.capture(ctx, chart, &plan)
		if err != nil || plan.Fault != nil {
			return plan, err
		}
	}
	plan.Desired, plan.Fault = link.Desire(in)
	if plan.Fault != nil {
		return plan, nil
	}
	plan.Writes = link.Differs(plan.Desired) || string(plan.Secret) != string(in.Held)
	plan.Postponed = plan.Writes && w.Upgrading && link.WaitsForUpgrade()
	return plan, nil
}

// capture returns the spec that reproduces what runs now, or nil if nothing does.
func (c *Cluster) capture(ctx context.Context, chart string, plan *Plan) (*v1.AddonSpec, error) {
	renderer := addons.NewRenderer()
	defer renderer.Close()
	env, err := capture.Connect(ctx, c.config, renderer)
	if err != nil {
		return nil, err
	}
	env.Migration = true
	var unread error
	lookup := env.Lookup
	env.Lookup = func(ctx context.Context, apiVersion, kind, namespace, name string) ([]byte, error) {
		data, err := lookup(ctx, apiVersion, kind, namespace, name)
		unread = errors.Join(unread, err)
		return data, err
	}
	result, err := capture.Builtin(ctx, env, chart, metav1.NamespaceSystem)
	switch {
	case unread != nil || ctx.Err() != nil:
		return nil, fmt.Errorf("reading what %s runs now: %w", chart, errors.Join(unread, ctx.Err()))
	case errors.Is(err, capture.ErrNotRunning):
		return nil, nil
	case err != nil:
		plan.Fault = err
		plan.Unwatched = true
		return nil, nil
	}
	plan.Captured = true
	plan.Changes = result.Changes
	spec := &v1.AddonSpec{}
	return spec, result.Fill(spec)
}

func valuesIn(secret *corev1.Secret) []byte {
	if secret == nil {
		return nil
	}
	return secret.Data[legacy.SecretKey]
}
