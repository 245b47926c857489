package notify

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/store"
)

// tester is the reconciler that answers addonctl notify test.
type tester struct {
	clients

	// results has each notifier's last testResult, so that neither a stale cache nor a retry sends a message again.
	results sync.Map
}

type testResult struct{ token, outcome string }

func (t *tester) reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	secret, err := t.secret(ctx, request)
	if err != nil {
		return reconcile.Result{}, err
	}
	if secret == nil || askedTest(secret) == "" {
		t.results.Delete(request.Name)
		return reconcile.Result{}, nil
	}
	last, _ := t.results.Load(request.Name)
	result, _ := last.(testResult)
	if token := askedTest(secret); result.token != token {
		result = testResult{token: token, outcome: t.sendTest(ctx, secret, token)}
		t.results.Store(request.Name, result)
	}
	if err := t.annotate(ctx, secret, names.TestResultAnnotation, result.token+" "+result.outcome); err != nil {
		return reconcile.Result{}, fmt.Errorf("notifier %s: %w", request.Name, err)
	}
	return reconcile.Result{}, nil
}

// askedTest returns the token of a request for a test message that has no result yet.
func askedTest(secret *corev1.Secret) string {
	token := secret.Annotations[names.TestAnnotation]
	if strings.HasPrefix(secret.Annotations[names.TestResultAnnotation], token+" ") {
		return ""
	}
	return token
}

// sendTest sends one message, and says how that went.
func (t *tester) sendTest(ctx context.Context, secret *corev1.Secret, token string) string {
	settings, err := parseSettings(secret.Data)
	if err != nil {
		return err.Error()
	}
	event := store.Event{
		Version: 1, LogID: "test-" + token, Time: time.Now().UTC(), Type: "Test", Message: "This is a test of notifier " + secret.Name + ".",
	}
	message := notification{Kind: test, Cluster: t.cluster.get(ctx), Event: event}
	if err := settings.send(ctx, t.receivers, message); err != nil {
		return err.Error()
	}
	return names.Delivered
}
