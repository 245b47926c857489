// Package survey reads the workloads and RBAC objects from which package suspect names who is behind a field manager.
// It is asked only once there is a fight, and addonctl watch uses it too.
package survey

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/suspect"
	"ballast.sh/ballast/operator/internal/kube"
)

const pageSize = 250

// Survey is what could be read.
type Survey struct {
	suspect.Cluster

	// Unread lists the kinds of workload that could not be read in the whole cluster.
	Unread []string
}

// Read reads what it may. Of a kind that it may not list everywhere, it takes those in one namespace, if that is given.
func Read(ctx context.Context, client *kube.Client, namespace string) (s Survey) {
	for _, kind := range suspect.Kinds {
		if !client.APIs().Serves(kind) {
			continue
		}
		add := func(data json.RawMessage) { s.Workloads = append(s.Workloads, suspect.WorkloadOf(kind, data)) }
		err := Each(ctx, client, kind, "", add)
		if err != nil {
			s.Unread = append(s.Unread, kind.Kind)
		}
		if apierrors.IsForbidden(err) && namespace != "" {
			kind.Namespace = namespace
			_ = Each(ctx, client, kind, "", add) // The kind is already reported as unread.
		}
	}
	s.Rights = readRights(ctx, client)
	return s
}

// readRights returns nil unless it has read everything, since a missing role would clear a workload that may write.
func readRights(ctx context.Context, client *kube.Client) *suspect.Rights {
	var rights suspect.Rights
	kind := func(name string) object.ID { return object.Named(rbacv1.SchemeGroupVersion.String(), name, "", "") }
	for _, scope := range []string{"Cluster", ""} {
		err := Each(ctx, client, kind(scope+"Role"), "", func(role rbacv1.Role) {
			role.ManagedFields = nil
			rights.Roles = append(rights.Roles, role)
		})
		if err != nil {
			return nil
		}
		err = Each(ctx, client, kind(scope+"RoleBinding"), "", func(binding rbacv1.RoleBinding) {
			binding.ManagedFields = nil
			rights.Bindings = append(rights.Bindings, binding)
		})
		if err != nil {
			return nil
		}
	}
	return &rights
}

// Resource is the plural that RBAC has for a kind.
func Resource(client *kube.Client, id object.ID) string {
	plural, _, _ := strings.Cut(client.APIs().CRDName(id), ".")
	return plural
}

// Each decodes the objects of a kind that a field selector picks, and holds one page of them at a time.
func Each[T any](ctx context.Context, client *kube.Client, kind object.ID, fields string, visit func(T)) error {
	options := metav1.ListOptions{Limit: pageSize, FieldSelector: fields}
	for {
		body, err := client.Open(ctx, kube.Selection{Kind: kind}, options)
		if err != nil {
			return fmt.Errorf("listing each %s: %w", kind.Kind, err)
		}
		var page struct {
			Metadata metav1.ListMeta
			Items    []T
		}
		err = json.NewDecoder(body).Decode(&page)
		_ = body.Close()
		if err != nil {
			return fmt.Errorf("reading the list of each %s: %w", kind.Kind, err)
		}
		for _, item := range page.Items {
			visit(item)
		}
		if page.Metadata.Continue == "" {
			return nil
		}
		options.Continue = page.Metadata.Continue
	}
}
