package images

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"ballast.sh/ballast/operator/ctl/internal/connect"
	"ballast.sh/ballast/operator/ctl/internal/exit"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

// assumedVersion is the newest that the built-in charts are tested on.
const assumedVersion = "v1.34.0"

// Options say whose images to find.
type Options struct {
	// KubeVersion stands in for the cluster, which is then not asked.
	KubeVersion string
}

// Find lists the images of the built-in charts, and the operator's if there is a cluster that has one.
func Find(ctx context.Context, conn *connect.Flags, o Options, warn *output.Printer) ([]Image, error) {
	found := set{}
	cluster, kubeVersion, err := target(conn, o.KubeVersion, warn)
	if err != nil {
		return nil, err
	}
	if cluster != nil {
		if err := found.addOperator(ctx, cluster); err != nil {
			return nil, err
		}
	}
	if len(found) == 0 {
		warn.Linef("The operator's image is not listed, as none is public. `make image IMAGE=MIRROR/ballast` pushes it.")
	}
	if err := found.addBuiltin(ctx, kubeVersion); err != nil {
		return nil, err
	}
	return found.list(), nil
}

// target returns no cluster where none is configured, or where the flag takes its place.
func target(conn *connect.Flags, flag string, warn *output.Printer) (*connect.Cluster, string, error) {
	if flag != "" {
		parsed, err := version.ParseGeneric(flag)
		if err != nil {
			return nil, "", exit.Usage.Errorf("--kube-version takes a version such as 1.34: %w", err)
		}
		return nil, fmt.Sprintf("v%d.%d.%d", parsed.Major(), parsed.Minor(), parsed.Patch()), nil
	}
	cluster, err := conn.Connect()
	if exit.CodeOf(err) == exit.Unknown {
		warn.Warnf("assuming --kube-version %s: %v", assumedVersion, err)
		return nil, assumedVersion, nil
	}
	if err != nil {
		return nil, "", err
	}
	server, err := cluster.Kube.Discovery().ServerVersion()
	if err != nil {
		return nil, "", fmt.Errorf("asking the server for its version, which --kube-version can give instead: %w", err)
	}
	return cluster, server.GitVersion, nil
}

func (s set) addOperator(ctx context.Context, cluster *connect.Cluster) error {
	operator, err := cluster.Kube.AppsV1().Deployments(cluster.Namespace).Get(ctx, "ballast", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("reading the operator's Deployment: %w", err)
	}
	for _, container := range operator.Spec.Template.Spec.Containers {
		s.add(container.Image, "ballast")
	}
	return nil
}
