package release

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
)

const notifierPoll = 200 * time.Millisecond

// NotifierResult is how one notifier's test went.
type NotifierResult struct {
	Name      string `json:"name"`
	Delivered bool   `json:"delivered"`
	Message   string `json:"message"`
}

// Test has the operator send a test message through the named notifier, or with no name through each.
func Test(ctx context.Context, conn *cluster.Conn, name string, timeout time.Duration) (results []NotifierResult, err error) {
	secrets := conn.Kube.CoreV1().Secrets(conn.Namespace)
	token := strings.ToLower(rand.Text()[:12])
	options := metav1.ListOptions{LabelSelector: names.NotifierLabel + "=true"}
	if name != "" {
		options.FieldSelector = "metadata.name=" + name
	}
	list, err := secrets.List(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("listing the notifiers: %w", err)
	}
	if len(list.Items) == 0 {
		return nil, exit.Usage.Errorf("namespace %s has no %s with the label %s",
			conn.Namespace, strings.TrimSpace("Secret "+name), options.LabelSelector)
	}
	patch := field.JSON(field.Tree{"metadata": field.Tree{"annotations": field.Tree{names.TestAnnotation: token}}})
	for _, secret := range list.Items {
		if _, err := secrets.Patch(ctx, secret.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "addonctl"}); err != nil {
			return nil, fmt.Errorf("asking for a test of notifier %s: %w", secret.Name, err)
		}
	}
	asked := len(list.Items)
	err = wait.PollUntilContextTimeout(ctx, notifierPoll, timeout, true, func(ctx context.Context) (bool, error) {
		list, err := secrets.List(ctx, options)
		results = nil
		if err != nil {
			return false, nil
		}
		for _, secret := range list.Items {
			if answer, found := strings.CutPrefix(secret.Annotations[names.TestResultAnnotation], token+" "); found {
				results = append(results, NotifierResult{secret.Name, answer == names.Delivered, answer})
			}
		}
		return len(results) == asked, nil
	})
	if err != nil {
		return nil, exit.TimedOut.Errorf("the operator has not answered in %s; `addonctl status` says whether it runs", timeout)
	}
	return results, nil
}
