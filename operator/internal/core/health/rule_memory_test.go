package health

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
)

// judgeLargeObject evaluates an expression, and measures all that this allocates, garbage included.
func judgeLargeObject(t *testing.T, source string) (result Result, allocated uint64) {
	t.Helper()
	aliases := "a0: &a0 [" + strings.Repeat("x", 20_000) + "]\n"
	for i := range 11 {
		aliases += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	object := field.Tree{"spec": field.Tree{
		"text": strings.Repeat("x", 20_000), "large": strings.Repeat("x", 1<<20), "items": slices.Repeat([]any{"a"}, 2000),
		"few": slices.Repeat([]any{"a"}, 100), "aliases": aliases, "count": int64(2),
		"repeats": strings.Repeat("x{1000}", 500), "classes": strings.Repeat(`\pL`, 6000), "groups": strings.Repeat("(x?)", 2000),
	}}
	rules, err := Compile([]v1.HealthCheckExpr{{APIVersion: "v1", Kind: "Widget", Current: source}})
	if err != nil {
		t.Fatal(err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result = rules[schema.GroupKind{Kind: "Widget"}].Judge(object, Result{})
	runtime.ReadMemStats(&after)
	return result, after.TotalAlloc - before.TotalAlloc
}

func TestAnExpressionIsStoppedBeforeItTakesMuchMemory(t *testing.T) {
	doubled := func(start, step string, times int) string {
		return "[" + start + "]" + strings.Repeat(".map(v, "+step+")", times) + "[0]"
	}
	for name, value := range map[string]string{
		"replace":            "spec.text.replace('x', spec.text)",
		"replace of nothing": "spec.text.replace('', spec.text, -1)",
		"join":               "spec.items.map(i, spec.text).join()",
		"join's separator":   "spec.items.join(spec.text)",
		"split":              "(spec.large + spec.large + spec.large).split('')",
		"format":             "'%s'.format([spec.items.map(i, spec.text)])",
		"format of a tree":   "'%s'.format([" + doubled("dyn(spec.text)", "dyn({1: v, 2: v})", 11) + "])",
		"text that doubles":  doubled("spec.text", "v + v", 12),
		"list that doubles":  doubled("spec.items", "v + v", 11) + ".join()",
		"many sums":          "spec.few.map(i, spec.large + spec.large)",
		"many conversions":   "spec.few.map(i, bytes(spec.large))",
		"many literals":      "spec.items.map(i, [" + strings.Repeat("1,", 1900) + "1])",
		"json.encode":        "json.encode(spec.items.map(i, spec.text))",
		"yaml.encode":        "yaml.encode(spec.items.map(i, spec.text))",
		"yaml.parse":         "yaml.parse(spec.aliases)",
		"repeats in a regex": "'x'.matches(spec.repeats)",
		"classes in a regex": "'x'.matches(spec.classes)",
		"groups in a regex":  "'xxxxxxxx'.matches(spec.groups)",
	} {
		result, allocated := judgeLargeObject(t, "dyn("+value+") == 0 || true")
		if allocated > 16<<20 || result.Cause != "it needs more than 4 MiB of memory" {
			t.Errorf("%s allocated %d MiB, and gave %q", name, allocated>>20, result.Cause)
		}
	}
}

func TestTheMemoryLimitLeavesOrdinaryExpressionsAlone(t *testing.T) {
	for _, source := range []string{
		"spec.text.replace('x', 'yz').size() == 40000",
		"spec.text.replace('x', spec.text, 1).size() == 39999",
		"spec.text.split('', 2).size() == 2 && 'a,b'.split(',') == ['a', 'b']",
		"spec.items.map(i, i + '!').join(',').size() == 5999",
		"spec.items.filter(i, i.matches('^([a-z]{1,63}[.]?){1,4}$')).size() == 2000 && matches('a', 'a')",
		"spec.items.all(i, string(spec.large) != '')",
		"spec.count + 1 == 3 && [1] + [2] == [1, 2] && {'a': [1]}.a[0] == 1 && string(spec.count) == '2'",
		"timestamp('2026-01-01T00:00:00Z') + duration('1h') == timestamp('2026-01-01T01:00:00Z')",
		"'%s has %d'.format(['a', spec.count]) == 'a has 2' && strings.quote('a') == '\"a\"'",
		"string(base64.decode(base64.encode(bytes(spec.text)))) == spec.text",
		"'aB'.lowerAscii().upperAscii().reverse().substring(1) == 'A'",
		"[spec.?count, spec.?none].unwrapOpt() == [2] && optional.unwrap([spec.?none]) == [] && [?spec.?none] == []",
	} {
		if result, _ := judgeLargeObject(t, source); !result.Healthy() {
			t.Errorf("%s: %s: %s", source, result.Problem, result.Cause)
		}
	}
}

func TestAnArgumentOfTheWrongTypeIsStillNamed(t *testing.T) {
	for _, value := range []string{"spec + spec", "spec.count.replace('a', 'b')", "spec.count.matches('a')", "spec.count.join(',')"} {
		if result, _ := judgeLargeObject(t, "dyn("+value+") == 0"); !strings.Contains(result.Cause, "no such overload") {
			t.Errorf("%s gave %+v", value, result)
		}
	}
}

func TestEveryFunctionThatCanBuildMuchHasAnEstimate(t *testing.T) {
	// These return a number, a truth value, a character, or a part of an argument that is not copied.
	small := strings.Fields(`!_ -_ @in @not_strictly_false __not_strictly_false__ _!=_ _%_ _&&_ _*_ _-_ _/_ _<=_ _<_ _==_ _>=_ _>_ _?._ _?_:_
		_[?_] _[_] _in_ _||_ in bool double duration dyn int timestamp type uint size contains endsWith startsWith charAt indexOf lastIndexOf trim
		getDate getDayOfMonth getDayOfWeek getDayOfYear getFullYear getHours getMilliseconds getMinutes getMonth getSeconds
		first last hasValue value or orValue optional.none optional.of optional.ofNonZeroValue sets.contains sets.equivalent sets.intersects`)
	env, err := environment()
	if err != nil {
		t.Fatal(err)
	}
	for name := range env.Functions() {
		if estimates[name] == nil && !slices.Contains(small, name) {
			t.Errorf("the function %s has no estimate", name)
		}
	}
}
