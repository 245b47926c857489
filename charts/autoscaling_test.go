package charts_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

func TestImagesFollowTheClustersVersion(t *testing.T) {
	const aws = "cloud: aws\nclusterName: prod\n"
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, test := range []struct{ chart, values, kube, want string }{
		{"cluster-autoscaler", aws, "v1.24.17", ":v1.24.3"},
		{"cluster-autoscaler", aws, "v1.30.2-eks-db838b0", ":v1.30.7"},
		{"cluster-autoscaler", aws, "v1.34.1+k3s1", ":v1.34.3"},
		{"cluster-autoscaler", aws, "v1.41.5", ":v1.41.0"},
		{"cluster-autoscaler", aws + "image: {tag: mine}", "v1.34.3", ":mine"},
		{"metrics-server", "", "v1.24.17", ":v0.5.2"},
		{"metrics-server", "", "v1.26.0", ":v0.6.4"},
		{"metrics-server", "", "v1.30.9-gke.100", ":v0.7.2"},
		{"metrics-server", "", "v1.31.0-eks-1", ":v0.8.1"},
		{"metrics-server", "image: {tag: '" + digest + "'}", "v1.34.3", "server@" + digest},
	} {
		s := scene{chart: test.chart, values: test.values, kube: test.kube}
		if image := s.pod(t).Spec.Containers[0].Image; !strings.HasSuffix(image, test.want) {
			t.Errorf("%s on %s runs %s, want %s", test.chart, test.kube, image, test.want)
		}
	}
}

func TestOnlyTheMetricsServersWithAFileCapabilityAreGrantedIt(t *testing.T) {
	for tag, want := range map[string]bool{"v0.5.0": true, "v0.5.1": true, "v0.5.2": false, "v0.8.1": false} {
		pod := scene{chart: "metrics-server", values: "image: {tag: " + tag + "}"}.pod(t)
		if added := pod.Spec.Containers[0].SecurityContext.Capabilities.Add; slices.Contains(added, "NET_BIND_SERVICE") != want {
			t.Errorf("%s is granted %v", tag, added)
		}
	}
}

func TestTheResizerTakesNoFixedPortOfTheNode(t *testing.T) {
	for chart, base := range map[string]string{"metrics-server": "port: 4443\n", "cluster-autoscaler": "cloud: aws\nclusterName: a\n"} {
		for values, want := range map[string]bool{
			"resizer: {enabled: true}":                                          false,
			"hostNetwork: true\nresizer: {enabled: true}":                       true,
			"hostNetwork: true\nresizer: {enabled: true, image: {tag: 1.8.15}}": false,
		} {
			command := scene{chart: chart, values: base + values}.pod(t).Spec.Containers[1].Command
			if slices.Contains(command, "--healthcheck-address=127.0.0.1:0") != want {
				t.Errorf("%s with %q runs %q", chart, values, command)
			}
		}
	}
}

func TestAzureWorkloadIdentityNeedsAnAutoscalerThatKnowsIt(t *testing.T) {
	const values = "{cloud: azure, clusterName: a, azure: {subscriptionID: s, resourceGroup: g, clientID: c, identity: workload}}"
	for kube, refused := range map[string]bool{"v1.26.15": true, "v1.27.0": false} {
		_, err := scene{chart: "cluster-autoscaler", values: values, kube: kube}.try(t)
		if refused != (err != nil) || refused && !strings.Contains(err.Error(), "azure.identity") {
			t.Errorf("on %s: got %v", kube, err)
		}
	}
}

func TestAzureSettingsGoIntoASecretThatRollsThePod(t *testing.T) {
	azure := func(settings string) scene {
		return scene{chart: "cluster-autoscaler", values: "{cloud: azure, clusterName: prod, azure: {subscriptionID: s, resourceGroup: g, clientID: c, " + settings + "}}"}
	}
	marks := map[string]bool{}
	for settings, want := range map[string]map[string]string{
		`tenantID: t, clientSecret: "a: b\n#"`: {"ARM_TENANT_ID": "t", "ARM_CLIENT_ID": "c", "ARM_CLIENT_SECRET": "a: b\n#"},
		"identity: managed":                    {"ARM_USE_MANAGED_IDENTITY_EXTENSION": "true", "ARM_USER_ASSIGNED_IDENTITY_ID": "c"},
		"identity: workload":                   {"ARM_USE_WORKLOAD_IDENTITY_EXTENSION": "true", "ARM_CLIENT_ID": "c"},
	} {
		want["ARM_SUBSCRIPTION_ID"], want["ARM_RESOURCE_GROUP"], want["ARM_VM_TYPE"] = "s", "g", "vmss"
		got := map[string]string{}
		for key, value := range rendered[corev1.Secret](t, azure(settings), "Secret", "cluster-autoscaler-cloud").Data {
			got[key] = string(value)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", settings, diff)
		}
		marks[azure(settings).pod(t).Annotations["checksum/cloud"]] = true
	}
	if len(marks) != 3 {
		t.Errorf("three sets of credentials gave the checksums %v", marks)
	}
}
