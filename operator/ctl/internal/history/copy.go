package history

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/process/historycopy"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/store/eventlog"
)

// copyPoll is how often a follower looks for a change of the copy.
const copyPoll = 2 * time.Second

// liveCopy reads the copy in the API server, and again whenever a query goes on from an earlier one.
type liveCopy struct {
	*eventlog.Copy

	reader *historycopy.Reader
}

func openCopy(ctx context.Context, conn *cluster.Conn) (*liveCopy, error) {
	objects := historycopy.Objects{REST: conn.Kube.CoreV1().RESTClient(), Namespace: conn.Namespace}
	c := &liveCopy{reader: &historycopy.Reader{Objects: objects}}
	var err error
	c.Copy, err = c.reader.Read(ctx)
	switch {
	case apierrors.IsNotFound(err), err == nil && c.Last().LogID == "":
		return nil, fmt.Errorf("the API server has no copy of history in namespace %s", conn.Namespace)
	case apierrors.IsForbidden(err):
		return nil, errors.New("reading the copy of history needs permission to list addonhistories.ballast.sh in namespace " + conn.Namespace)
	}
	return c, err
}

func (c *liveCopy) Query(ctx context.Context, query store.Query) (store.Page, error) {
	if query.Wait {
		select {
		case <-ctx.Done():
		case <-time.After(copyPoll):
		}
	}
	if query.After.LogID != "" {
		fresh, err := c.reader.Read(ctx)
		if err != nil {
			return store.Page{}, err
		}
		c.Copy = fresh
	}
	return c.Copy.Query(ctx, query)
}
