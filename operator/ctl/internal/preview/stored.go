package preview

import (
	"context"
	"errors"
	"fmt"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
	"ballast.sh/ballast/operator/internal/revision"
)

// ErrRevisionAccess marks a failure to read the revisions. The store does not pass on the API server's own error.
var ErrRevisionAccess = errors.New("you need permission to list and watch them")

// Stored reads revisions, and objects by name.
type Stored struct {
	Client *kube.Client
	Store  *revision.Store
}

// OpenStored reads the APIs, and the revisions in the operator's namespace. Its watch runs until ctx ends.
func OpenStored(ctx context.Context, conn *cluster.Conn) (Stored, error) {
	client, err := kube.Connect(ctx, conn.Config)
	if err != nil {
		return Stored{}, err
	}
	return ReadRevisions(ctx, client, conn.Namespace)
}

// ReadRevisions is OpenStored for a client that has read the APIs.
func ReadRevisions(ctx context.Context, client *kube.Client, namespace string) (Stored, error) {
	store := revision.OpenStore(ctx, client, cache.Watches{Client: client}, namespace, func(string) {})
	if err := store.Ready(ctx); err != nil {
		return Stored{}, fmt.Errorf("%w; %w", err, ErrRevisionAccess)
	}
	return Stored{client, store}, nil
}

// Head returns an Addon's newest revision, or nil if it has none yet.
func (s Stored) Head(addon *v1.Addon) (*rollout.Revision, error) {
	head, err := s.Store.Head(addon)
	if err != nil {
		return nil, fmt.Errorf("%w (is --operator-namespace right?)", err)
	}
	return head, nil
}

// Read returns nil for an object that is absent, or whose kind is.
func (s Stored) Read(ctx context.Context, id object.ID) (*object.Live, error) {
	id, served, err := s.Client.APIs().Resolve(id)
	if !served {
		return nil, err
	}
	live, err := s.Client.Get(ctx, id)
	if err != nil {
		return nil, problem.Read(id.ObjectRef, err)
	}
	return live, nil
}
