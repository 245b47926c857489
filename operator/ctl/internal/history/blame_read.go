package history

import (
	"context"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/store"
)

// maxBlameEvents bounds how far back blame reads the log.
const maxBlameEvents = 10000

// ReadBlameHistory reads what the log knows of the changes to an addon's fields.
func ReadBlameHistory(ctx context.Context, where *Flags, conn *cluster.Conn, addon string, warn *output.Printer) (BlameHistory, error) {
	source, err := where.Open(ctx, conn)
	if err != nil {
		return BlameHistory{}, err
	}
	defer source.Close()
	if warning := source.Warning(); warning != "" {
		warn.Warnf("%s", warning)
	}
	changes := []store.Type{store.Applied, store.Adopted, store.Repaired, store.Scaled, store.Edited, store.Drifted}
	page, err := store.ReadAll(ctx, source, store.Query{Addon: addon, Types: changes, Limit: maxBlameEvents})
	if err != nil {
		return BlameHistory{}, err
	}
	moment, err := source.At(ctx, page.Next.Time)
	return BlameHistory{Events: page.Items, Records: moment.Addons[addon].Records}, err
}
