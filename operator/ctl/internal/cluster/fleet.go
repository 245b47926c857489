package cluster

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/parallel"
)

// FleetFlags are --contexts and --all-contexts.
type FleetFlags struct {
	cmd      *cobra.Command
	conn     *Flags
	contexts []string
	all      bool
	// chosen is set if the contexts come from waves.
	chosen bool
}

// AddFleetFlags gives a command --contexts and --all-contexts.
func AddFleetFlags(cmd *cobra.Command, conn *Flags) *FleetFlags {
	f := &FleetFlags{cmd: cmd, conn: conn}
	cmd.Flags().StringSliceVar(&f.contexts, "contexts", nil, "Run on these kubeconfig `contexts`, by name or by pattern such as eu-*")
	cmd.Flags().BoolVar(&f.all, "all-contexts", false, "Run on every kubeconfig context")
	cmd.MarkFlagsMutuallyExclusive("contexts", "all-contexts")
	_ = cmd.RegisterFlagCompletionFunc("contexts", conn.CompleteContexts) // the flag was just added
	return f
}

// Offline is Ask for work on files, whose paths may contain {context}. Only a pattern makes it read the kubeconfig.
func Offline[T any](f *FleetFlags, do func(context string) (T, error)) (results []Answer[T], err error) {
	contexts := f.contexts
	if !f.Many() {
		contexts = []string{f.conn.Context()}
	} else if len(contexts) == 0 || slices.ContainsFunc(contexts, IsPattern) {
		if contexts, err = f.Contexts(); err != nil {
			return nil, err
		}
	}
	for _, name := range contexts {
		value, err := do(name)
		if err != nil {
			return nil, err
		}
		results = append(results, Answer[T]{Context: name, Value: value})
	}
	return results, nil
}

// Use selects these contexts, as if --contexts had named them.
func (f *FleetFlags) Use(contexts []string) { f.contexts, f.chosen = contexts, true }

// Many reports whether a fleet was asked for, even a fleet of one. Its table has a CONTEXT column.
func (f *FleetFlags) Many() bool {
	return f.all || f.chosen || f.cmd.Flags().Changed("contexts")
}

// Answer is one cluster's answer, or the reason why there is none.
type Answer[T any] struct {
	// Context is empty unless a fleet was asked for.
	Context string
	Value   T
	Err     error
}

// Title names an addon of a context, either of which may be empty.
func Title(context, addon string) string {
	if context != "" && addon != "" {
		return addon + " in " + context
	}
	return addon + context
}

// Ask asks every cluster in parallel, or without the flags just the current one, and returns the
// results in order. Its error is about the flags: a cluster that fails is an Answer with an Err.
func Ask[T any](ctx context.Context, f *FleetFlags, ask func(context.Context, *Conn) (T, error)) ([]Answer[T], error) {
	if !f.Many() {
		cluster, err := f.conn.Connect()
		if err != nil {
			return nil, err
		}
		value, err := ask(ctx, cluster)
		return []Answer[T]{{Value: value, Err: err}}, nil
	}
	contexts, err := f.Contexts()
	if err != nil {
		return nil, err
	}
	return parallel.Map(parallel.All, contexts, func(name string) Answer[T] {
		cluster, err := f.conn.ConnectTo(name)
		if err != nil {
			return Answer[T]{Context: name, Err: exit.Unknown.Errorf("%w", err)}
		}
		cluster.InFleet = true
		value, err := ask(ctx, cluster)
		return Answer[T]{Context: name, Value: value, Err: err}
	}), nil
}

// Connect returns a client for each cluster. It sends no request.
func (f *FleetFlags) Connect(ctx context.Context) ([]Answer[*Conn], error) {
	return Ask(ctx, f, func(_ context.Context, cluster *Conn) (*Conn, error) { return cluster, nil })
}

// Semaphore limits concurrent work to its capacity. A nil one has no limit.
type Semaphore chan struct{}

// Do calls do once a slot is free.
func (s Semaphore) Do(ctx context.Context, do func() error) error {
	if s != nil {
		select {
		case s <- struct{}{}:
			defer func() { <-s }()
		case <-ctx.Done():
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return do()
}

// AskLimited is Ask for a few clusters at a time, because rendering charts takes much memory.
func AskLimited[T any](ctx context.Context, f *FleetFlags, ask func(context.Context, *Conn) (T, error)) ([]Answer[T], error) {
	semaphore := make(Semaphore, parallel.Few)
	return Ask(ctx, f, func(ctx context.Context, cluster *Conn) (answer T, err error) {
		err = semaphore.Do(ctx, func() (err error) {
			answer, err = ask(ctx, cluster)
			return err
		})
		return answer, err
	})
}

// FleetCode is the fleet's one exit code: the highest of its clusters'. judge sees only the answers.
func FleetCode[T any](results []Answer[T], judge func(T) exit.Code) exit.Code {
	code := exit.Yes
	for _, result := range results {
		if result.Err != nil {
			code = max(code, exit.CodeOf(result.Err))
		} else {
			code = max(code, judge(result.Value))
		}
	}
	return code
}

// Contexts returns the contexts that the flags name, each once.
func (f *FleetFlags) Contexts() ([]string, error) {
	for _, flag := range []string{"context", "cluster", "server"} {
		if f.cmd.Flags().Changed(flag) {
			return nil, exit.Usage.Errorf("--%s names one cluster, so it cannot go with --contexts, --all-contexts or waves", flag)
		}
	}
	known, err := f.conn.Contexts()
	if err != nil {
		return nil, err
	}
	wanted := f.contexts
	if f.all {
		wanted = known
	}
	return MatchContexts(wanted, known)
}

// IsPattern reports whether the name of a context may stand for several.
func IsPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

// MatchContexts returns the known contexts that names and patterns match, each once. A * matches a slash too, which EKS's names have.
func MatchContexts(wanted, known []string) (contexts []string, err error) {
	if len(wanted) == 0 {
		return nil, exit.Usage.Errorf("there are no contexts to run on")
	}
	slashless := strings.NewReplacer("/", "\n").Replace
	for _, pattern := range wanted {
		matched := []string{pattern}
		if !slices.Contains(known, pattern) {
			matched = slices.DeleteFunc(slices.Clone(known), func(name string) bool {
				matches, _ := path.Match(slashless(pattern), slashless(name)) // A bad pattern matches nothing.
				return !matches
			})
		}
		if len(matched) == 0 {
			return nil, exit.Usage.Errorf("the kubeconfig has no context named %q", pattern)
		}
		for _, name := range matched {
			if !slices.Contains(contexts, name) {
				contexts = append(contexts, name)
			}
		}
	}
	return contexts, nil
}

// Rows lists the rows of every cluster's answer, each marked with its context. A cluster that gave no answer has the row from failed.
func Rows[T any](results []Answer[[]T], failed func(error) T, setContext func(*T, string)) (rows []T) {
	for _, result := range results {
		if result.Err != nil {
			result.Value = []T{failed(result.Err)}
		}
		for _, row := range result.Value {
			setContext(&row, result.Context)
			rows = append(rows, row)
		}
	}
	return rows
}
