package cache

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"ballast.sh/ballast/operator/internal/kube"
)

// reconnect is quicker than client-go's half minute: drift waits while a watch is down.
var reconnect = wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 1, Steps: math.MaxInt, Cap: 3 * time.Second}

const (
	// syncTimeout is how long a new watch is waited for, like any other request, before it counts as broken.
	syncTimeout = 10 * time.Second
	// streamTimeout is how long a streamed list may send neither an object nor the bookmark that ends it, which some proxies drop.
	streamTimeout = 5 * time.Second
)

// Watches feeds tables from the API server.
type Watches struct{ Client *kube.Client }

// Feed implements Source.
func (w Watches) Feed(ctx context.Context, selection kube.Selection, sink Sink) (await func(context.Context)) {
	answered := make(chan struct{})
	deadline := time.Now().Add(syncTimeout)
	f := &feed{Sink: sink, client: w.Client, selection: selection, answer: sync.OnceFunc(func() { close(answered) })}
	go f.run(ctx)
	return func(ctx context.Context) {
		select {
		case <-answered:
			return // This is the usual case, and it needs no timer.
		default:
		}
		select {
		case <-answered:
		case <-ctx.Done():
		case <-time.After(time.Until(deadline)):
		}
	}
}

// feed connects one table to client-go's reflector.
type feed struct {
	Sink

	client    *kube.Client
	selection kube.Selection
	answer    func()
	// due is when the last watch was asked to end.
	due time.Time
	// interrupted is set once a request has failed or a watch has ended early. The next answer may come from another server.
	interrupted bool
}

func (f *feed) run(ctx context.Context) {
	source := &cache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}
	options := cache.ReflectorOptions{Name: f.selection.Kind.Kind, Backoff: new(reconnect)}
	// The reflector's complaints repeat for every kind. The cache reports an outage once.
	cache.NewReflectorWithOptions(source, &Item{}, f, options).RunWithContext(logr.NewContext(ctx, logr.Discard()))
}

// Replace implements cache.ReflectorStore.
func (f *feed) Replace(objects []any, version string) error {
	defer f.answer()
	f.resumed()
	return f.Sink.Replace(objects, version)
}

func (f *feed) open(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
	whole := options.SendInitialEvents != nil || !options.Watch
	if whole && options.Continue == "" {
		options.ResourceVersion = "" // never a stale list: absence is read from it
		f.Listing()
	}
	body, err := f.client.Open(ctx, f.selection, options)
	if apierrors.IsInvalid(err) {
		return nil, err // An old server refuses to stream a list, and the reflector then asks for a plain one.
	}
	if err != nil {
		f.fail(err)
		return nil, err
	}
	f.interrupted = f.interrupted || time.Now().Before(f.due)
	f.due = time.Time{}
	if options.Watch && options.TimeoutSeconds != nil {
		f.due = time.Now().Add(time.Duration(*options.TimeoutSeconds)*time.Second - time.Minute)
	}
	// A list may yet break off, so it counts only once it is whole, in Replace.
	if !whole {
		f.resumed()
		f.SetFailing(false)
		f.answer()
	}
	return body, nil
}

// fail tells the table that it has stopped getting changes.
func (f *feed) fail(err error) {
	f.due = time.Time{}
	f.interrupted = true
	f.Interrupted(err)
	f.SetFailing(true)
	f.answer()
}

// resumed tells the table that an interruption is over, if there was one.
func (f *feed) resumed() {
	if f.interrupted {
		f.interrupted = false
		f.Interrupted(nil)
	}
}

func (f *feed) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	body, err := f.open(ctx, options)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	list, err := f.decodeList(body)
	if err != nil {
		f.fail(err)
		return nil, err
	}
	return list, nil
}

func (f *feed) decodeList(body io.Reader) (list *metav1.List, err error) {
	var page kube.Page
	if err := json.NewDecoder(body).Decode(&page); err != nil {
		return nil, err
	}
	list = &metav1.List{ListMeta: page.ListMeta, Items: make([]runtime.RawExtension, len(page.Items))}
	for i, data := range page.Items {
		if list.Items[i].Object, err = f.decode(data, apiwatch.Added); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (f *feed) watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	streamed := options.SendInitialEvents != nil
	if streamed && f.client.StreamsHang.Load() {
		return nil, errors.ErrUnsupported // The reflector then asks for a plain list.
	}
	options.Watch = true
	body, err := f.open(ctx, options)
	if err != nil {
		return nil, err
	}
	stream := &events{feed: f, body: body, decoder: json.NewDecoder(body), listing: streamed}
	stream.timeout = time.AfterFunc(streamTimeout, func() {
		f.client.StreamsHang.Store(true)
		_ = body.Close()
	})
	if !streamed {
		stream.timeout.Stop()
	}
	reporter := apierrors.NewClientErrorReporter(500, "GET", "ClientWatchDecoding")
	return apiwatch.NewStreamWatcherWithLogger(logr.Discard(), stream, reporter), nil
}

func (f *feed) decode(data []byte, change apiwatch.EventType) (runtime.Object, error) {
	if change == apiwatch.Error {
		status := &metav1.Status{}
		return status, json.Unmarshal(data, status)
	}
	if change == apiwatch.Bookmark {
		var bookmark metav1.PartialObjectMetadata
		err := json.Unmarshal(data, &bookmark)
		return &Item{ObjectMeta: bookmark.ObjectMeta}, err
	}
	return f.Decode(data)
}

// events decodes a watch's body.
type events struct {
	feed    *feed
	body    io.Closer
	decoder *json.Decoder
	// timeout runs while listing is set, which is until a streamed list has ended.
	timeout *time.Timer
	listing bool
}

func (e *events) Decode() (apiwatch.EventType, runtime.Object, error) {
	var event struct {
		Type   apiwatch.EventType `json:"type"`
		Object json.RawMessage    `json:"object"`
	}
	if err := e.decoder.Decode(&event); err != nil {
		return "", nil, err
	}
	object, err := e.feed.decode(event.Object, event.Type)
	if item, _ := object.(*Item); item != nil && item.Annotations[metav1.InitialEventsAnnotationKey] == "true" {
		e.listing = false
		e.timeout.Stop()
	} else if e.listing && event.Type == apiwatch.Added {
		e.timeout.Reset(streamTimeout)
	}
	return event.Type, object, err
}

func (e *events) Close() {
	e.timeout.Stop()
	_ = e.body.Close()
}
