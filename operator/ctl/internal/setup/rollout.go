package setup

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

const (
	pollInterval = 500 * time.Millisecond
	overdue      = 30 * time.Second
)

// awaitRollout waits until the operator runs, and says what is in its way whenever that changes.
func awaitRollout(ctx context.Context, conn *cluster.Conn, timeout time.Duration, p *output.Printer) error {
	last := "its pod is not ready"
	err := wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		done, obstacle, err := readRollout(ctx, conn)
		if err != nil && ctx.Err() == nil {
			obstacle = err.Error()
		}
		if obstacle != "" && obstacle != last {
			last = obstacle
			p.Paragraph(0, output.Plain, "Waiting for the operator: "+obstacle)
		}
		return done, nil
	})
	if err != nil && ctx.Err() == nil {
		return exit.TimedOut.Errorf("the operator is installed, but is not running after %s: %s", timeout, last)
	}
	return err
}

func readRollout(ctx context.Context, conn *cluster.Conn) (done bool, obstacle string, err error) {
	deployment, err := conn.Operator(ctx)
	switch {
	case err != nil:
		return false, "", err
	case deployment == nil:
		return false, "someone has deleted its Deployment", nil
	case rolledOut(deployment):
		return true, "", nil
	}
	pods, err := conn.OperatorPods(ctx)
	return false, rolloutObstacle(deployment, pods), err
}

func rolledOut(d *appsv1.Deployment) bool {
	want, status := *d.Spec.Replicas, d.Status
	return status.ObservedGeneration >= d.Generation && status.Replicas == want && status.UpdatedReplicas == want && status.AvailableReplicas == want
}

// rolloutObstacle is "" while a rollout only needs time.
func rolloutObstacle(deployment *appsv1.Deployment, pods []corev1.Pod) string {
	for _, condition := range deployment.Status.Conditions {
		if condition.Type == appsv1.DeploymentReplicaFailure && condition.Status == corev1.ConditionTrue {
			return "its pod cannot be created: " + condition.Message
		}
	}
	for _, pod := range pods {
		// The timestamp is the end of the pod's grace period.
		if pod.DeletionTimestamp != nil && time.Since(pod.DeletionTimestamp.Time) > overdue {
			return fmt.Sprintf("its old pod %s has not stopped; the node %s may be down", pod.Name, pod.Spec.NodeName)
		}
		current := pod.DeletionTimestamp == nil && pod.Spec.Containers[0].Image == deployment.Spec.Template.Spec.Containers[0].Image
		if obstacle := podObstacle(pod); current && obstacle != "" {
			return obstacle
		}
	}
	return ""
}

func podObstacle(pod corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return "its pod cannot be scheduled: " + condition.Message
		}
	}
	for _, container := range append(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses...) {
		if container.State.Waiting == nil {
			continue
		}
		switch container.State.Waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			return fmt.Sprintf("its node cannot pull the image %s. Load it (`kind load image-archive dist/ballast-image.tar`), "+
				"push it (`make image IMAGE=...`), or set imagePullSecrets", pod.Spec.Containers[0].Image)
		case "CrashLoopBackOff":
			return fmt.Sprintf("it keeps exiting. See `kubectl logs -n %s %s -c %s`", pod.Namespace, pod.Name, container.Name)
		case "CreateContainerConfigError", "CreateContainerError":
			return "its container cannot start: " + container.State.Waiting.Message
		}
	}
	return ""
}
