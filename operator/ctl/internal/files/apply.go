package files

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/core/object"
)

// FieldManager is that of a rollout's writes.
const FieldManager = names.RolloutManager

// namespaceWait is how long a source waits for the operator to make a new Addon's namespace.
var namespaceWait = wait.Backoff{Steps: 60, Duration: 500 * time.Millisecond}

// Apply writes what a cluster lacks of the files, and names it. Each Addon that is about to change first gets the annotations in notes.
// A spec is replaced whole: an apply would keep what the files have dropped, if another tool had written it.
// A source keeps the keys that others have written, which may be passwords that exist nowhere else.
func (s *Set) Apply(ctx context.Context, conn *cluster.Conn, comparisons []Comparison, notes map[string]string) ([]string, error) {
	sources := map[object.ID]*object.Live{}
	for _, comparison := range comparisons {
		if comparison.Differences != "" {
			s.clearStaleReason(comparison)
			for name, value := range notes {
				metav1.SetMetaDataAnnotation(&comparison.proposal.Addon.ObjectMeta, name, value)
			}
		}
		if err := comparison.writeMetadata(ctx, conn); err != nil {
			return nil, err
		}
		for _, id := range comparison.staleSources {
			sources[id] = comparison.proposal.Sources[id]
		}
	}
	return writeTogether(ctx, conn, sources, comparisons)
}

// Proposed returns the Addon as Apply would leave it.
func (s Comparison) Proposed() *v1.Addon { return s.proposal.Addon }

// parallelWrites is how many writes one cluster gets at a time.
const parallelWrites = 32

// writeTogether writes the sources at once, and then the specs at once, and names what it wrote. The operator waits only a moment for
// the rest of a change. Written one by one to a distant cluster, an addon's new values would go live under its old spec.
func writeTogether(ctx context.Context, conn *cluster.Conn, sources map[object.ID]*object.Live, addons []Comparison) ([]string, error) {
	var (
		writes  errgroup.Group
		lock    sync.Mutex
		written []string
		// homeless are the sources whose namespace the operator has yet to make, for a new Addon.
		homeless []*object.Live
	)
	writes.SetLimit(parallelWrites)
	for _, source := range sources {
		writes.Go(func() error {
			err := writeSource(ctx, conn, source, wait.Backoff{Steps: 1})
			lock.Lock()
			defer lock.Unlock()
			switch {
			case err == nil:
				written = append(written, source.ID.String())
			case apierrors.IsNotFound(err):
				homeless = append(homeless, source)
			default:
				return err
			}
			return nil
		})
	}
	err := writes.Wait()
	slices.Sort(written)
	if err != nil {
		return written, err
	}
	specs, err := writeSpecs(ctx, conn, addons)
	written = append(written, specs...)
	if err != nil {
		return written, err
	}
	for _, source := range homeless {
		if err := writeSource(ctx, conn, source, namespaceWait); err != nil {
			return written, err
		}
		written = append(written, source.ID.String())
	}
	return written, nil
}

// writeSpecs writes each spec that differs, and names those that it wrote. One that is refused does not hold up the others.
func writeSpecs(ctx context.Context, conn *cluster.Conn, addons []Comparison) ([]string, error) {
	var writes errgroup.Group
	writes.SetLimit(parallelWrites)
	written := make([]string, len(addons))
	for i, addon := range addons {
		if !addon.SpecDiffers {
			continue
		}
		writes.Go(func() error {
			if err := addon.writeSpec(ctx, conn); err != nil {
				return fmt.Errorf("writing Addon %s: %w", addon.Name, err)
			}
			written[i] = "Addon " + addon.Name
			return nil
		})
	}
	err := writes.Wait()
	return slices.DeleteFunc(written, func(name string) bool { return name == "" }), err
}

// clearStaleReason keeps the reason of an earlier rollout from being taken for this one's.
func (s *Set) clearStaleReason(c Comparison) {
	if c.Live == nil || author.OfRequest(c.Live, author.CauseAnnotation).Actor != FieldManager {
		return
	}
	if own := s.Find(c.Name); own == nil || own.Annotations[author.CauseAnnotation] == "" {
		metav1.SetMetaDataAnnotation(&c.proposal.Addon.ObjectMeta, author.CauseAnnotation, "")
	}
}

// writeMetadata sends only what differs, so that it cannot undo a request that has come meanwhile.
func (s Comparison) writeMetadata(ctx context.Context, conn *cluster.Conn) error {
	if s.Live == nil {
		return nil
	}
	added := func(wanted, live map[string]string) map[string]string {
		wanted = maps.Clone(wanted)
		maps.DeleteFunc(wanted, func(key, value string) bool { old, set := live[key]; return set && old == value })
		return wanted
	}
	next := s.proposal.Addon
	metadata := metav1.ObjectMeta{
		UID: s.Live.UID, Labels: added(next.Labels, s.Live.Labels), Annotations: added(next.Annotations, s.Live.Annotations),
	}
	if len(metadata.Labels)+len(metadata.Annotations) == 0 {
		return nil
	}
	patch := field.JSON(metav1.PartialObjectMetadata{ObjectMeta: metadata})
	if _, err := conn.Addons.Patch(ctx, s.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager}); err != nil {
		return fmt.Errorf("writing the metadata of Addon %s: %w", s.Name, err)
	}
	return nil
}

func (s Comparison) writeSpec(ctx context.Context, conn *cluster.Conn) error {
	if s.Live == nil {
		if _, err := conn.Addons.Create(ctx, s.proposal.Addon, metav1.CreateOptions{FieldManager: FieldManager}); !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	patch := field.JSON([]field.Edit{{Op: "replace", Path: "/spec", Value: s.proposal.Addon.Spec}})
	_, err := conn.Addons.Patch(ctx, s.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
	return err
}

func writeSource(ctx context.Context, conn *cluster.Conn, source *object.Live, forNamespace wait.Backoff) error {
	client := sourceClient(conn, source.ID)
	write := func() error {
		wanted := &unstructured.Unstructured{Object: source.Tree()}
		wanted.SetNamespace(source.Namespace)
		live, err := client.Get(ctx, source.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			_, err = client.Create(ctx, wanted, metav1.CreateOptions{FieldManager: FieldManager})
		} else if err == nil {
			_, err = client.Update(ctx, withKeysOf(source, live, rolloutKeys(live)), metav1.UpdateOptions{FieldManager: FieldManager})
		}
		return err
	}
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	if err := retry.OnError(forNamespace, apierrors.IsNotFound, func() error { return retry.OnError(retry.DefaultRetry, raced, write) }); err != nil {
		return fmt.Errorf("writing %s: %w", source.ID, err)
	}
	return nil
}
