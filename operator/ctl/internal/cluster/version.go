package cluster

import (
	"context"
	"errors"
	"fmt"
)

// ServerVersion returns the API server's gitVersion.
func (c *Conn) ServerVersion(ctx context.Context) (string, error) {
	info, err := c.Kube.Discovery().ServerVersionWithContext(ctx)
	if err == nil && info.GitVersion == "" {
		err = errors.New("the answer holds none")
	}
	if err != nil {
		return "", fmt.Errorf("reading the server's version: %w", err)
	}
	return info.GitVersion, nil
}
