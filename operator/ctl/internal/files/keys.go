package files

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// dataFields hold the keys of a stored Secret or ConfigMap.
var dataFields = []string{"data", "binaryData"}

func sourceClient(conn *cluster.Conn, id object.ID) dynamic.ResourceInterface {
	return conn.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource(strings.ToLower(id.Kind) + "s")).Namespace(id.Namespace)
}

// liveSource returns nil if the cluster has no such Secret or ConfigMap.
func liveSource(ctx context.Context, conn *cluster.Conn, id object.ID) (*unstructured.Unstructured, error) {
	live, err := sourceClient(conn, id).Get(ctx, id.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("comparing %s with the files: %w", id, err)
	}
	return live, nil
}

// KeepLiveKeys gives a proposal's sources the keys that applying the files would leave in them.
// A source that the user may not read is taken to have no others.
func KeepLiveKeys(ctx context.Context, conn *cluster.Conn, p *preview.Proposal) error {
	for id, source := range p.Sources {
		live, err := liveSource(ctx, conn, id)
		if err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		if live != nil {
			p.Sources[id] = asSource(id, withKeysOf(source, live, slices.Concat(rolloutKeys(live), kubectlKeys(id, live))))
		}
	}
	return nil
}

// hasKeys reports whether a rollout would leave a live Secret or ConfigMap as it is.
func hasKeys(ctx context.Context, conn *cluster.Conn, source *object.Live) (bool, error) {
	live, err := liveSource(ctx, conn, source.ID)
	if live == nil {
		return false, err
	}
	want, _ := asSource(source.ID, withKeysOf(source, live, rolloutKeys(live))).Data() // It fails only if the live one does.
	got, err := asSource(source.ID, live).Data()
	return maps.EqualFunc(got, want, bytes.Equal), err
}

// withKeysOf returns a live Secret or ConfigMap with the keys that the files give it, and without some that they have dropped.
// Other keys stay, because another program or person has written them.
func withKeysOf(source *object.Live, live *unstructured.Unstructured, dropped []string) *unstructured.Unstructured {
	data, _ := source.Data() // SourcesOf has checked it.
	next, wanted := live.DeepCopy(), source.Tree()
	if source.Is("Secret") {
		encoded := field.Tree{}
		for key, value := range data {
			encoded[key] = base64.StdEncoding.EncodeToString(value)
		}
		wanted["data"] = encoded
	}
	for _, name := range dataFields {
		entries := field.Tree{}
		for key, value := range field.At[field.Tree](live.Object, name) {
			if _, replaced := data[key]; !replaced && !slices.Contains(dropped, key) {
				entries[key] = value
			}
		}
		maps.Copy(entries, field.At[field.Tree](wanted, name))
		if len(entries) > 0 {
			next.Object[name] = entries
		} else {
			delete(next.Object, name)
		}
	}
	return next
}

// rolloutKeys lists the keys that a rollout was the last to write.
func rolloutKeys(live *unstructured.Unstructured) (keys []string) {
	for _, entry := range live.GetManagedFields() {
		if entry.Manager != FieldManager || entry.FieldsV1 == nil {
			continue
		}
		owned, _ := field.Decode(field.JSON(entry.FieldsV1)) // The server wrote it.
		for _, name := range dataFields {
			for step := range field.At[field.Tree](owned, "f:"+name) {
				keys = append(keys, strings.TrimPrefix(step, "f:"))
			}
		}
	}
	return keys
}

// kubectlKeys lists the keys that kubectl apply was last given. It removes those that the files have dropped.
func kubectlKeys(id object.ID, live *unstructured.Unstructured) []string {
	applied := object.Live{ID: id, JSON: []byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation])}
	data, _ := applied.Data() // Without the annotation there are none.
	return slices.Collect(maps.Keys(data))
}

func asSource(id object.ID, u *unstructured.Unstructured) *object.Live {
	return &object.Live{ID: id, JSON: field.JSON(u.Object)}
}
