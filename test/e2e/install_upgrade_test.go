package e2e

import (
	"os/exec"
	"testing"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/release"
)

func TestInstallingOverTheLastReleaseKeepsItsSettingsAndLimitsOnCall(t *testing.T) {
	h := isolated(t).in(ballast.Namespace)
	released, err := release.LastProgram(h.ctx, "addonctl")
	h.check(err)
	h.run(exec.CommandContext(h.ctx, released, "install", "--kubeconfig", h.Kubeconfig, "--wait=false", "--image", ballastImage,
		"--set=replicas=2", "--set=proxy.https=http://me:password@proxy.example.com")).wantCode(0)
	addon := h.createAddon(nil, withBuiltin("coredns"))
	onCall := h.bound("ballast-on-call")
	editSpec := []string{"patch", "--type=merge", "addons.ballast.sh/" + addon.name, `--patch={"spec":{"drift":"Report"}}`, "--dry-run=server"}
	onCall.until(0, "", editSpec...)

	h.installBallast("--wait=false").wantCode(0).wantOutput("proxy.https holds a proxy's password")
	h.object("Deployment", "ballast").wantField(".spec.replicas", "2")
	onCall.until(1, "", editSpec...)
	onCall.kubectl("", editSpec...).wantOutput("takes the right to update")
	onCall.kubectl("", "annotate", "addons.ballast.sh/"+addon.name, "ballast.sh/suspend=true").wantCode(0)

	h.installBallast("--wait=false", "--set=policies.onCallOnlyRequests=false").wantCode(0).wantOutput("ballast-on-call is no longer installed")
	onCall.until(1, "", "auth", "can-i", "patch", "addons.ballast.sh")
}
