// Command bench measures the operator against local clusters, and prints the figures, and then how they stand against their targets.
// docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"ballast.sh/ballast/test/internal/process"
)

// settings is what the command line says.
type settings struct {
	addons, revisions, bystanders, events, edits, runs, nodes int
	idle                                                      time.Duration
	profileDir, charts                                        string
	listRequests, short                                       bool
}

// scenario makes one run, and records its figures.
type scenario struct {
	name    string
	measure func(context.Context, settings, figures) error
}

var scenarios = []scenario{
	{"fleet", measureFleet}, {"large", measureLarge}, {"crowd", measureCrowd}, {"log", measureLog}, {"helm", measureHelm},
	{"crds", measureCRDs}, {"index", measureIndex}, {"growth", measureGrowth}, {"samples", measureSamples},
	{"trial", measureTrial}, {"wave", measureWave}, {"offline", measureOffline},
	{"guarded", measureGuarded}, {"guarded-large", measureLargeGuarded}, {"watch", measureWatch},
}

var mainScenarios = []string{"fleet", "large", "samples", "offline"}

func main() {
	var s settings
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	var names []string
	for _, scenario := range scenarios {
		names = append(names, scenario.name)
	}
	only := flags.String("only", strings.Join(names, ","), "the `scenarios` to run; large and crowd need fleet")
	flags.BoolVar(&s.short, "short", false, "measure only the main figures, which come from "+strings.Join(mainScenarios, ", "))
	flags.StringVar(&s.charts, "charts", "", "a `folder` of charts, as for make corpus; without one the scenario samples is left out")
	flags.IntVar(&s.revisions, "revisions", 10, "revisions of each addon, through which peak memory is measured")
	flags.IntVar(&s.runs, "runs", 3, "runs of each scenario, of which the median counts")
	flags.IntVar(&s.addons, "addons", 100, "addons in the fleet; the large one has ten times as many")
	flags.IntVar(&s.bystanders, "bystanders", 25000, "objects in the crowd: two fifths ConfigMaps, two fifths Secrets, one fifth Deployments")
	flags.IntVar(&s.nodes, "nodes", 100, "nodes of the scenario guarded; guarded-large has ten times as many")
	flags.IntVar(&s.events, "events", 1000000, "events in the log")
	flags.IntVar(&s.edits, "edits", 200, "edits whose repair is timed, each to another addon")
	flags.DurationVar(&s.idle, "idle", 15*time.Second, "how long to listen for idle requests")
	flags.StringVar(&s.profileDir, "profile", "", "save the operator's CPU and heap profiles in this `folder`; profiling skews the figures")
	flags.BoolVar(&s.listRequests, "requests", false, "list the requests of each phase, by verb and resource")
	_ = flags.Parse(os.Args[1:]) // It exits on an error.
	process.Main("bench", func(ctx context.Context) error { return run(ctx, s, strings.Split(*only, ",")) })
}

func run(ctx context.Context, s settings, only []string) error {
	if min(s.runs, s.addons, s.edits, s.revisions-1, s.nodes-1) < 1 || s.events < minEvents {
		return fmt.Errorf("-runs, -addons and -edits must be at least 1, -revisions and -nodes at least 2, and -events at least %d", minEvents)
	}
	var chosen []scenario
	for _, name := range only {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return fmt.Errorf("there is no scenario %q; see -help", name)
		}
		if s.short && !slices.Contains(mainScenarios, name) {
			continue
		}
		if name != "samples" || s.charts != "" || len(only) == 1 {
			chosen = append(chosen, scenarios[i])
		}
	}
	found := figures{}
	err := measure(ctx, s, chosen, found)
	// What was measured before a failure is still worth seeing.
	return errors.Join(err, report(os.Stdout, s, found))
}

func measure(ctx context.Context, s settings, chosen []scenario, found figures) error {
	for _, scenario := range chosen {
		for run := range s.runs {
			fmt.Fprintf(os.Stderr, "%s %s, run %d of %d\n", time.Now().Format(time.TimeOnly), scenario.name, run+1, s.runs)
			if err := scenario.measure(ctx, s, found); err != nil {
				return fmt.Errorf("%s: %w", scenario.name, err)
			}
		}
	}
	return nil
}
