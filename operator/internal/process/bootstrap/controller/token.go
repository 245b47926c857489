package controller

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/process/controllers"
)

// Token keeps the history Secret, and the namespace around it. Deleting the Secret rotates the token. A standby runs it too.
type Token struct {
	config *rest.Config
	client client.Client
	logger logr.Logger
	secret client.ObjectKey
	// wake asks for a reconcile that no change of the Secret has caused.
	wake  chan event.GenericEvent
	value atomic.Pointer[string]

	hasNamespace  chan struct{}
	markNamespace func()

	mu sync.Mutex
	// address is set while leading. It overwrites a different address only once, which announced records, so that two operators cannot
	// fight over it.
	address   string
	announced bool
}

// NewToken returns a Token that has no value until Start or Announce has read it.
func NewToken(config *rest.Config, namespace string, logger logr.Logger) (*Token, error) {
	c, err := controllers.NewClient(config)
	if err != nil {
		return nil, err
	}
	t := &Token{
		config: config, client: client.WithFieldOwner(c, field.Manager), logger: logger,
		secret: client.ObjectKey{Namespace: namespace, Name: names.HistorySecret},
		wake:   make(chan event.GenericEvent, 1), hasNamespace: make(chan struct{}),
	}
	t.markNamespace = sync.OnceFunc(func() { close(t.hasNamespace) })
	t.value.Store(new(string))
	return t, nil
}

// Value returns the token, or "" while it is not known.
func (t *Token) Value() string { return *t.value.Load() }

// HasNamespace is closed once the namespace is known to exist.
func (t *Token) HasNamespace() <-chan struct{} { return t.hasNamespace }

// Announce publishes the leader's address. If that fails the controller tries again: repairs do not wait for history.
func (t *Token) Announce(ctx context.Context, address string) {
	t.setAddress(address)
	if t.ensureSecret(ctx) != nil {
		t.requestReconcile()
	}
}

// Withdraw stops publishing the address.
func (t *Token) Withdraw() { t.setAddress("") }

func (t *Token) setAddress(address string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.address = address
	t.announced = false
}

// Start runs the controller until ctx ends.
func (t *Token) Start(ctx context.Context) error {
	watch, err := controllers.StartWatch(ctx, t.config,
		controllers.Selection{Object: &corev1.Secret{}, Namespace: t.secret.Namespace, Name: t.secret.Name})
	if err != nil {
		return err
	}
	needsWork := predicate.NewPredicateFuncs(t.differs)
	needsWork.DeleteFunc = nil // Every deletion does.
	enqueue := &handler.EnqueueRequestForObject{}
	t.requestReconcile()
	return controllers.Run(ctx, controllers.Options{
		Name: "history-token", Reconciler: t.reconcile, LongestRetry: longestRetry,
		Sources: []source.Source{
			&source.Informer{Informer: watch.Informer, Handler: enqueue, Predicates: []predicate.Predicate{needsWork}},
			source.Channel(t.wake, enqueue),
		},
		Logger: t.logger, Failure: "Cannot set up the operator's namespace and history token",
	})
}

// differs reports whether the Secret has a token other than the one in use, or lacks a key.
func (t *Token) differs(object client.Object) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	secret := object.(*corev1.Secret)
	return string(secret.Data[names.TokenKey]) != t.Value() || len(t.missing(secret)) > 0
}

func (t *Token) requestReconcile() {
	select {
	case t.wake <- event.GenericEvent{Object: t.emptySecret()}:
	default:
	}
}

func (t *Token) emptySecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: t.secret.Namespace, Name: t.secret.Name}}
}

func (t *Token) reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if err := t.ensureNamespace(ctx); err != nil {
		return reconcile.Result{}, err
	}
	t.markNamespace()
	return reconcile.Result{}, t.ensureSecret(ctx)
}

func (t *Token) ensureNamespace(ctx context.Context) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.secret.Namespace}}
	err := t.client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace)
	if apierrors.IsNotFound(err) {
		err = t.client.Create(ctx, namespace)
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("ensuring Namespace %s: %w", t.secret.Namespace, err)
	}
	return nil
}

// ensureSecret reads from the API server, since the cache may not yet have the controller's own last write.
func (t *Token) ensureSecret(ctx context.Context) error {
	// The timeout matters because a term cannot begin or end while this holds the lock.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	secret := t.emptySecret()
	_, err := controllerutil.CreateOrUpdate(ctx, t.client, secret, func() error {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		maps.Copy(secret.Data, t.missing(secret))
		return nil
	})
	if err != nil {
		return fmt.Errorf("ensuring Secret %s: %w", t.secret, err)
	}
	t.value.Store(new(string(secret.Data[names.TokenKey])))
	t.announced = true
	return nil
}

// missing returns the keys that have to be written.
func (t *Token) missing(secret *corev1.Secret) map[string][]byte {
	data := map[string][]byte{}
	if len(secret.Data[names.TokenKey]) == 0 {
		data[names.TokenKey] = []byte(rand.Text())
	}
	live := string(secret.Data[names.AddressKey])
	mayWrite := live == "" || !t.announced
	if t.address != "" && live != t.address && mayWrite {
		data[names.AddressKey] = []byte(t.address)
	}
	return data
}
