package ctl

import (
	"testing"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

func TestADiffSaysWhatHoldsADeletionBack(t *testing.T) {
	const user = "{apiVersion: ballast.sh/v1, kind: Addon, metadata: {name: user}, spec: {chart: {name: coredns}, dependsOn: [{name: gone}]}}"
	inFolder(t, map[string]string{
		"old/gone.yaml": "{apiVersion: ballast.sh/v1, kind: Addon, metadata: {name: gone, annotations: {ballast.sh/freeze: 'true'}}, spec: {chart: {name: coredns}}}",
		"old/user.yaml": user, "new/user.yaml": user,
	})
	wantRun(t, "diff -f new --against old", exit.No, "Addon user has it in spec.dependsOn", "It is frozen")
}
