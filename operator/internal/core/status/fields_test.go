package status

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/ownership"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/store"
)

func TestAStatusHasRoomHoweverManyFieldsAreYieldedOrContested(t *testing.T) {
	var log store.State
	for i := range 5000 {
		object := store.Object{Kind: "ConfigMap", Name: fmt.Sprint("map-", i)}
		path := ".data." + strings.Repeat("k", 250)
		log.Yields = append(log.Yields, store.Yield{Object: object, Path: path, Reason: ownership.Ignored})
		log.Fights = append(log.Fights, store.Fight{Object: object, Path: path, Contested: true})
	}
	// Only the status remembers who has this count.
	log.Yields = append(log.Yields, store.Yield{Object: store.Object{Kind: "StatefulSet", Name: "z"}, Path: ".spec.replicas", Reason: "ScaleSubresource"})

	status := Of(Facts{Addon: &v1.Addon{}, Log: log, Readiness: rollout.Readiness{Kind: rollout.Ready}})
	if size := len(field.JSON(status)); size > 1<<20 {
		t.Errorf("the status has %d bytes", size)
	}
	if all := len(status.Yielded) + int(status.UnlistedYields); all != 5001 {
		t.Errorf("it lists or counts %d yielded fields", all)
	}
	if !slices.ContainsFunc(status.Yielded, func(y v1.YieldedField) bool { return y.Path == ".spec.replicas" }) {
		t.Error("it has dropped the count")
	}
}
