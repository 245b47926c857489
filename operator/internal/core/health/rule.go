package health

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/ext"
	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// costLimit bounds one evaluation, in CEL's units. That is some tens of milliseconds.
const costLimit = 100_000

// environment is made on first use, since most operators never need it.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Sets(), ext.Encoders()}
	for _, name := range []string{"apiVersion", "kind", "metadata", "spec", "status", "data"} {
		options = append(options, cel.Variable(name, cel.DynType))
	}
	return cel.NewEnv(options...)
})

// Rules are an Addon's healthCheckExprs, compiled.
type Rules map[schema.GroupKind]Rule

// Rule judges the objects of one kind.
type Rule struct {
	// expressions are in the order of evaluation. A rule with none calls every object healthy.
	expressions []expression
}

type expression struct {
	name, source string
	program      cel.Program
	// ifTrue is the object's health if the expression holds.
	ifTrue Result
}

// Compile returns the rules that compile, and the faults of the others.
func Compile(exprs []v1.HealthCheckExpr) (rules Rules, err error) {
	rules = Rules{}
	for i, e := range exprs {
		kind := schema.FromAPIVersionAndKind(e.APIVersion, e.Kind).GroupKind()
		rule, fault := compile(e)
		if _, twice := rules[kind]; twice {
			fault = fmt.Errorf("there is a rule for %s already", kind)
		}
		if fault != nil {
			err = errors.Join(err, fmt.Errorf("spec.healthCheckExprs[%d]: %w", i, fault))
			continue
		}
		rules[kind] = rule
	}
	return rules, err
}

func compile(e v1.HealthCheckExpr) (rule Rule, err error) {
	if e.APIVersion == "" || e.Kind == "" || e.Current == "" {
		return rule, errors.New("it needs apiVersion, kind and current")
	}
	if strings.TrimSpace(e.Current) == "true" && e.InProgress == "" && e.Failed == "" {
		return rule, nil
	}
	for _, x := range []expression{
		{name: "inProgress", source: e.InProgress, ifTrue: Result{Problem: "is in progress, by spec.healthCheckExprs"}},
		{name: "failed", source: e.Failed, ifTrue: Result{Problem: "has failed, by spec.healthCheckExprs", FailedRule: true}},
		{name: "current", source: e.Current},
	} {
		if x.source == "" {
			continue
		}
		if x.program, err = program(x.source); err != nil {
			return rule, fmt.Errorf("%s: %w", x.name, err)
		}
		rule.expressions = append(rule.expressions, x)
	}
	return rule, nil
}

func program(source string) (cel.Program, error) {
	env, err := environment()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if faults := issues.Errors(); len(faults) > 0 {
		return nil, fmt.Errorf("line %d, column %d: %s", faults[0].Location.Line(), faults[0].Location.Column()+1, faults[0].Message)
	}
	if kind := ast.OutputType(); !kind.IsAssignableType(cel.BoolType) {
		return nil, fmt.Errorf("it gives a value of type %s, and must give true or false", kind)
	}
	return env.Program(ast, cel.CostLimit(costLimit), limitMemory(env))
}

// Judge overrules an object's usual health. A workload's counts stay, so that its progress and its outages still show.
func (r Rule) Judge(tree field.Tree, usual Result) Result {
	result := r.evaluate(tree)
	if result.Healthy() {
		return Result{Ready: usual.Ready}
	}
	if result.Cause == "" {
		result.Cause = ownCause(tree)
	}
	result.Down = usual.Down
	result.Paused = usual.Paused
	result.Progress = usual.Progress
	result.Ready = usual.Ready
	result.Promised = usual.Promised
	return result
}

func (r Rule) evaluate(tree field.Tree) Result {
	switch {
	case r.expressions == nil:
		return Result{}
	case field.At[string](tree, "metadata", "deletionTimestamp") != "":
		return Result{Problem: "is being deleted"}
	case count(tree, "observedGeneration") > 0 && !observed(tree):
		return Result{Problem: "has a status from before its last change"}
	}
	for _, x := range r.expressions {
		variables := field.Tree{}
		maps.Copy(variables, tree)
		variables[budgetVariable] = &budget{}
		value, _, err := x.program.Eval(variables)
		if err != nil {
			return x.unjudged(err)
		}
		holds, isBool := value.Value().(bool)
		if !isBool {
			return x.unjudged(fmt.Errorf("it gives a value of type %s", value.Type().TypeName()))
		}
		if holds {
			return x.ifTrue
		}
	}
	return Result{Problem: "is not current, by spec.healthCheckExprs"}
}

// unjudged describes an expression that could not be evaluated. It names a missing field only if the expression spells it out, since
// any other key may be a secret from the object. CEL's errors for missing fields have no type, so it matches their text.
func (x expression) unjudged(err error) Result {
	for _, prefix := range []string{"no such key: ", "no such attribute(s): "} {
		if name, missing := strings.CutPrefix(err.Error(), prefix); missing && strings.Contains(x.source, name) {
			return Result{Problem: fmt.Sprintf("has no field %q yet, which %s in spec.healthCheckExprs reads", name, x.name)}
		}
	}
	return Result{Problem: fmt.Sprintf("cannot be judged by %s in spec.healthCheckExprs", x.name), Cause: shorten(err.Error())}
}
