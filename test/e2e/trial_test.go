package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/node"
)

var withTrial = withSpec("trial: [{name: web}]")

func isTrialPod(pod *corev1.Pod) bool { return strings.Contains(pod.Name, "-trial-") }

// waitTrialPod returns the trial pod once it has a status.
func (a *testAddon) waitTrialPod() (pod *testObject) {
	a.h.t.Helper()
	a.h.eventually("a trial pod", func() error {
		for _, name := range a.h.podNames(v1.AddonLabel + "=" + a.name) {
			pod = a.h.object("Pod", name)
			return pod.hasField(".status.phase", "Running")
		}
		return fmt.Errorf("there is none")
	})
	return pod
}

func TestABadChangeEndsAtItsTrial(t *testing.T) {
	h := shared(t)
	a := h.install(h.startBackends().checkedChart(""), withChecks(pageCheck), withTrial)
	web, settings := h.object("Deployment", "web"), h.object("ConfigMap", "web")
	h.rulePods(func(pod *corev1.Pod) node.Fate {
		h.cluster.Nodes.(*node.Pool).SetOutput(pod, "line 3: hush-hush")
		return node.ByImage
	})

	a.update(withValues("{colour: blue, ip: " + wrongIP + "}"))
	a.waitStalled("TrialFailed", "nothing live was changed", "/web-trial-", "answered 500, not 200; before, the answer was 200")
	a.update(withValues("{colour: blue, image: 'web:broken'}"))
	stalled := a.waitStalled("TrialFailed", "container web ended with exit code 1")
	a.waitTrialGone(1)
	h.trialOutput(stalled.Message).wantOutput("line 3: hush-hush")
	a.wantNotInHistory("hush-hush")
	h.addonctl("check", a.name).wantCode(4)
	web.wantField(".metadata.generation", "1")

	// What runs is still repaired.
	settings.patch("kubectl-edit", "data: {colour: green}")
	settings.waitField(".data.colour", "red")

	wantSame(h, "the verdicts", verdicts(a.upgrade(withValues("colour: blue"))), []string{"Deployment " + h.name + "/web Trial Passed", "page Pods Passed"})
	a.waitTrialGone(0)
	wantSame(h, "the trials, and the rollbacks", []int{len(a.history(store.TrialStarted)), len(a.history(store.RolledBack))}, []int{3, 0})
	h.wantNoRequests(h.settle())
}

func TestTurningTheTrialOffLetsAChangeThrough(t *testing.T) {
	h := shared(t)
	a := h.install(h.startBackends().checkedChart(""), withTrial)
	h.rulePods(podsWhere(node.Break, isTrialPod))
	a.update(withValues("colour: blue"))
	a.waitStalled("TrialFailed")
	a.upgrade(withSpec("trial: []"))
	h.object("ConfigMap", "web").wantField(".data.colour", "blue")
	a.waitTrialGone(0)
}

func TestATrialPodIsNotCountedAndBlocksNoDrain(t *testing.T) {
	h := exclusive(t)
	h.startOperator()
	a := h.install(h.startBackends().checkedChart("",
		"{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}"), withTrial)
	real := h.podNames("app=web")
	h.rulePods(podsWhere(node.Hold, isTrialPod))
	a.update(withValues("colour: blue"))
	pod := a.waitTrialPod()
	h.object("ConfigMap", pod.field(".spec.volumes[0].configMap.name")).wantField(".data.colour", "blue")
	h.before(defaultTimeout).passTimers()
	h.object("Deployment", "web").wantField(".status.replicas", "1")
	h.object("PodDisruptionBudget", "web").wantField(".status.expectedPods} {.status.disruptionsAllowed", "1 1")
	for _, name := range append(real, pod.name) {
		h.kubectl("drain", h.object("Pod", name).field(".spec.nodeName"), "--dry-run=server", "--pod-selector=app=web").wantOutput("evicting pod " + h.name + "/" + name)
	}

	// One that is evicted is made again.
	evicted := pod.get().GetUID()
	pod.delete()
	h.rulePods(nil)
	a.waitRevision(2)
	wantSame(h, "the verdicts", verdicts(a.get()), []string{"Deployment " + h.name + "/web Trial Passed"})
	if again, err := pod.read(); err == nil && again.GetUID() == evicted {
		h.fail("the evicted pod is still there")
	}
}

func TestNoWorkloadAdoptsItsTrialPod(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"ReplicaSet", "ReplicationController", "StatefulSet"} {
		t.Run(kind, func(t *testing.T) {
			h := shared(t)
			a := h.install(h.startBackends().checkedChart(kind), withChecks(pageCheck), withTrial)
			real := h.podNames("app=web")
			a.update(withValues("ip: " + wrongIP))
			a.waitTrialPod().wantField(".metadata.ownerReferences[*].kind", "Addon")
			a.waitStalled("TrialFailed", "answered 500")
			a.waitTrialGone(1)
			wantSame(h, "the pods", h.podNames("app=web"), real)
		})
	}
}

func TestATrialHasTheNewRightsAndLeavesNothingBehind(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	a := h.install(h.startBackends().checkedChart("", "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}",
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: `+h.name+`}, rules: [{apiGroups: [""], verbs: [list], resources: [{{ .Values.may }}]}]}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: `+h.name+`}, roleRef: {kind: ClusterRole, name: `+h.name+`},
  subjects: [{kind: ServiceAccount, name: web, namespace: `+h.name+`}]}`), withTrial, withValues("{pod: 'serviceAccountName: web', may: nodes}"))
	h.kubectl("create", "rolebinding", "foreign", "--clusterrole=edit", "--serviceaccount="+h.name+":web")
	h.rulePods(podsWhere(node.Hold, isTrialPod))
	try := func(may string) {
		a.update(withValues("{pod: 'serviceAccountName: web', may: " + may + "}"))
		a.waitCondition(v1.ConditionReconciling, "", "waiting for the trial", "does not pass its probes")
	}

	try("persistentvolumes")
	account := a.waitTrialPod().field(".spec.serviceAccountName")
	h.wantAllowed(account, "list persistentvolumes", "create deployments")
	h.wantAllowed("web", "list nodes")
	for who, what := range map[string]string{account: "nodes", "web": "persistentvolumes"} {
		h.run(h.command("kubectl", "auth", "can-i", "list", what, "--as=system:serviceaccount:"+h.name+":"+who)).wantCode(1)
	}

	// A newer spec takes its place, with no operator or log to remember it.
	first := a.trialObjects()
	operator.kill()
	a.update(withValues("{pod: 'serviceAccountName: web', may: namespaces}"))
	h.check(os.RemoveAll(operator.DataDir))
	operator.start()
	try("namespaces")
	h.eventually("the first trial's objects to go", func() error {
		if now := a.trialObjects(); len(now) != len(first) || slices.ContainsFunc(now, func(name string) bool { return slices.Contains(first, name) }) {
			return fmt.Errorf("there are %v, after %v", now, first)
		}
		return nil
	})

	h.addonctl("suspend", a.name).wantCode(0)
	a.waitTrialGone(0)
	h.addonctl("resume", a.name).wantCode(0)
	a.waitTrialPod()

	operator.kill()
	a.delete()
	operator.start()
	a.waitTrialGone(0)
}
