package release

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/kube"
)

const parallelReads = 16

// read reads the addons that are waited for, and then the inputs that their statuses depend on.
func (w *waiter) read(ctx context.Context) (inputs view.Inputs, addons []v1.Addon, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	// The Lease is read first, so that its renew time is no later than the statuses.
	freshness, leaseErr := view.ReadFreshness(ctx, w.cluster)
	list, err := w.cluster.AddonList(ctx)
	if err = cmp.Or(err, leaseErr); err != nil {
		return inputs, nil, err
	}
	w.freshness = w.renewals.Correct(freshness, time.Now())
	if addons, err = w.pick(ctx, list.Items); err != nil {
		return inputs, nil, err
	}
	server, err := w.cluster.ServerVersion(ctx)
	if err != nil {
		return inputs, nil, err
	}
	w.kubeVersion = newer(w.kubeVersion, server)
	inputs = view.Inputs{Addons: list.Items, KubeVersion: w.kubeVersion}
	if inputs.Sources, err = w.readSources(ctx, sourcesToCheck(inputs, addons)); err != nil {
		return inputs, nil, err
	}
	w.resourceVersion = list.ResourceVersion
	return inputs, addons, nil
}

// pick returns the addons that are waited for. With files, it notes what each still lacks of them, and one that is missing is just a name.
func (w *waiter) pick(ctx context.Context, all []v1.Addon) (addons []v1.Addon, err error) {
	if w.Files == nil {
		return w.Selection.Pick(all)
	}
	comparisons, err := w.Files.CompareWith(ctx, w.cluster, all)
	for _, s := range comparisons {
		w.differences[s.Name] = s.Differences
		addons = append(addons, *cmp.Or(s.Live, &v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}))
	}
	return addons, err
}

// newer keeps the higher version, because old and new servers take turns during an upgrade.
func newer(known, seen string) string {
	a, knownErr := version.ParseGeneric(known)
	b, seenErr := version.ParseGeneric(seen)
	if knownErr == nil && seenErr == nil && b.LessThan(a) {
		return known
	}
	return seen
}

// sourcesToCheck leaves out the sources that cannot change a result, which spares both requests and permissions.
func sourcesToCheck(inputs view.Inputs, addons []v1.Addon) map[v1.ObjectRef]bool {
	var decided, stalled []v1.Addon
	for i := range addons {
		switch view.Of(&addons[i], view.Freshness{}).State {
		case output.Ready, output.Deferred:
			decided = append(decided, addons[i])
		case output.Stalled:
			stalled = append(stalled, addons[i])
		default:
		}
	}
	refs := map[v1.ObjectRef]bool{}
	for _, addon := range append(decided, inputs.WithDependencies(stalled)...) {
		for _, source := range addon.Status.Sources {
			refs[view.SourceRef(source)] = true
		}
	}
	return refs
}

func (w *waiter) readSources(ctx context.Context, refs map[v1.ObjectRef]bool) (map[v1.ObjectRef]v1.SourceStatus, error) {
	var mu sync.Mutex
	sources := map[v1.ObjectRef]v1.SourceStatus{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for ref := range refs {
		group.Go(func() error {
			source, err := w.readSource(ctx, ref)
			mu.Lock()
			defer mu.Unlock()
			if apierrors.IsForbidden(err) && !apierrors.IsUnexpectedServerError(err) && !w.Strict {
				return nil // RBAC says no, and not some proxy, so asking again is no use. The status is believed, with a warning.
			}
			sources[ref] = source
			return err
		})
	}
	return sources, group.Wait()
}

// readSource asks for metadata alone, so a Secret's data never leaves the server.
func (w *waiter) readSource(ctx context.Context, ref v1.ObjectRef) (v1.SourceStatus, error) {
	source := v1.SourceStatus{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
	resource := corev1.SchemeGroupVersion.WithResource(strings.ToLower(ref.Kind) + "s")
	object, err := w.cluster.Metadata.Resource(resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	switch {
	case err == nil:
		source.UID = string(object.UID)
		source.ResourceVersion = object.ResourceVersion
	case !kube.Gone(err, ref.Name) && !kube.Gone(err, ref.Namespace):
		return source, fmt.Errorf("checking that the operator has seen %s: %w", ref, err)
	}
	return source, nil
}
