package e2e

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
)

func TestRivalIsRepairedThreeTimesAndThenNamed(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	a := h.install(webChart())
	config := h.object("ConfigMap", "web")

	for i := range 60 {
		config.patch("rival", fmt.Sprintf("data: {colour: c%d}", i))
		switch {
		case i < 3:
			config.waitField(".data.colour", "red")
		case i == 3:
			a.waitCondition(v1.ConditionContested, "", ".data.colour", "rival")
		}
		if i == 1 || i == 30 {
			a.waitEvents(store.Repaired, 2)
			operator.restart()
		}
	}
	config.patch("someone", "data: {shape: flat}")
	config.waitField(".data.shape", "round")

	config.wantField(".data.colour", "c59")
	wantSame(h, "the repairs", len(a.changesTo(store.Repaired, ".data.colour")), 3)
	wantSame(h, "the Contested events", len(a.history(store.Contested)), 1)
	wantSame(h, "status.contested", a.waitReady().Status.Contested, []v1.ContestedField{{
		Object: v1.ObjectRef{Kind: "ConfigMap", Namespace: h.namespace, Name: "web"}, Path: ".data.colour", Managers: []string{"rival"},
	}})

	a.upgrade(withValues("shape: square"))
	config.wantField(".data.colour", "red")
}

func TestSlowRivalIsTriedAgainAtEachBackoffStep(t *testing.T) {
	h := exclusive(t)
	_, clock := h.startOperatorWithClock()
	a := h.install(webChart())
	config, start := h.object("ConfigMap", "web"), clock.Now()

	// Contested at minute 15, then tried after 10, 20 and 40 minutes.
	want := []int{0, 5, 10, 25, 45, 85}
	repairs := 0
	for minute := 0; minute <= 85; minute += 5 {
		clock.SetTime(start.Add(time.Duration(minute) * time.Minute))
		if config.field(".data.colour") == "red" && (minute < 25 || minute != want[repairs]) {
			config.patch("rival", "data: {colour: pink}")
		}
		switch minute {
		case want[repairs]:
			repairs++
			a.waitEvents(store.Repaired, repairs)
		case 15:
			a.waitCondition(v1.ConditionContested, "", ".data.colour", "rival")
		default:
			h.waitQuiet(quietPeriod / 5) // a repair now would be out of turn
			config.wantField(".data.colour", "pink")
		}
	}
	var got []int
	for _, event := range a.history(store.Repaired) {
		got = append(got, int(event.Time.Sub(start).Round(time.Minute).Minutes()))
	}
	wantSame(h, "the minutes of the repairs", got, want)

	clock.Step(time.Hour)
	a.waitNot(v1.ConditionContested)
}

func TestRivalThatStripsTheLabelIsStillWatched(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	config := h.object("ConfigMap", "web")
	for i := range 4 {
		config.edit("manager", func(o *unstructured.Unstructured) { o.SetLabels(nil) })
		a.waitEvents(store.Repaired, min(i+1, 3))
	}
	a.waitCondition(v1.ConditionContested, "", v1.AddonLabel, "unknown")
	h.before(firstContestedTry).wantNoRequests(h.settle())

	config.patch("someone", "data: {shape: flat}")
	config.waitField(".data.shape", "round")
	config.wantField(".metadata.labels", "")
	config.delete()
	config.waitField(`.metadata.labels.ballast\.sh/addon`, a.name)
}

func TestFightThatForceCannotWinContestsTheEnclosingItem(t *testing.T) {
	h := shared(t)
	a := h.install(chartFiles{"templates/web.yaml": intricateChart})
	web := h.object("Deployment", "web")
	const probe = "/spec/template/spec/containers/0/livenessProbe"
	for i := range 4 {
		web.patch("rival", "[{op: replace, path: "+probe+", value: {tcpSocket: {port: 80}}}]")
		a.waitEvents(store.Repaired, min(i+1, 3))
	}
	a.waitCondition(v1.ConditionContested, "", `[name="web"].livenessProbe in`, "rival")

	web.patch("someone", "spec: {template: {spec: {containers: [{name: web, image: 'web:9'}]}}}")
	web.waitField(firstImage, "web:1")
	web.wantField(firstContainer+".livenessProbe.tcpSocket.port", "80")
}

func TestFightBetweenTwoOthersIsNamedAndNotJoined(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	web := h.object("Deployment", "web")
	web.scale("autoscaler", 2)
	a.waitYieldedFor(".spec.replicas", "ScaleSubresource")
	mark := h.settle()
	for range 3 {
		web.patch("old-operator", "spec: {replicas: 1}")
		web.scale("autoscaler", 2)
	}
	a.waitCondition(v1.ConditionContested, "", ".spec.replicas", "autoscaler and old-operator")
	h.wantNoObjectWrites(mark)
}
