// Package revision keeps revisions, and the chart archives that they were rendered from, in Secrets.
package revision

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/operator/internal/kube/cache"
)

// Store holds the stored revisions and chart archives. It watches them, so reading costs no request.
type Store struct {
	client    *kube.Client
	namespace string
	table     *cache.Table[part]
	wake      func(addon string)

	// archives is held to write, and exclusively to delete the archives that no revision names.
	archives sync.RWMutex
	storing  singleflight.Group

	mu sync.Mutex
	// parts holds each addon's Secrets, and the archives under "".
	parts map[string][]*part
	// decoded holds the revision of each addon that is the newest of those stored or asked for.
	decoded map[string]decoded
}

type decoded struct {
	from     []*part
	revision *rollout.Revision
}

// isOf reports whether these Secrets hold the revision. Their checkpoint may have changed since.
func (d decoded) isOf(parts []*part) bool {
	if len(parts) == 0 || len(parts) != len(d.from) {
		return false
	}
	return !slices.ContainsFunc(parts, func(p *part) bool { return !slices.ContainsFunc(d.from, p.holdsTheSame) })
}

func (p *part) holdsTheSame(other *part) bool {
	samePlace := p.uid == other.uid && p.index == other.index && p.count == other.count
	return samePlace && p.format == other.format && p.checksum == other.checksum && bytes.Equal(p.data, other.data)
}

// OpenStore starts to watch the operator's namespace. It tells wake of each addon whose Secrets change.
func OpenStore(ctx context.Context, client *kube.Client, source cache.Source, namespace string, wake func(addon string)) *Store {
	s := &Store{client: client, namespace: namespace, wake: wake, parts: map[string][]*part{}, decoded: map[string]decoded{}}
	s.table = cache.NewTable(ctx, source, cache.Spec[part]{
		Selection: kube.Selection{Kind: object.Core("Secret", namespace, ""), Labels: formatLabel},
		Changed:   s.changed,
		Reduce: func(_ cache.Key, data []byte) (*part, error) {
			var secret corev1.Secret
			err := json.Unmarshal(data, &secret)
			return partOf(&secret), err
		},
	})
	return s
}

// Ready waits for the store to fill, and fails if it has not.
func (s *Store) Ready(ctx context.Context) error {
	if !s.table.Current(ctx) && !s.table.Synced() {
		return problem.New(problem.Transient, problem.Retrying, "cannot read the stored revisions, which are Secrets in %s", s.namespace)
	}
	return nil
}

func (s *Store) changed(old, next *part) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old != nil {
		s.parts[old.addon] = slices.DeleteFunc(slices.Clone(s.parts[old.addon]), func(p *part) bool { return p == old })
		if len(s.parts[old.addon]) == 0 {
			delete(s.parts, old.addon)
			delete(s.decoded, old.addon)
		}
	}
	if next != nil {
		s.parts[next.addon] = append(slices.Clone(s.parts[next.addon]), next)
	}
	for _, p := range []*part{old, next} {
		if p != nil && p.addon != "" {
			s.wake(p.addon)
		}
	}
}

func (s *Store) find(addon string, match func(*part) bool) (found []*part) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.parts[addon] {
		if match(p) {
			found = append(found, p)
		}
	}
	return found
}

// Numbers lists the revisions that are stored under a name, oldest first.
func (s *Store) Numbers(addon string) []int64 {
	var numbers []int64
	for _, p := range s.find(addon, func(p *part) bool { return p.index == 0 }) {
		numbers = append(numbers, p.number)
	}
	slices.Sort(numbers)
	return numbers
}

// Get returns a stored revision, or says why it is lost.
func (s *Store) Get(addon string, number int64) (*rollout.Revision, error) {
	parts := s.partsOf(addon, number)
	s.mu.Lock()
	last := s.decoded[addon]
	s.mu.Unlock()
	if last.isOf(parts) {
		s.remember(addon, parts, last.revision)
		return last.revision, nil
	}
	revision, err := decode(parts)
	if err != nil {
		return nil, fmt.Errorf("revision %d cannot be read: %w", number, err)
	}
	// The newest is asked for in every reconcile, so an older one does not take its place.
	if last.revision == nil || last.revision.Number <= number || len(s.partsOf(addon, last.revision.Number)) == 0 {
		s.remember(addon, parts, revision)
	}
	return revision, nil
}

func (s *Store) partsOf(addon string, number int64) []*part {
	return s.find(addon, func(p *part) bool { return p.number == number })
}

func (s *Store) remember(addon string, parts []*part, revision *rollout.Revision) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.decoded[addon] = decoded{from: parts, revision: revision}
}

// Archive returns a stored chart archive, or nil.
func (s *Store) Archive(digest string) []byte {
	data, _ := join(s.archiveParts(digest)) // one that is lost is fetched again
	return data
}

func (s *Store) archiveParts(digest string) []*part {
	return s.find("", func(p *part) bool { return p.chart == digest })
}

// Put stores a revision, after the archive that it was rendered from, if that is given and new.
// Until there is a status about it, its checkpoint is that of the Addon as it is.
func (s *Store) Put(ctx context.Context, addon *v1.Addon, revision *rollout.Revision, archive addons.Archive) error {
	s.archives.RLock()
	defer s.archives.RUnlock()
	if archive.Data != nil {
		if _, err, _ := s.storing.Do(archive.Digest, func() (any, error) { return nil, s.putArchive(ctx, archive) }); err != nil {
			return err
		}
	}
	secrets, err := encode(revision, checkpointOf(s.Recall(addon).Status))
	if err != nil {
		return err
	}
	// A first revision replaces those of an earlier Addon of this name, and what an adoption that was cut short has left.
	stale := func(p *part) bool {
		isEarlierAddons := revision.Number <= 1 && p.addonUID != revision.UID
		isEarlierFind := revision.Number == 0 && p.number == 0
		return isEarlierAddons || isEarlierFind
	}
	if err := s.delete(ctx, s.find(revision.Addon, stale)); err != nil {
		return err
	}
	if err := s.create(ctx, secrets); err != nil {
		return err
	}
	s.remember(revision.Addon, s.partsOf(revision.Addon, revision.Number), revision)
	return nil
}

func (s *Store) putArchive(ctx context.Context, archive addons.Archive) error {
	parts := s.archiveParts(archive.Digest)
	_, err := join(parts)
	if err == nil {
		return nil
	}
	if !errors.Is(err, errMissing) {
		if err := s.delete(ctx, parts); err != nil {
			return err
		}
	}
	name := "ballast-chart." + strings.TrimPrefix(archive.Digest, "sha256:")
	return s.create(ctx, split(name, nil, map[string]string{chartAnnotation: archive.Digest}, archive.Data))
}

func (s *Store) create(ctx context.Context, secrets []*corev1.Secret) error {
	for i, secret := range secrets {
		id := object.Core("Secret", s.namespace, secret.Name)
		data, err := s.client.Create(ctx, id, field.JSON(secret))
		if apierrors.IsAlreadyExists(err) && i < len(secrets)-1 {
			continue // a later part's name holds its checksum
		}
		if err == nil {
			err = s.offer(data)
		}
		if err != nil {
			return problem.Request(mask.Masker{}, "store", id.ObjectRef, err)
		}
	}
	return nil
}

// offer takes in the answer to a write, ahead of the watch.
func (s *Store) offer(data []byte) error {
	var secret corev1.Secret
	err := json.Unmarshal(data, &secret)
	if err == nil {
		s.table.Offer(cache.Key{Namespace: s.namespace, Name: secret.Name}, secret.ResourceVersion, partOf(&secret))
	}
	return err
}
