package release

import (
	"context"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/history"
)

const (
	lastEvents    = 8
	eventsTimeout = 10 * time.Second
)

// AddEvents gives each addon that failed or timed out its last events, or the reason why it has none.
func AddEvents(ctx context.Context, where *history.Flags, conn *cluster.Conn, items []WaitItem) {
	var failed []*WaitItem
	for i := range items {
		if items[i].needsExplaining() {
			failed = append(failed, &items[i])
		}
	}
	if len(failed) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, eventsTimeout)
	defer cancel()
	log, err := where.Open(ctx, conn)
	if err == nil {
		defer log.Close()
	}
	for _, item := range failed {
		if err == nil {
			item.Events, err = history.Recent(ctx, log, item.Name, lastEvents)
			item.EventsWarning = log.Warning()
		}
		if err != nil {
			item.NoEvents = err.Error()
		}
	}
}
