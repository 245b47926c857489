package health

import (
	"fmt"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
)

// CEL checks its limits on cost and memory after a function has run, and one call of replace can build gigabytes. So each call that
// builds something is estimated first, and does not run unless that fits in what is left of the evaluation's budget.

const (
	// memoryLimit bounds what one evaluation builds, in bytes.
	memoryLimit = 4 << 20
	// itemBytes is about what a list takes for each item.
	itemBytes = 16
	// budgetVariable gives the calls their evaluation's budget. No expression can spell this name.
	budgetVariable = "#budget"
)

// budget counts the bytes that one evaluation has built.
type budget struct{ spent int }

// spend cancels the evaluation once it is over the limit. CEL recovers this panic, and uses the same one for its own limits.
// An error value would not do, since || and exists go on after one.
func (b *budget) spend(bytes int) {
	b.spent += bytes
	if b.spent > memoryLimit {
		message := fmt.Sprintf("it needs more than %d MiB of memory", memoryLimit>>20)
		panic(interpreter.EvalCancelledError{Cause: interpreter.MemoryLimitExceeded, Message: message})
	}
}

func budgetOf(frame *interpreter.ExecutionFrame) *budget {
	found, _ := frame.ResolveName(budgetVariable)
	return found.(*budget)
}

// limitMemory makes a program's calls and literals draw on the budget.
func limitMemory(env *cel.Env) cel.ProgramOption {
	return cel.CustomDecoratorV2(func(node interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		switch node := node.(type) {
		case interpreter.InterpretableConstructor:
			return limitedLiteral{node}, nil
		case interpreter.InterpretableCall:
			if estimates[node.Function()] != nil {
				return limitCall(env, node)
			}
		}
		return node, nil
	})
}

// limitedLiteral is a list or a map that is written out. CEL's cost for one does not depend on its length.
type limitedLiteral struct {
	interpreter.InterpretableConstructor
}

func (l limitedLiteral) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	budgetOf(frame).spend(itemBytes * len(l.InitVals()))
	return l.InterpretableConstructor.Exec(frame)
}

func (l limitedLiteral) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, l.Exec)
}

// limitedCall is a call of one of the functions in estimates.
type limitedCall struct {
	interpreter.InterpretableCall

	// function picks among the overloads by the types of its arguments.
	function *functions.Overload
}

func limitCall(env *cel.Env, call interpreter.InterpretableCall) (interpreter.InterpretableV2, error) {
	overloads, err := env.Functions()[call.Function()].Bindings()
	if err != nil {
		return nil, fmt.Errorf("looking up the function %s: %w", call.Function(), err)
	}
	for _, overload := range overloads {
		if overload.Operator == call.Function() {
			return limitedCall{InterpretableCall: call, function: overload}, nil
		}
	}
	return nil, fmt.Errorf("the function %s has no implementation", call.Function())
}

func (c limitedCall) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	run := func(args ...ref.Val) ref.Val {
		budgetOf(frame).spend(estimates[c.Function()](args))
		return c.invoke(args)
	}
	return interpreter.NewCall(c.ID(), c.Function(), c.OverloadID(), c.Args(), run).Exec(frame)
}

func (c limitedCall) Eval(vars interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(vars, c.Exec)
}

func (c limitedCall) invoke(args []ref.Val) ref.Val {
	switch f := c.function; {
	case !args[0].Type().HasTrait(f.OperandTrait):
		return types.NewErr("no such overload: %s", c.Function())
	case len(args) == 1 && f.Unary != nil:
		return f.Unary(args[0])
	case len(args) == 2 && f.Binary != nil:
		return f.Binary(args[0], args[1])
	default:
		return f.Function(args...)
	}
}
