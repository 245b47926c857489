// Package migrate moves a cluster from the old operator to Ballast, and back. It keeps nothing
// between runs: each step reads the cluster and does what is left, so any run may be cut short.
package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/legacy"
	"ballast.sh/ballast/operator/internal/legacy/bridge"
)

const (
	pollInterval = 500 * time.Millisecond
	oldOperator  = "Deployment " + legacy.Namespace + "/" + legacy.OperatorName
)

// Migration works on one cluster, and prints each step as it takes it.
type Migration struct {
	// Author has annotations that say who migrates, and why. They go on the old operator's Deployment, and from there into history.
	Author map[string]string

	cluster *cluster.Conn
	bridge  *bridge.Cluster
	out     *output.Printer
}

// New sends no request.
func New(conn *cluster.Conn, out *output.Printer) (*Migration, error) {
	b, err := bridge.Connect(conn.Config, conn.Namespace)
	return &Migration{cluster: conn, bridge: b, out: out}, err
}

func (m *Migration) read(ctx context.Context) (*bridge.World, error) {
	w, err := m.bridge.Read(ctx)
	switch {
	case errors.Is(err, bridge.ErrNoCRD):
		return nil, exit.No.Errorf("%w, so there is no old operator to move from or back to", err)
	case errors.Is(err, bridge.ErrNoBallast):
		return nil, exit.No.Errorf("%w", cluster.ErrNotInstalled)
	}
	return w, err
}

// until polls a step, on a fresh read of the cluster each time, until the step has nothing to wait for.
// A failed request is retried, unless it was denied. An error with an exit code of its own ends the polling.
func (m *Migration) until(ctx context.Context, step func(*bridge.World) (waiting string, err error)) error {
	var shown string
	var failure error
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		var waiting string
		w, err := m.read(ctx)
		if err == nil {
			waiting, err = step(w)
		}
		done := err == nil && waiting == ""
		if done || isFinal(err) {
			failure = err
			return true, nil
		}
		if ctx.Err() == nil {
			failure = err
		}
		if err == nil && waiting != shown {
			m.out.Linef("Waiting: %s", waiting)
			shown = waiting
		}
		return false, nil
	})
	if err != nil {
		return unfinished(ctx, shown, failure)
	}
	return failure
}

// isFinal reports whether there is an error that no retry would cure.
func isFinal(err error) bool {
	hasOwnCode := err != nil && exit.CodeOf(err) != exit.Unknown
	return hasOwnCode || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsInvalid(err)
}

func unfinished(ctx context.Context, waiting string, failure error) error {
	const again = "run the same command again to continue"
	switch {
	case failure != nil:
		return fmt.Errorf("%w; %s", failure, again)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return exit.TimedOut.Errorf("timed out (%s); %s", cmp.Or(waiting, "no answer yet"), again)
	}
	return fmt.Errorf("interrupted; %s", again)
}

// setOperator writes the old operator's count and the record together. With nil, the record is removed.
func (m *Migration) setOperator(ctx context.Context, operator legacy.Operator, replicas int32, record *legacy.Migration) error {
	// In a merge patch, null removes an annotation.
	annotations := map[string]*string{legacy.MigrationAnnotation: nil, author.ActorAnnotation: nil}
	for name, value := range m.Author {
		annotations[name] = &value
	}
	if record != nil {
		annotations[legacy.MigrationAnnotation] = new(string(field.JSON(record)))
	}
	patch := field.JSON(field.Tree{
		"metadata": field.Tree{"resourceVersion": operator.Deployment.ResourceVersion, "annotations": annotations},
		"spec":     field.Tree{"replicas": replicas},
	})
	_, err := m.cluster.Kube.AppsV1().Deployments(legacy.Namespace).
		Patch(ctx, legacy.OperatorName, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: bridge.Manager})
	if err != nil {
		return fmt.Errorf("writing %s: %w", oldOperator, err)
	}
	return nil
}
