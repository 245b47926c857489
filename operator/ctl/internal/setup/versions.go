package setup

import (
	"context"
	"time"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
)

const versionTimeout = 5 * time.Second

// Versions is the answer of `addonctl version`.
type Versions struct {
	Addonctl      string `json:"addonctl"`
	OperatorImage string `json:"operatorImage,omitempty"`
	Kubernetes    string `json:"kubernetes,omitempty"`
}

// Ask fills in the versions that a cluster has.
func (v *Versions) Ask(ctx context.Context, connection *cluster.Flags) error {
	conn, err := connection.Connect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	if v.Kubernetes, err = conn.ServerVersion(ctx); err != nil {
		return err
	}
	deployment, err := conn.Operator(ctx)
	if deployment != nil {
		v.OperatorImage = deployment.Spec.Template.Spec.Containers[0].Image
	}
	return err
}

// Print shows the versions that are known.
func (v *Versions) Print(p *output.Printer) {
	for _, line := range [][2]string{{"addonctl", v.Addonctl}, {"operator", v.OperatorImage}, {"Kubernetes", v.Kubernetes}} {
		if line[1] != "" {
			p.Linef("%-10s  %s", line[0], line[1])
		}
	}
}
