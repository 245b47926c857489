package tools

import (
	"context"
	"path/filepath"
)

// Helm4 returns the path of Helm 4. Find gives Helm 3, whose program has the same name.
func Helm4(ctx context.Context) (string, error) {
	s := source{folder: "helm-4.2.0", conda: []string{"kubernetes-helm=4.2.0"}, fallback: goInstall("helm.sh/helm/v4/cmd/helm@v4.2.0")}
	dir, err := Cached(ctx, s.folder, s.install)
	return filepath.Join(dir, "bin", "helm"), err
}
