package images

import (
	"context"
	"fmt"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/files/offline"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview/apiversions"
	"ballast.sh/ballast/operator/internal/core/names"
	"ballast.sh/ballast/operator/internal/version"
)

// Options say whose images to find.
type Options struct {
	// KubeVersion stands in for the cluster, which is then not asked.
	KubeVersion string
	// Files, if not nil, hold the only Addons to look at.
	Files *files.Set
}

// Find lists the images of the files' Addons. With no files, it lists those of the built-in charts,
// and of the operator and the addons that the cluster has.
func Find(ctx context.Context, connection *cluster.Flags, o Options, warn *output.Printer) ([]Image, error) {
	conn, kubeVersion, err := target(ctx, connection, o.KubeVersion, warn)
	if err != nil {
		return nil, err
	}
	found := set{}
	if o.Files != nil {
		err := found.addFiles(ctx, o.Files, kubeVersion)
		return found.list(), err
	}
	hasOperator := false
	if conn != nil {
		if hasOperator, err = found.addOperator(ctx, conn); err != nil {
			return nil, err
		}
		if err := found.addInstalled(ctx, conn); err != nil {
			return nil, err
		}
	}
	if released := version.Image(); released != "" {
		found.add(released, names.Operator)
	} else if !hasOperator {
		warn.Linef("The operator's image is not listed, as this addonctl was built from source. `make image IMAGE=MIRROR/ballast` pushes it.")
	}
	err = found.addBuiltin(ctx, kubeVersion)
	return found.list(), err
}

// target returns no cluster where none is configured, or where the flag takes its place.
func target(ctx context.Context, connection *cluster.Flags, flag string, warn *output.Printer) (*cluster.Conn, string, error) {
	if flag != "" {
		given, err := apiversions.ParseFlag(flag)
		if err != nil {
			return nil, "", err
		}
		// A suffix would count as a pre-release, which a chart's kubeVersion such as >=1.24 refuses.
		return nil, fmt.Sprintf("v%d.%d.%d", given.Major(), given.Minor(), given.Patch()), nil
	}
	conn, err := connection.Connect()
	if exit.CodeOf(err) == exit.Unknown {
		warn.Warnf("assuming --kube-version %s: %v", offline.KubeVersion, err)
		return nil, offline.KubeVersion, nil
	}
	if err != nil {
		return nil, "", err
	}
	server, err := conn.ServerVersion(ctx)
	if err != nil {
		return nil, "", fmt.Errorf("%w; --kube-version can give it instead", err)
	}
	return conn, server, nil
}
