// Package historycopy keeps a copy of the event log in the API server, as AddonHistory objects, and reads it back.
package historycopy

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/store/eventlog"
)

const (
	namePrefix = "segment-"
	// headerAnnotation holds all of a segment but its data, so that a list of metadata shows how far the copy has come.
	headerAnnotation = "ballast.sh/segment"
	// overheadBytes is about what an object takes in etcd beside its data.
	overheadBytes = 1 << 10
	// pageSize bounds the objects in one answer.
	pageSize     = 32
	metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

// Objects reads and writes the AddonHistory objects of the operator's namespace.
type Objects struct {
	// Config is needed only by a Copier, to create the CRD and to watch.
	Config    *rest.Config
	REST      rest.Interface
	Namespace string
}

// addonHistory is the resource.
type addonHistory struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Data string `json:"data,omitempty"`
}

// header is the annotation's value. Bytes is the length of the object's data.
type header struct {
	eventlog.Segment

	Bytes int64 `json:"bytes"`
}

// stored is a segment as the server has it. Its header is zero if that does not parse.
type stored struct {
	header

	name, resourceVersion string
}

func (h addonHistory) decode() stored {
	s := stored{name: h.Name, resourceVersion: h.ResourceVersion}
	if json.Unmarshal([]byte(h.Annotations[headerAnnotation]), &s.header) != nil {
		s.header = header{}
	}
	if s.Number == 0 {
		s.Number, _ = strconv.ParseInt(strings.TrimPrefix(h.Name, namePrefix), 10, 64) // Without one, it counts as the oldest.
	}
	s.Data, _ = base64.StdEncoding.DecodeString(h.Data) // The checksum finds that too.
	return s
}

// request builds a request with client-go's retries turned off, because the callers have their own backoff.
func (o Objects) request(verb string, name ...string) *rest.Request {
	return o.REST.Verb(verb).AbsPath(append([]string{"/apis/ballast.sh/v1/namespaces", o.Namespace, "addonhistories"}, name...)...).
		SetHeader("Accept", "application/json").SetHeader("Content-Type", "application/json").MaxRetries(0)
}

// list returns the segments in order: all, or those that a field selector picks.
func (o Objects) list(ctx context.Context, withData bool, selector string) (all []stored, err error) {
	for next := ""; ; {
		request := o.request("GET").Param("continue", next).Param("fieldSelector", selector)
		if withData {
			request.Param("limit", strconv.Itoa(pageSize))
		} else {
			request.SetHeader("Accept", metadataOnly)
		}
		var page struct {
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []addonHistory  `json:"items"`
		}
		if err := doJSON(ctx, request, &page); err != nil {
			return nil, fmt.Errorf("listing the AddonHistory objects in %s: %w", o.Namespace, err)
		}
		for _, item := range page.Items {
			all = append(all, item.decode())
		}
		next = page.Metadata.Continue
		if next == "" {
			slices.SortStableFunc(all, func(a, b stored) int { return cmp.Compare(a.Number, b.Number) })
			return all, nil
		}
	}
}

func doJSON[T any](ctx context.Context, request *rest.Request, into *T) error {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	data, _ := result.Raw()
	return json.Unmarshal(data, into)
}

// put creates a segment, or replaces that version of it.
func (o Objects) put(ctx context.Context, segment eventlog.Segment, resourceVersion string) (stored, error) {
	object := addonHistory{
		TypeMeta: metav1.TypeMeta{APIVersion: "ballast.sh/v1", Kind: "AddonHistory"}, Data: base64.StdEncoding.EncodeToString(segment.Data),
	}
	object.Name = fmt.Sprintf("%s%08d", namePrefix, segment.Number)
	object.ResourceVersion = resourceVersion
	object.Annotations = map[string]string{headerAnnotation: string(field.JSON(header{segment, int64(len(object.Data))}))}
	request := o.request("POST")
	if resourceVersion != "" {
		request = o.request("PUT", object.Name)
	}
	if err := doJSON(ctx, request.Param("fieldManager", field.Manager).Body(field.JSON(object)), &object); err != nil {
		return stored{}, fmt.Errorf("writing AddonHistory %s: %w", object.Name, err)
	}
	object.Data = ""
	return object.decode(), nil
}

func (o Objects) delete(ctx context.Context, s stored) error {
	if err := o.request("DELETE", s.name).Do(ctx).Error(); err != nil {
		return fmt.Errorf("deleting AddonHistory %s: %w", s.name, err)
	}
	return nil
}
