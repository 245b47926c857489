package rollout

import "ballast.sh/ballast/operator/internal/core/problem"

// Command is something for the controller to do or to find out.
type Command interface{ isCommand() }

// CommandWith is a command whose result has the type R.
type CommandWith[R any] interface {
	Command
	result() R
}

// returns makes the struct that embeds it a command with a result of the type R.
type returns[R any] struct{}

func (returns[R]) isCommand() {}

func (returns[R]) result() (zero R) { return zero }

// Results has what came of the commands of one reconcile. SetResult and ResultOf tie each command to its own type of result.
type Results struct{ byCommand map[Command]any }

// SetResult notes that a command has been carried out.
func SetResult[R any](results *Results, c CommandWith[R], result R) {
	if results.byCommand == nil {
		results.byCommand = map[Command]any{}
	}
	results.byCommand[c] = result
}

// ResultOf returns what came of a command, if it has been carried out.
func ResultOf[R any](results Results, c CommandWith[R]) (result R, done bool) {
	result, done = results.byCommand[c].(R)
	return result, done
}

func (r Results) has(c Command) bool {
	_, done := r.byCommand[c]
	return done
}

// Problems lists the problems that the commands have met, in no order.
func (r Results) Problems() (all []*problem.Problem) {
	for _, result := range r.byCommand {
		if o, ok := result.(interface{ problem() *problem.Problem }); ok && o.problem() != nil {
			all = append(all, o.problem())
		}
	}
	return all
}
