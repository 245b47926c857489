package trial

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// change takes two states in YAML, of which either may be empty.
func change(t *testing.T, id object.ID, live, next string) (o Object) {
	t.Helper()
	for into, text := range map[*field.Tree]string{&o.Live: live, &o.Next: next} {
		if err := yaml.Unmarshal([]byte(text), into); err != nil {
			t.Fatal(err)
		}
	}
	o.ID = id
	return o
}

func workload(t *testing.T, kind, spec, pod string) Object {
	text := fmt.Sprintf("spec: {%s, template: {metadata: {labels: {app: web, tier: a}}, spec: {%s}}}", spec, pod)
	return change(t, object.Named("apps/v1", kind, "ns", "web"), text, text)
}

// outline gives each object without the digests in its names.
func outline(p Plan) (lines []string) {
	for _, m := range p.Objects {
		lines = append(lines, m.Kind+" "+regexp.MustCompile(`-trial-\w{8}`).ReplaceAllString(string(m.JSON), "-trial"))
	}
	return lines
}

func TestOnlyChangedConfigurationIsCopied(t *testing.T) {
	c := Change{
		Workload: workload(t, "Deployment", "selector: {}", `imagePullSecrets: [{name: same}], newField: 1, volumes: [{name: a, configMap: {name: conf}},
  {name: b, projected: {sources: [{secret: {name: new}}]}}, {name: c, persistentVolumeClaim: {claimName: data}}],
  containers: [{env: [{name: conf, valueFrom: {configMapKeyRef: {name: conf, key: k}}}]}]`),
		Objects: []Object{change(t, object.Core("Secret", "ns", "same"), "data: {a: b}", "{metadata: {labels: {a: b}}, data: {a: b}}")},
	}
	if c.Matters() {
		t.Error("a label on a Secret calls for a trial")
	}
	c.Objects = append(c.Objects, change(t, object.Core("ConfigMap", "ns", "conf"), "data: {k: old}", "{metadata: {labels: {load: me}}, data: {k: new}}"),
		change(t, object.Core("Secret", "ns", "new"), "", "data: {}"), change(t, object.Core("ConfigMap", "ns", "unused"), "", "data: {}"))
	if diff := cmp.Diff([]string{
		`ConfigMap {"data":{"k":"new"},"metadata":{"name":"conf-trial","namespace":"ns"}}`,
		`Secret {"data":{},"metadata":{"name":"new-trial","namespace":"ns"}}`,
		`Pod {"metadata":{"annotations":{"cluster-autoscaler.kubernetes.io/safe-to-evict":"true"},"labels":{"app":"web","tier":"a"},"name":"web-trial","namespace":"ns"},` +
			`"spec":{"activeDeadlineSeconds":3600,"containers":[{"env":[{"name":"conf","valueFrom":{"configMapKeyRef":{"key":"k","name":"conf-trial"}}}]}],` +
			`"imagePullSecrets":[{"name":"same"}],"newField":1,"readinessGates":[{"conditionType":"ballast.sh/trial"}],"restartPolicy":"Never","terminationGracePeriodSeconds":1,` +
			`"volumes":[{"configMap":{"name":"conf-trial"},"name":"a"},{"name":"b","projected":{"sources":[{"secret":{"name":"new-trial"}}]}},{"emptyDir":{},"name":"c"}]}}`,
	}, outline(c.Plan())); diff != "" || !c.Matters() {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestChangedRightsGetAServiceAccountOfTheirOwn(t *testing.T) {
	binding := func(role string) string {
		return "{roleRef: {kind: ClusterRole, name: " + role + "}, subjects: [{kind: ServiceAccount, namespace: ns, name: web}, {kind: User, name: other}]}"
	}
	id := func(kind, name string) object.ID { return object.Named(rbac+"/v1", kind, "", name) }
	c := Change{Workload: workload(t, "Deployment", "selector: {}", "serviceAccountName: web, serviceAccount: web"), Objects: []Object{
		change(t, id("ClusterRoleBinding", "own"), binding("own"), binding("own")),
		change(t, id("ClusterRoleBinding", "foreign"), binding("view"), binding("view")),
		change(t, id("ClusterRole", "unbound"), "rules: [a]", "rules: [b]"),
	}}
	if c.Matters() {
		t.Error("another account's role calls for a trial")
	}
	c.Objects = append(c.Objects, change(t, id("ClusterRoleBinding", "dropped"), binding("admin"), ""))
	if !c.Matters() {
		t.Error("a dropped binding calls for no trial")
	}
	c.Objects = append(c.Objects, change(t, id("ClusterRole", "own"), "rules: [a, b]", "{metadata: {labels: {aggregate: 'true'}}, rules: [a]}"))
	const subjects = `"subjects":[{"kind":"ServiceAccount","name":"web-trial","namespace":"ns"}]}`
	got := outline(c.Plan())
	if diff := cmp.Diff([]string{
		`ServiceAccount {"metadata":{"name":"web-trial","namespace":"ns"}}`,
		`ClusterRole {"metadata":{"name":"own-trial"},"rules":["a"]}`,
		`ClusterRoleBinding {"metadata":{"name":"own-trial"},"roleRef":{"kind":"ClusterRole","name":"own-trial"},` + subjects,
		`ClusterRoleBinding {"metadata":{"name":"foreign-trial"},"roleRef":{"kind":"ClusterRole","name":"view"},` + subjects,
	}, got[:len(got)-1]); diff != "" || !strings.Contains(got[len(got)-1], `"Never","serviceAccountName":"web-trial"`) {
		t.Errorf("%s (-want +got):\n%s", got[len(got)-1], diff)
	}
}

func TestThePodLosesOnlyTheLabelsThatWouldHaveItCountedOrCalled(t *testing.T) {
	const byApp = "selector: {matchLabels: {app: web}}"
	publishing := change(t, object.Core("Service", "ns", "peers"), "spec: {publishNotReadyAddresses: true, selector: {tier: a}}", "")
	for name, test := range map[string]struct {
		change Change
		want   string
	}{
		"a Deployment":                {Change{Workload: workload(t, "Deployment", byApp, "")}, "app=web,tier=a"},
		"a StatefulSet":               {Change{Workload: workload(t, "StatefulSet", byApp, "")}, "app=web,tier=a"},
		"under an HPA":                {Change{Workload: workload(t, "Deployment", byApp, ""), Autoscaled: true}, "tier=a"},
		"a DaemonSet":                 {Change{Workload: workload(t, "DaemonSet", byApp, "")}, "tier=a"},
		"with expressions":            {Change{Workload: workload(t, "DaemonSet", "selector: {matchExpressions: [{key: tier, operator: Exists}]}", "")}, "app=web"},
		"kept apart by the live pods": {Change{Workload: workload(t, "Deployment", byApp, apartFrom("matchExpressions: [{key: tier, operator: In, values: [a]}]"))}, "app=web"},
		"kept apart from other pods":  {Change{Workload: workload(t, "Deployment", byApp, apartFrom("matchExpressions: [{key: tier, operator: In, values: [b]}]"))}, "app=web,tier=a"},
		"unready endpoints":           {Change{Workload: workload(t, "Deployment", byApp, ""), Objects: []Object{publishing}}, "app=web"},
	} {
		if got := field.Labels(test.change.Plan().Pod().Tree(), "metadata", "labels").String(); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func apartFrom(selector string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {" + selector + "}}]}}"
}

func TestThePodCanRunBesideTheLiveOnes(t *testing.T) {
	const ports = "containers: [{ports: [{containerPort: 80, hostPort: 80}]}]"
	crowded := workload(t, "DaemonSet", "selector: {}", apartFrom("matchLabels: {app: web}")+", topologySpreadConstraints: [{maxSkew: 1}], nodeSelector: {a: b}, "+ports)
	plan := Change{Workload: crowded}.Plan()
	pod := string(plan.Pod().JSON)
	if regexp.MustCompile("podAntiAffinity|topologySpread|hostPort").MatchString(pod) || !strings.Contains(pod, "nodeSelector") || plan.Skip != "" {
		t.Errorf("the pod is %s, and is skipped for %q", pod, plan.Skip)
	}
}
