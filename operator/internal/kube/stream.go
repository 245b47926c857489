package kube

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/operator/internal/core/object"
)

// Selection is a set of objects to list or watch.
type Selection struct {
	// Kind may have a namespace, and a name.
	Kind object.ID
	// Labels and Fields are selectors.
	Labels, Fields string
	MetadataOnly   bool
}

// Page is part of a list, with its items not yet decoded.
type Page struct {
	metav1.ListMeta `json:"metadata"`

	Items []json.RawMessage `json:"items"`
}

// Open starts a list or a watch, as the options say, and returns its body.
func (c *Client) Open(ctx context.Context, selection Selection, options metav1.ListOptions) (io.ReadCloser, error) {
	kind := selection.Kind
	options.FieldSelector = selection.Fields
	if kind.Name != "" {
		options.FieldSelector = "metadata.name=" + kind.Name
		kind.Name = ""
	}
	options.LabelSelector = selection.Labels
	request, err := c.request(http.MethodGet, kind)
	if err != nil {
		return nil, err
	}
	if selection.MetadataOnly {
		acceptMetadata(request, options.Watch)
	}
	return request.SpecificallyVersionedParams(&options, scheme.ParameterCodec, metav1.Unversioned).Stream(ctx)
}

func acceptMetadata(request *rest.Request, watch bool) {
	as := "PartialObjectMetadataList"
	if watch {
		as = "PartialObjectMetadata"
	}
	request.SetHeader("Accept", "application/json;as="+as+";g=meta.k8s.io;v=v1,application/json")
}

// Each lists objects one at a time, so that a long list is never held in memory. An error ends it.
func (c *Client) Each(ctx context.Context, selection Selection) iter.Seq2[*object.Live, error] {
	return func(yield func(*object.Live, error) bool) {
		body, err := c.Open(ctx, selection, metav1.ListOptions{})
		if err != nil {
			yield(nil, err)
			return
		}
		defer func() { _ = body.Close() }()
		decoder := json.NewDecoder(body)
		if err := skipToItems(decoder); err != nil {
			yield(nil, err)
			return
		}
		for decoder.More() {
			var item json.RawMessage
			if err := decoder.Decode(&item); err != nil {
				yield(nil, err)
				return
			}
			if !yield(object.Read(selection.Kind, item)) {
				return
			}
		}
		// More is also false for a list that has broken off.
		if _, err := decoder.Token(); err != nil {
			yield(nil, err)
		}
	}
}

// skipToItems reads a list up to its first item. None of the fields before those can have the value "items".
func skipToItems(decoder *json.Decoder) error {
	for {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		if token == "items" {
			_, err = decoder.Token()
			return err
		}
	}
}
