package cluster

import (
	"context"

	authv1 "k8s.io/api/authentication/v1"
	authv1beta1 "k8s.io/api/authentication/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// User returns the caller's name as the API server sees it, or "" if it does not tell, as before Kubernetes 1.27.
func (c *Conn) User(ctx context.Context) string {
	if review, err := c.Kube.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authv1.SelfSubjectReview{}, metav1.CreateOptions{}); err == nil {
		return review.Status.UserInfo.Username
	}
	// Kubernetes 1.27 has only the beta API.
	review, err := c.Kube.AuthenticationV1beta1().SelfSubjectReviews().Create(ctx, &authv1beta1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return ""
	}
	return review.Status.UserInfo.Username
}
