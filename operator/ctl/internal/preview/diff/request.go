package diff

import (
	"context"
	"fmt"
	"slices"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/preview"
)

// PrintResume shows what an Addon, as it is once it has been resumed, will have done to its objects.
func PrintResume(ctx context.Context, conn *cluster.Conn, resumed *v1.Addon, p *output.Printer) error {
	return printRequest(ctx, conn, resumed, "Once "+resumed.Name+" is resumed", p)
}

// PrintRollback shows what an Addon's request to roll back to a revision will do to its objects.
func PrintRollback(ctx context.Context, conn *cluster.Conn, addon *v1.Addon, to int64, p *output.Printer) error {
	return printRequest(ctx, conn, addon, fmt.Sprintf("To roll %s back to revision %d", addon.Name, to), p)
}

func printRequest(ctx context.Context, conn *cluster.Conn, addon *v1.Addon, lead string, p *output.Printer) error {
	existing, err := conn.ListAddons(ctx)
	if err != nil {
		return err
	}
	c, err := preview.Open(ctx, conn, existing)
	if err != nil {
		return err
	}
	defer c.Close()
	item := ItemOf(c.Diff(ctx, []preview.Proposal{{Addon: addon}})[0], output.Unchanged)
	item.Settings = nil
	item.Yielded = nil
	item.Findings = slices.DeleteFunc(item.Findings, func(f preview.Finding) bool { return !item.Differs() })
	switch {
	case item.Result == output.Unknown:
		return fmt.Errorf("previewing the changes: %s", item.Problem.Message)
	case !item.hasDetails():
		p.Linef("No object of %s would change.", addon.Name)
	default:
		p.Linef("%s, Ballast will:", lead)
		item.print(p)
	}
	return p.Err()
}
