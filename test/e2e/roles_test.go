package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/ballast"
)

// person is a user of the API server who has one role.
type person struct {
	h                *harness
	name, kubeconfig string
}

// bound returns a user with a ClusterRole, once that lets them read the Addon with the test's name.
func (h *harness) bound(role string) person {
	h.t.Helper()
	user, err := h.cluster.User(h.name + "-" + role)
	h.check(err)
	h.kubectl("create", "clusterrolebinding", user.Name, "--clusterrole", role, "--user", user.Name)
	p := person{h, user.Name, user.Kubeconfig}
	p.until(0, "", "auth", "can-i", "get", "addons.ballast.sh/"+h.name)
	return p
}

// addonctl has to find the history by itself, with this user's rights.
func (p person) addonctl(args ...string) commandResult {
	p.h.t.Helper()
	return p.h.run(p.h.historyUnaided(append(args, "--kubeconfig", p.kubeconfig)...))
}

func (p person) kubectl(stdin string, args ...string) commandResult {
	p.h.t.Helper()
	return p.h.pipe(stdin, p.h.command("kubectl", append(args, "--kubeconfig", p.kubeconfig)...))
}

// until repeats kubectl until it has an exit code, since roles and policies take a moment to hold.
func (p person) until(code int, stdin string, args ...string) {
	p.h.t.Helper()
	p.h.eventually(fmt.Sprintf("kubectl %q to exit with %d", args, code), func() error {
		if result := p.kubectl(stdin, args...); result.Code != code {
			return fmt.Errorf("%v", result.Result)
		}
		return nil
	})
}

func (p person) wantRefused(commands ...string) {
	p.h.t.Helper()
	for _, command := range commands {
		p.kubectl("", strings.Fields(command)...).wantCode(1).wantOutput("forbidden")
	}
}

// installAccess applies the roles and policies of Ballast's chart, and none of its other objects.
// A policy holds for a moment after its deletion, so the test needs a cluster that no other will use.
func (h *harness) installAccess(settings ...string) {
	h.t.Helper()
	args := []string{"template", "../../charts/ballast", "--set=image.repository=ballast,image.tag=v1", "--show-only=templates/roles.yaml", "--show-only=templates/policies.yaml"}
	for _, setting := range settings {
		args = append(args, "--set=policies."+setting)
	}
	h.apply("installer", h.helm(args...).Stdout)
}

func TestEachRoleMayDoItsJobAndNoMore(t *testing.T) {
	h := isolated(t)
	h.startOperator()
	h.installAccess("actorIsCaller=true")
	h.valuesIn("Secret", "values", "values.yaml", "colour: red")
	chart, fromSecret := h.publish(h.name, namedChart()), withSpec("valuesFrom: [{kind: Secret, name: values}]")
	addon := h.install(nil, withChart(chart), fromSecret)
	addon.upgrade(withValues("image: web:2"))
	h.waitCopied()
	h.kubectl("create", "clusterrole", "one-addon", "--verb=get,list,watch,patch", "--resource=addons.ballast.sh", "--resource-name", h.name)
	reader, viewer, onCall, deployer, owner := h.bound("ballast-reader"), h.bound("view"), h.bound("ballast-on-call"), h.bound("ballast-deployer"), h.bound("one-addon")
	self, editSpec := "addons.ballast.sh/"+h.name, `--patch={"spec":{"drift":"Report"}}`

	for _, p := range []person{reader, viewer, onCall, deployer} {
		p.addonctl("status").wantCode(0).wantOutput(h.name)
		p.addonctl("wait", h.name, "--timeout", patience.String()).wantCode(0)
		p.addonctl("history", h.name).wantCode(0).wantOutput("web:2")
		p.addonctl("get", "values", h.name).wantCode(4).wantOutput("cannot read the stored revisions")
		p.wantRefused("get secret/values", "get secrets -n "+ballast.Namespace, "create configmap mine", "delete addonhistories --all -n "+ballast.Namespace)
	}
	for _, p := range []person{reader, viewer} {
		p.addonctl("suspend", h.name).wantCode(4).wantOutput("forbidden")
		p.wantRefused("delete "+self, "patch --type=merge "+self+" "+editSpec)
	}

	onCall.until(1, "", "patch", "--type=merge", self, editSpec, "--dry-run=server")
	for _, p := range []person{onCall, owner} {
		for _, command := range []string{"suspend --for=1h", "resume", "suspend --object=deploy/" + h.name, "resume", "freeze", "unfreeze", "rollback", "retry", "wait", "status"} {
			p.addonctl(append(strings.Fields(command), h.name)...).wantCode(0)
		}
		p.wantRefused("delete "+self, "patch --type=merge "+self+" "+editSpec, "label "+self+" team=mine", "annotate "+self+" ballast.sh/commit=abc",
			"patch --type=merge "+self+` --patch={"metadata":{"finalizers":["example.com/hold"]}}`, "annotate --overwrite "+self+" ballast.sh/actor=someone-else")
		p.kubectl(h.addonYAML("mine", chart), "create", "-f-").wantCode(1).wantOutput("forbidden")
	}
	wantSame(h, "who suspended it", addon.waitEvents(store.Suspended, 1)[0].Actor, onCall.name)
	// The owner's name is still on the Addon, and nobody else may have a request put down to it.
	onCall.wantRefused("annotate --overwrite " + self + " ballast.sh/reason=mine")
	owner.addonctl("status").wantCode(4).wantOutput("forbidden")
	owner.addonctl("suspend", "other").wantCode(4).wantOutput("forbidden")

	files := h.writeFiles(map[string]string{"a.yaml": h.addonYAML(h.name, chart, fromSecret, withValues("image: web:3")), "b.yaml": h.addonYAML("second", chart)})
	deployer.addonctl("rollout", "-f", files, "--soak=0s").wantCode(4).wantOutput("--no-review")
	deployer.addonctl("rollout", "-f", files, "--soak=0s", "--no-review").wantCode(0)
	h.object("Deployment", h.name).wantField(firstImage, "web:3")
	deployer.kubectl("", "delete", "addons.ballast.sh/second").wantCode(0)
}

func TestPoliciesLimitWhereChartsComeFrom(t *testing.T) {
	h := isolated(t)
	h.startOperator()
	old := h.install(namedChart())
	admin := person{h, h.name, h.Kubeconfig}
	const digest, verify = ", digest: 'sha256:" + "0000000000000000000000000000000000000000000000000000000000000000'", ", verify: {provider: cosign, secretRef: {name: k}}"
	const ours = "repository: 'oci://registry.example.com/charts'"
	manifest := func(chart string) string {
		return h.addonYAML("new", v1.Chart{Name: "web"}, withSpec("chart: {"+chart+"}"))
	}
	want := func(code int, charts ...string) {
		t.Helper()
		for _, chart := range charts {
			admin.until(code, manifest(chart), "create", "--dry-run=server", "-f-")
		}
	}
	h.installAccess("allowedRepositories={oci://registry.example.com/charts,https://example.com/releases/}")
	want(1, "repository: 'oci://example.org'", "repository: 'oci://registry.example.com/charts-evil'", "repository: 'oci://registry.example.com/charts/../x'",
		"url: 'https://example.com/releases/%2e%2e/x'"+digest, "from: {kind: Secret, name: chart}")
	want(0, ours, "repository: 'oci://registry.example.com/charts/team'", "url: 'https://example.com/releases/a.tgz'"+digest, "")
	// What ran before the policy can still be fixed and removed, and cannot move to another chart that it forbids.
	old.upgrade(withValues("colour: green"))
	admin.kubectl("", "patch", "--type=merge", "addons.ballast.sh/"+h.name, `--patch={"spec":{"chart":{"version":"2.0.0"}}}`).wantCode(1).wantOutput("come from one of")

	h.installAccess("require=digest")
	want(1, ours, ours+verify)
	want(0, ours+digest, "")
	h.installAccess("require=signature")
	want(1, ours+digest)
	want(0, ours+verify)
	h.installAccess("require=either")
	want(0, ours+digest, ours+verify)
	want(1, ours)
	old.delete()
	old.waitGone()
}
