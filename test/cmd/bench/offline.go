package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/chartrepo"
	"ballast.sh/ballast/test/internal/fleet"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/tools"
)

const (
	manyCharts   = 30
	planContexts = 30
)

const offlineAddon = `---
apiVersion: ballast.sh/v1
kind: Addon
metadata: {name: %[1]s}
spec:
  chart: {name: %[1]s, version: %[2]s, repository: %[3]q}
  values: {message: changed}
`

// offlineCase is some charts with the same files, and the figures that they give.
type offlineCase struct {
	name                 string
	files                chartrepo.Files
	charts, repeats      int
	template, lint, helm figure
}

// measureOffline times the commands that a pull request's job runs.
func measureOffline(ctx context.Context, s settings, found figures) error {
	if err := measureRenders(ctx, found); err != nil {
		return err
	}
	return withRig(ctx, s, func(r *rig) error { return r.measurePlanDiff(ctx, found) })
}

// measureRenders times the commands that need no cluster, against one helm template for each chart, in turn.
// Helm gets the archive's own address, and so reads no index.
func measureRenders(ctx context.Context, found figures) error {
	cases := []offlineCase{
		{name: "small", files: fleet.Chart(), charts: 1, repeats: 15, template: smallTemplate, lint: smallLint, helm: helmSmallTemplate},
		{name: "large", files: configMapChart(200, 200), charts: 1, repeats: 5, template: largeTemplate, lint: largeLint, helm: helmLargeTemplate},
		{name: "many", files: configMapChart(20, 50), charts: manyCharts, repeats: 1, template: manyTemplate, lint: manyLint, helm: helmManyTemplate},
	}
	dir, err := os.MkdirTemp("", "ballast-bench-offline-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	repo := chartrepo.Start()
	defer repo.Close()
	for _, c := range cases {
		commands, err := c.prepare(ctx, repo, dir)
		if err != nil {
			return err
		}
		for _, result := range []figure{c.template, c.lint, c.helm} {
			took, err := medianTime(c.repeats, func() error { return runInTurn(ctx, dir, commands[result]) })
			if err != nil {
				return err
			}
			found.add(result, took)
		}
	}
	return nil
}

// prepare publishes the charts, writes a file with an Addon for each, and returns the commands that each figure times.
func (c offlineCase) prepare(ctx context.Context, repo *chartrepo.Repository, dir string) (map[figure][][]string, error) {
	addonctl, buildErr := ballast.Addonctl()
	helm, findErr := tools.Find(ctx, "helm")
	if err := errors.Join(buildErr, findErr); err != nil {
		return nil, err
	}
	file := filepath.Join(dir, c.name+".yaml")
	commands := map[figure][][]string{
		c.template: {{addonctl, "template", "-f", file}},
		c.lint:     {{addonctl, "lint", "-f", file}},
	}
	var addons []byte
	for i := range c.charts {
		chart, err := repo.Publish(fmt.Sprint(c.name, i), c.files)
		if err != nil {
			return nil, err
		}
		archive := fmt.Sprintf("%s/%s-%s.tgz", chart.Repository, chart.Name, chart.Version)
		addons = fmt.Appendf(addons, offlineAddon, chart.Name, chart.Version, chart.Repository)
		commands[c.helm] = append(commands[c.helm], []string{helm, "template", chart.Name, archive, "--set=message=changed"})
	}
	return commands, os.WriteFile(file, addons, 0o600)
}

// runInTurn gives the commands a home of their own, and no kubeconfig.
func runInTurn(ctx context.Context, home string, commands [][]string) error {
	for _, command := range commands {
		cmd := exec.CommandContext(ctx, command[0], command[1:]...)
		cmd.Env = []string{"HOME=" + home}
		if _, err := process.Output(cmd); err != nil {
			return err
		}
	}
	return nil
}

// measurePlanDiff times the diff of one addon's upgrade for a plan of one context, and for one of many. They all lead to the same API server.
func (r *rig) measurePlanDiff(ctx context.Context, found figures) error {
	if err := r.startOperator(ctx); err != nil {
		return err
	}
	if err := r.applyAndWait(ctx, r.chart.Name, v1.AddonSpec{Chart: r.chart}); err != nil {
		return err
	}
	config, err := clientcmd.LoadFromFile(r.Kubeconfig)
	if err != nil {
		return err
	}
	for i := range planContexts {
		config.Contexts[fmt.Sprint("edge-", i)] = config.Contexts[config.CurrentContext]
	}
	kubeconfig, plan := filepath.Join(r.Dir, "fleet.kubeconfig"), filepath.Join(r.Dir, "plan.yaml")
	addon := fmt.Appendf(nil, offlineAddon, r.chart.Name, r.chart.Version, r.chart.Repository)
	if err := errors.Join(clientcmd.WriteToFile(*config, kubeconfig), os.WriteFile(filepath.Join(r.Dir, "addon.yaml"), addon, 0o600)); err != nil {
		return err
	}
	for result, wave := range map[figure]string{smallPlanDiff: "edge-0", largePlanDiff: "edge-*"} {
		if err := os.WriteFile(plan, fmt.Appendf(nil, "{files: [addon.yaml], waves: [{contexts: [%s]}]}", wave), 0o600); err != nil {
			return err
		}
		took, err := medianTime(3, func() error {
			return r.wantOutput(ctx, kubeconfig, "to update", "diff", "--plan", plan, "--fail-on=stall")
		})
		if err != nil {
			return err
		}
		found.add(result, took)
	}
	return nil
}
