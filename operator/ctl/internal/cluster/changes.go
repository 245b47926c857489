package cluster

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	v1 "ballast.sh/ballast/addons/api/v1"
)

const (
	// minPause rate-limits the lists when Addons change constantly.
	minPause   = 100 * time.Millisecond
	retryPause = 500 * time.Millisecond
	// maxPause is the polling interval for changes that no Addon shows, such as an expired Lease.
	maxPause = 3 * time.Second
)

// AwaitChange returns when it is worth listing the Addons again: once one has changed since a list
// with this resourceVersion, or after a few seconds. With none, as after an error, it just pauses.
// The watch is only a hint, so one that is cut or refused loses nothing.
func (c *Conn) AwaitChange(ctx context.Context, resourceVersion string) {
	ctx, cancel := context.WithTimeout(ctx, maxPause)
	defer cancel()
	started, pause := time.Now(), retryPause
	if resourceVersion != "" && c.sawChange(ctx, resourceVersion) {
		pause = minPause
	}
	select {
	case <-ctx.Done():
	case <-time.After(pause - time.Since(started)):
	}
}

func (c *Conn) sawChange(ctx context.Context, resourceVersion string) bool {
	addons := c.Metadata.Resource(v1.GroupVersion.WithResource("addons"))
	watcher, err := addons.Watch(ctx, metav1.ListOptions{ResourceVersion: resourceVersion})
	if err != nil {
		return false
	}
	defer watcher.Stop()
	select {
	case <-ctx.Done():
		return false
	case event, open := <-watcher.ResultChan():
		return open && event.Type != watch.Error
	}
}
