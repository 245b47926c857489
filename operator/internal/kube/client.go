// Package kube speaks to the API server about objects of any kind, in raw JSON, so that
// each answer is decoded once.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// Client makes requests. It knows the APIs that it last discovered.
type Client struct {
	// StreamsHang is set once a streamed list has not ended. Plain lists are used from then on.
	StreamsHang atomic.Bool

	rest      rest.Interface
	discovery *discovery.DiscoveryClient
	apis      atomic.Pointer[APIs]
}

// NewClient returns a client that knows no APIs yet.
func NewClient(config *rest.Config) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.GroupVersion = nil
	config.WarningHandler = rest.NoWarnings{}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Client{}
	if c.rest, err = rest.UnversionedRESTClientForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	c.apis.Store(&APIs{})
	return c, err
}

// Connect returns a client that knows the server's version and APIs as they are now.
func Connect(ctx context.Context, config *rest.Config) (*Client, error) {
	c, err := NewClient(config)
	if err != nil {
		return nil, err
	}
	version, err := c.Version(ctx)
	if err == nil {
		err = c.Discover(ctx, version, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the server's APIs: %w", err)
	}
	return c, nil
}

// request addresses an object, or a collection if the ID has no name.
func (c *Client) request(verb string, id object.ID) (*rest.Request, error) {
	resource, served := c.APIs().resources[kindOf(id)]
	if !served {
		return nil, apierrors.NewServiceUnavailable(fmt.Sprintf("%s %s is not served", id.APIVersion, id.Kind))
	}
	root := "/api"
	if strings.Contains(id.APIVersion, "/") {
		root = "/apis"
	}
	request := c.rest.Verb(verb).AbsPath(root, id.APIVersion).
		NamespaceIfScoped(id.Namespace, resource.namespaced && id.Namespace != "").Resource(resource.plural)
	if id.Name != "" {
		if faults := rest.IsValidPathSegmentName(id.Name); len(faults) > 0 {
			return nil, apierrors.NewBadRequest("the name " + faults[0])
		}
		request.Name(id.Name)
	}
	return request, nil
}

func (c *Client) do(ctx context.Context, verb string, id object.ID, build func(*rest.Request)) ([]byte, error) {
	request, err := c.request(verb, id)
	if err != nil {
		return nil, err
	}
	build(request)
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

// write sends a whole object: with POST to create it, with PUT to replace it, or with PATCH to apply it. params are names and values in turn.
func (c *Client) write(ctx context.Context, verb string, id object.ID, body field.Tree, params ...string) (*object.Live, error) {
	contentType := "application/json"
	switch verb {
	case http.MethodPost:
		id.Name = ""
	case http.MethodPatch:
		contentType = string(types.ApplyPatchType)
	}
	data, err := c.do(ctx, verb, id, func(request *rest.Request) {
		request.SetHeader("Content-Type", contentType).Param("fieldManager", field.Manager).Body(field.JSON(body))
		if verb == http.MethodPatch {
			skipFieldWarnings(request)
		}
		for i := 0; i < len(params); i += 2 {
			request.Param(params[i], params[i+1])
		}
	})
	if err != nil {
		return nil, err
	}
	return object.Read(id, data)
}

// skipFieldWarnings spares the server a second parse of the body, in which it would look for repeated keys. Encoded JSON has none.
// An apply refuses an unknown field all the same.
func skipFieldWarnings(request *rest.Request) {
	request.Param("fieldValidation", metav1.FieldValidationIgnore)
}

// Gone reports whether an error is the server's own word that this very object does not exist.
// Any other 404, a proxy's or an unserved path's, leaves the object unknown.
func Gone(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}

// Get reads an object. An absent one is nil.
func (c *Client) Get(ctx context.Context, id object.ID) (*object.Live, error) {
	data, err := c.Raw(ctx, id)
	if data == nil {
		return nil, err
	}
	return object.Read(id, data)
}

// Raw returns the JSON of an object. An absent one is nil.
func (c *Client) Raw(ctx context.Context, id object.ID) ([]byte, error) {
	data, err := c.do(ctx, http.MethodGet, id, func(*rest.Request) {})
	if id.Name != "" && Gone(err, id.Name) {
		return nil, nil
	}
	return data, err
}

// Lookup answers a chart's lookup: with an object, with a list if there is no name, or with nil
// if the object or its kind is absent.
func (c *Client) Lookup(ctx context.Context, apiVersion, kind, namespace, name string) ([]byte, error) {
	id := object.Named(apiVersion, kind, namespace, name)
	if apis := c.APIs(); !apis.Serves(id) && !apis.DiscoveryFailed(id) {
		return nil, nil
	}
	return c.Raw(ctx, id)
}

// List reads the objects of a kind, in the ID's namespace, that a label selector picks.
func (c *Client) List(ctx context.Context, kind object.ID, labelSelector string) ([]*object.Live, error) {
	data, err := c.do(ctx, http.MethodGet, kind, func(request *rest.Request) { request.Param("labelSelector", labelSelector) })
	if err != nil {
		return nil, err
	}
	var page Page
	if err := json.Unmarshal(data, &page); err != nil {
		return nil, err
	}
	objects := make([]*object.Live, len(page.Items))
	for i, item := range page.Items {
		if objects[i], err = object.Read(kind, item); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// Apply is a server-side apply, with force.
func (c *Client) Apply(ctx context.Context, id object.ID, body field.Tree) (*object.Live, error) {
	return c.write(ctx, http.MethodPatch, id, body, "force", "true")
}

// DryRunApply is a dry run of Apply.
func (c *Client) DryRunApply(ctx context.Context, id object.ID, body field.Tree) (*object.Live, error) {
	return c.write(ctx, http.MethodPatch, id, body, "force", "true", "dryRun", metav1.DryRunAll)
}

// DryRunReplace is a dry run of replacing the whole object.
func (c *Client) DryRunReplace(ctx context.Context, id object.ID, body field.Tree) (*object.Live, error) {
	return c.write(ctx, http.MethodPut, id, body, "dryRun", metav1.DryRunAll)
}

// DryRunCreate is a dry run of Create.
func (c *Client) DryRunCreate(ctx context.Context, id object.ID, body field.Tree) error {
	_, err := c.write(ctx, http.MethodPost, id, body, "dryRun", metav1.DryRunAll)
	return err
}

// unknownField matches the server's words for one, which has no cause to go by.
var unknownField = regexp.MustCompile(`unknown field "([^"]*)"`)

// UnknownFields asks which of a body's fields the server does not know. It names none before Kubernetes 1.25.
func (c *Client) UnknownFields(ctx context.Context, id object.ID, body field.Tree) (fields []string, err error) {
	_, err = c.write(ctx, http.MethodPost, id, body, "dryRun", metav1.DryRunAll, "fieldValidation", metav1.FieldValidationStrict)
	if apierrors.IsAlreadyExists(err) || apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		return nil, nil // The server has no word on the fields.
	}
	if !apierrors.IsBadRequest(err) {
		return nil, err
	}
	for _, match := range unknownField.FindAllStringSubmatch(err.Error(), -1) {
		fields = append(fields, match[1])
	}
	return fields, nil
}

// Create posts an object and returns the server's JSON. It is not for managed objects: what a
// post sets would survive an apply that drops it.
func (c *Client) Create(ctx context.Context, id object.ID, body []byte) ([]byte, error) {
	id.Name = ""
	return c.do(ctx, http.MethodPost, id, func(request *rest.Request) {
		request.SetHeader("Content-Type", "application/json").Param("fieldManager", field.Manager).Body(body)
	})
}

// Patch edits an object that has not changed since it was seen. Otherwise the server answers 409.
func (c *Client) Patch(ctx context.Context, live *object.Live, edits []field.Edit) (*object.Live, error) {
	data, err := c.Edit(ctx, live.ID, append(edits, IfUnchanged(live.ResourceVersion)))
	if err != nil {
		return nil, err
	}
	return object.Read(live.ID, data)
}

// Edit sends a JSON patch to an object, or to its subresources, and returns the server's JSON.
func (c *Client) Edit(ctx context.Context, id object.ID, edits []field.Edit, subresources ...string) ([]byte, error) {
	return c.do(ctx, http.MethodPatch, id, func(request *rest.Request) {
		request.SubResource(subresources...).SetHeader("Content-Type", string(types.JSONPatchType)).
			Param("fieldManager", field.Manager).Body(field.JSON(edits))
		skipFieldWarnings(request)
	})
}

// IfUnchanged makes a patch fail with 409 on any other version. A failed "test" would be a 422 like any other.
func IfUnchanged(version string) field.Edit {
	return field.Edit{Op: "replace", Path: "/metadata/resourceVersion", Value: version}
}

// Delete deletes the object with that UID, and its dependents. One that has gone or been replaced is no error.
func (c *Client) Delete(ctx context.Context, id object.ID, uid string, policy metav1.DeletionPropagation) error {
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(uid), PropagationPolicy: &policy}
	_, err := c.do(ctx, http.MethodDelete, id, func(request *rest.Request) {
		request.SetHeader("Content-Type", "application/json").Body(field.JSON(options))
	})
	if Gone(err, id.Name) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
