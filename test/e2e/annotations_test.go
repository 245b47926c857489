package e2e

import (
	"testing"
	"time"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func TestASuspensionIsReadAsPeopleWriteIt(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	settings := h.object("ConfigMap", "web")

	a.update(withAnnotation(v1.SuspendAnnotation, "True"))
	a.waitCondition(v1.ConditionSuspended, "Suspended")
	settings.patch("someone", "data: {colour: green}")
	a.waitCondition(v1.ConditionDrifted, "EditsWillBeUndone")

	a.update(withAnnotation(v1.SuspendAnnotation, "please"))
	a.waitStalled("InvalidSpec", v1.SuspendAnnotation, `"please"`)
	a.update(withAnnotation(v1.SuspendAnnotation, "true"), withAnnotation(v1.SuspendUntilAnnotation, "tomorrow"))
	a.waitStalled("InvalidSpec", v1.SuspendUntilAnnotation, `"tomorrow"`)
	settings.wantField(".data.colour", "green")

	a.update(withAnnotation(v1.SuspendUntilAnnotation, "2020-01-01"))
	settings.waitField(".data.colour", "red")
	a.waitReady()
}

func TestAFreezeIsReadAsPeopleWriteIt(t *testing.T) {
	h := shared(t)
	a := h.install(webChart())
	settings := h.object("ConfigMap", "web")

	a.upgrade(withAnnotation(v1.FreezeAnnotation, "False"), withValues("colour: green"))
	a.upgrade(withAnnotation(v1.FreezeAnnotation, "2020-01-01"), withValues("colour: blue"))

	date := time.Now().UTC().AddDate(0, 0, 3).Format(time.DateOnly)
	a.update(withAnnotation(v1.FreezeAnnotation, date), withValues("colour: pink"))
	a.waitCondition(v1.ConditionReconciling, "Deferred", "until "+date+"T00:00:00Z")

	a.update(withAnnotation(v1.FreezeAnnotation, "next week"))
	a.waitStalled("InvalidSpec", v1.FreezeAnnotation, `"next week"`)
	settings.patch("someone", "data: {colour: black}")
	settings.waitField(".data.colour", "blue")

	h.addonctl("unfreeze", h.name).wantCode(0)
	settings.waitField(".data.colour", "pink")
}
