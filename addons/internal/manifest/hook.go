package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const beforeCreation = "before-hook-creation"

var (
	testEvents = []string{"test", "test-success"}
	hookEvents = []string{
		"pre-install", "post-install", "pre-upgrade", "post-upgrade",
		"pre-rollback", "post-rollback", "pre-delete", "post-delete",
	}
)

// Hook is an object that is created at some point of a revision, and not kept.
type Hook struct {
	Object
	// Events are Helm's, such as pre-install. A test has just the event "test".
	Events []string
	// Weight orders the hooks of one event, lowest first.
	Weight int
	// DeletePolicies are Helm's. A hook that names none has before-hook-creation.
	DeletePolicies []string
}

func (d Draft) annotation(key string) (value string, found bool) {
	holder := d.Fields
	if d.list != nil {
		holder = d.list
	}
	raw, found := child(holder, "metadata", "annotations")[key]
	return fmt.Sprint(raw), found
}

// words reads an annotation that is a list, in which Helm ignores case and spaces.
func (d Draft) words(key string) (words []string) {
	value, found := d.annotation(key)
	if !found {
		return nil
	}
	for word := range strings.SplitSeq(value, ",") {
		words = append(words, strings.ToLower(strings.TrimSpace(word)))
	}
	return words
}

// weight is 0, as in Helm, for anything but a plain integer. That includes one with spaces around it.
func (d Draft) weight() int {
	value, _ := d.annotation("helm.sh/hook-weight")
	weight, err := strconv.Atoi(value)
	if err != nil {
		return 0
	}
	return weight
}

func (d Draft) isHook() bool { return !d.Early && d.words("helm.sh/hook") != nil }

func isTest(event string) bool { return slices.Contains(testEvents, event) }

func (d Draft) events() []string {
	if d.test {
		return testEvents[:1]
	}
	return slices.DeleteFunc(d.words("helm.sh/hook"), isTest)
}

// isSkipped reports whether the parser leaves an object out. ParseTests wants only test hooks, and Parse wants all else. As in Helm, a
// hook with an unknown event is always left out.
func (d Draft) isSkipped() bool {
	if !d.isHook() {
		return d.test
	}
	events := d.words("helm.sh/hook")
	isUnknown := func(event string) bool { return !slices.Contains(hookEvents, event) && !isTest(event) }
	isWanted := func(event string) bool { return isTest(event) == d.test }
	return slices.ContainsFunc(events, isUnknown) || !slices.ContainsFunc(events, isWanted)
}

func (d Draft) hook(object Object) Hook {
	hook := Hook{Object: object, Events: d.events(), Weight: d.weight(), DeletePolicies: d.words("helm.sh/hook-delete-policy")}
	// A hook with generateName expects a new name for each run. Ballast gives it a fixed name, so the last run's object must be
	// deleted first.
	generated := text(child(d.Fields, "metadata"), "generateName") != ""
	lacksPolicy := generated && !slices.Contains(hook.DeletePolicies, beforeCreation)
	if len(hook.DeletePolicies) == 0 || lacksPolicy {
		hook.DeletePolicies = append(hook.DeletePolicies, beforeCreation)
	}
	return hook
}
