package object

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/operator/internal/core/field"
)

func TestAServiceGetsOnlyTheAddressesThatItLeavesOpenAndNeeds(t *testing.T) {
	service := func(spec string) field.Tree {
		data, err := yaml.YAMLToJSON([]byte("spec: {" + spec + "}"))
		if err != nil {
			t.Fatal(err)
		}
		return decode(Core("Service", "ns", "web"), data)
	}
	for spec, want := range map[string]Addresses{
		"ports: [{name: a}]":              {"10.0.0.1", "10.0.0.1"},
		"ipFamilyPolicy: PreferDualStack": {"10.0.0.1", "10.0.0.1", "fd00::1"},
		"clusterIP: None":                 nil,
		"type: ExternalName":              nil,
		"clusterIP: 10.0.0.2, type: NodePort, ports: [{name: new}, {name: a, nodePort: 0}]": {"10.0.0.2", "30001"},
		"clusterIP: 10.0.0.2, type: NodePort, ports: [{name: a, nodePort: 30009}]":          {"10.0.0.2", "30009"},
	} {
		next := service(spec)
		RestoreAddresses(next, service("clusterIPs: [10.0.0.1, 'fd00::1'], healthCheckNodePort: 30002, ports: [{name: a, nodePort: 30001}]"))
		if diff := cmp.Diff(want, AddressesOf(next)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", spec, diff)
		}
	}
}
