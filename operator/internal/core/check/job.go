package check

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// keepJob is how long a check's Job stays after it has finished, for its output to be read.
const keepJob = time.Hour

// JobFor returns the Job of a job check. It has a deadline and a TTL.
func JobFor(c *v1.JobCheck, id object.ID, timeout time.Duration) object.Manifest {
	job := batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: id.Name, Namespace: id.Namespace}}
	job.Spec.BackoffLimit = new(int32(0))
	job.Spec.TTLSecondsAfterFinished = new(int32(keepJob.Seconds()))
	job.Spec.ActiveDeadlineSeconds = new(max(1, int64(timeout.Seconds())))
	spec := RestrictedPod(corev1.Container{Name: "check", Image: c.Image, Command: c.Command})
	spec.RestartPolicy = corev1.RestartPolicyNever
	spec.ServiceAccountName = c.ServiceAccountName
	spec.AutomountServiceAccountToken = new(c.ServiceAccountName != "")
	job.Spec.Template.Spec = spec
	return object.Manifest{ID: id, JSON: field.JSON(job)}
}

// RestrictedPod returns a pod that has no token, and meets the restricted Pod Security Standard.
func RestrictedPod(containers ...corev1.Container) corev1.PodSpec {
	const nobody = 65534
	for i := range containers {
		containers[i].SecurityContext = &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		}
	}
	return corev1.PodSpec{
		Containers: containers, AutomountServiceAccountToken: new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(nobody)),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
}

// JobAnswer reads a check's Job. One that has run out of time has failed.
func JobAnswer(job *object.Live) Answer {
	late := func(condition any) bool {
		return field.At[string](condition, "reason") == batchv1.JobReasonDeadlineExceeded
	}
	switch {
	case job.Health.Healthy():
		return Answer{Outcome: Right}
	case !job.Health.Failed:
		return Answer{Running: true}
	case slices.ContainsFunc(field.At[[]any](job.Tree(), "status", "conditions"), late):
		return Answer{Outcome: Wrong, Detail: fmt.Sprintf("%s did not finish within spec.timeout", job)}
	}
	return Answer{Outcome: Wrong, Detail: fmt.Sprintf("%s failed; for its output, run kubectl -n %s logs job/%s", job, job.Namespace, job.Name)}
}
