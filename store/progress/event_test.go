package progress

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// fill gives every field within a value something that is not zero, and no two numbers or texts the same.
func fill(v reflect.Value, next *int64) {
	*next++
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(*next, 0).UTC()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), next)
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), next)
	case v.Kind() == reflect.String:
		v.SetString(time.Duration(*next).String())
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(*next)
	}
}

func filled(zero Event) reflect.Value {
	v := reflect.New(reflect.TypeOf(zero)).Elem()
	fill(v, new(int64))
	return v
}

func TestAnEventIsStoredWithEveryField(t *testing.T) {
	for _, zero := range Events() {
		want := Stored{filled(zero).Interface().(Event)}
		data, err := json.Marshal(want)
		var got Stored
		if err == nil {
			err = json.Unmarshal(data, &got)
		}
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s (-want +got):\n%s%v", NameOf(zero), diff, err)
		}
	}
}

func TestEveryFieldOfAnEventChangesTheState(t *testing.T) {
	// A check is removed only from a state that has it.
	before := State{}.Apply(Checked{Name: "2ns", Target: "3ns", Digest: "4ns"})
	for _, zero := range Events() {
		filled := func(zero Event) reflect.Value {
			v := filled(zero)
			if _, isEntered := zero.(Entered); isEntered {
				v.FieldByName("Phase").SetString(string(Pruning)) // Unproven counts in no other phase.
			}
			return v
		}
		whole := filled(zero).Interface().(Event)
		for i := range reflect.TypeOf(zero).NumField() {
			lacking := filled(zero)
			lacking.Field(i).SetZero()
			if cmp.Equal(before.Apply(whole), before.Apply(lacking.Interface().(Event))) {
				t.Errorf("%s.%s changes nothing", NameOf(zero), lacking.Type().Field(i).Name)
			}
		}
	}
}

func TestEventsListsEveryType(t *testing.T) {
	var declared, listed []string
	paths, _ := filepath.Glob("*_events.go")
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			if spec, isType := node.(*ast.TypeSpec); isType {
				declared = append(declared, spec.Name.Name)
			}
			return true
		})
	}
	for _, e := range Events() {
		listed = append(listed, NameOf(e))
	}
	slices.Sort(declared)
	slices.Sort(listed)
	if diff := cmp.Diff(declared, listed); diff != "" {
		t.Errorf("the types (-declared +listed):\n%s", diff)
	}
}

func TestAnEventOfALaterReleaseIsKeptAndChangesNothing(t *testing.T) {
	const text = `{"Unheard":{"of":1}}`
	var stored Stored
	err := json.Unmarshal([]byte(text), &stored)
	again, _ := json.Marshal(stored)
	if before := (State{Revision: 2}); err != nil || string(again) != text || !cmp.Equal(before.Apply(stored.Event), before) {
		t.Errorf("it is read as %s, with the error %v", again, err)
	}
}
