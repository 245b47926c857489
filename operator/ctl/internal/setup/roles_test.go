package setup

import "testing"

func TestTheOnCallRoleComesOnlyWithThePolicyThatLimitsIt(t *testing.T) {
	for _, test := range []struct {
		kubernetes, setting string
		role, policy        bool
	}{
		{"v1.30.0-eks-1", "replicas=1", true, true},
		{"v1.34.3", "policies.onCallOnlyRequests=true", true, true},
		{"v1.34.3", "roles=false", false, true},
		{"v1.34.3", "policies.onCallOnlyRequests=false", false, false},
		{"v1.29.9", "replicas=1", false, false},
		// Manifests that are printed with no cluster are for the oldest version.
		{"v1.24.0", "policies.onCallOnlyRequests=true", true, true},
	} {
		m, err := render(t.Context(), given(t, "image.repository=b", test.setting), "ballast-system", test.kubernetes)
		if err != nil {
			t.Fatal(err)
		}
		role, policy := contains(m.chart, clusterRoles, onCallRole), contains(m.chart, kind{kind: "ValidatingAdmissionPolicy"}, "ballast-addons")
		if role != test.role || policy != test.policy {
			t.Errorf("%+v: role is %t, and policy is %t", test, role, policy)
		}
	}
}
