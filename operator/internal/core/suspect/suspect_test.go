package suspect

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
)

func deployment(name, container string) Workload {
	return WorkloadOf(Kinds[0], fmt.Appendf(nil, `{"metadata": {"namespace": "a", "name": %q},
		"spec": {"template": {"spec": {"serviceAccountName": %[1]q, "containers": [{%s}]}}}}`, name, container))
}

func (r *Rights) grant(namespace, account, resource string, names ...string) {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: account}
	rule := rbacv1.PolicyRule{Verbs: []string{"patch"}, APIGroups: []string{"*"}, Resources: []string{resource}, ResourceNames: names}
	r.Roles = append(r.Roles, rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{rule}})
	r.Bindings = append(r.Bindings, rbacv1.RoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Name: account}, Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: "a", Name: account}},
	})
}

func TestSuspectsAreRankedByTheEvidenceThatCanBeRead(t *testing.T) {
	const scaler = `"command": ["/cluster-proportional-autoscaler", "--target=deployment/%s"]`
	workloads := []Workload{
		deployment("dns-scaler", fmt.Sprintf(scaler, "dns")),
		deployment("typha-scaler", fmt.Sprintf(scaler, "typha")),
		deployment("old", `"command": ["/manager"]`),
		deployment("elsewhere", `"name": "manager"`),
		deployment("other-object", `"image": "example.com:5000/manager@sha256:00"`),
		deployment("argocd-application-controller", `"image": "argocd:3"`),
		deployment("ballast", `"image": "ballast"`),
		deployment("shop", `"image": "shop"`),
		WorkloadOf(Kinds[4], []byte(`{"metadata": {"namespace": "a", "name": "hpa"}, "spec": {"scaleTargetRef": {"name": "dns"}}}`)),
	}
	rights := &Rights{}
	rights.grant("", "dns-scaler", "deployments/scale")
	rights.grant("", "typha-scaler", "deployments/scale")
	rights.grant("a", "old", "deployments")
	rights.grant("b", "elsewhere", "deployments")
	rights.grant("a", "other-object", "deployments", "web")
	rights.grant("", "argocd-application-controller", "*")
	rights.grant("", "ballast", "*")

	for _, c := range []struct {
		manager string
		rights  *Rights
		want    []string
	}{
		{"manager", rights, []string{"old likely", "argocd-application-controller possible"}},
		{"manager", nil, []string{"elsewhere possible", "old possible", "other-object possible", "argocd-application-controller possible"}},
		{"cluster-proportional-autoscaler", nil, []string{"dns-scaler very likely"}},
		{"argocd-controller", rights, []string{"argocd-application-controller very likely"}},
		{"argocd-controller", nil, []string{"argocd-application-controller likely"}},
		{"kube-controller-manager", nil, []string{"hpa very likely"}},
		{"kubectl-edit", rights, nil},
	} {
		f := Field{
			Object: v1.ObjectRef{Group: "apps", Kind: "Deployment", Namespace: "a", Name: "dns"}, Resource: "deployments", Path: ".spec.replicas",
			Managers: []string{"cluster-proportional-autoscaler", c.manager},
		}
		var got []string
		for _, s := range (Cluster{Workloads: workloads, Rights: c.rights}).Behind(c.manager, f) {
			got = append(got, s.Workload.Name+" "+string(s.Confidence))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s, with rights known: %t\n%s", c.manager, c.rights != nil, diff)
		}
	}
}
