package charts_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestDNSAddressIsGivenOrLiveOrTheTenth(t *testing.T) {
	const dualStack = "spec: {clusterIP: 10.0.0.53, clusterIPs: [10.0.0.53, 'fd00::35'], ipFamilyPolicy: PreferDualStack}"
	for _, test := range []struct{ values, kubernetes, kubeDNS, want string }{
		{kubernetes: "10.96.0.1", want: "10.96.0.10 []"},
		{kubernetes: "172.20.4.129", want: "172.20.4.138 []"},
		{kubernetes: "fd00:10:96::1", want: "fd00:10:96::a []"},
		{kubernetes: "fd00:1::1:8001", want: "fd00:1::1:800a []"},
		{kubernetes: "10.0.0.1", kubeDNS: "spec: {clusterIP: 10.0.0.3, clusterIPs: [10.0.0.3]}", want: "10.0.0.3 []"},
		{kubernetes: "10.0.0.1", kubeDNS: dualStack, want: "10.0.0.53 [10.0.0.53 fd00::35]"},
		{kubernetes: "10.0.0.1", kubeDNS: dualStack, values: "service: {ipFamilyPolicy: SingleStack}", want: "10.0.0.53 []"},
		{kubernetes: "10.0.0.1", values: "{clusterIP: 10.0.0.9, secondaryClusterIP: 'fd00::9'}", want: "10.0.0.9 [10.0.0.9 fd00::9]"},
	} {
		s := scene{chart: "coredns", values: test.values, live: map[string]string{"Service/kubernetes": fmt.Sprintf("spec: {clusterIP: %q}", test.kubernetes)}}
		if test.kubeDNS != "" {
			s.live["Service/kube-dns"] = test.kubeDNS
		}
		spec := rendered[corev1.Service](t, s, "Service", "kube-dns").Spec
		if got := fmt.Sprint(spec.ClusterIP, " ", spec.ClusterIPs); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestDNSAddressIsNeverLeftToChanceInACluster(t *testing.T) {
	_, err := scene{chart: "coredns", live: map[string]string{"Namespace/default": "metadata: {name: default}"}}.try(t)
	if err == nil || !strings.Contains(err.Error(), "set clusterIP") {
		t.Errorf("got %v", err)
	}
}

func TestTakenDNSAddressIsFoundInAnySpelling(t *testing.T) {
	live := map[string]string{"Service/": "items: [{metadata: {namespace: shop, name: web}, spec: {clusterIPs: [10.0.0.10, 'fd00::1:a']}}, {metadata: {name: external}, spec: {}}]"}
	for address, taken := range map[string]bool{
		"10.0.0.10": true, "fd00::1:a": true, "FD00:0:0:0:0:0:1:000A": true, "fd00:0::0:1:a": true,
		"10.0.0.1": false, "fd00:1::a": false,
	} {
		_, err := scene{chart: "coredns", values: fmt.Sprintf("clusterIP: %q", address), live: live}.try(t)
		if taken != (err != nil) || taken && !strings.Contains(err.Error(), "taken by Service shop/web") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestCorefileTextStaysText(t *testing.T) {
	const text = "  # {{ .Release.Name }} <no value> \"é\" \\ \x7f\u0085\r\n---\nkind: Secret\n\t"
	s := scene{chart: "coredns", values: fmt.Sprintf("{corefile: %q, extraConfig: %q}", text, text)}
	if diff := cmp.Diff(text+"\n"+text, rendered[corev1.ConfigMap](t, s, "ConfigMap", "coredns").Data["Corefile"]); diff != "" {
		t.Error(diff)
	}
}

func TestEveryCorefileButTheAdoptedOneMarksThePods(t *testing.T) {
	adopted := fmt.Sprintf("adoptedCorefileChecksum: %x\n", sha256.Sum256([]byte("old")))
	if got := (scene{chart: "coredns", values: adopted + "corefile: old"}).pod(t).Annotations; len(got) > 0 {
		t.Errorf("the adopted Corefile's pods have %v", got)
	}
	seen := map[string]bool{"": true}
	for _, values := range []string{"", "corefile: new", "corefile: old\nextraConfig: more", "clusterDomain: example", "upstreams: [192.0.2.1]"} {
		mark := scene{chart: "coredns", values: adopted + values}.pod(t).Annotations["checksum/corefile"]
		if seen[mark] {
			t.Errorf("%q would not roll the pods", values)
		}
		seen[mark] = true
	}
}

func TestOldCoreDNSImagesMayBindPort53WithoutRoot(t *testing.T) {
	for values, needsSysctl := range map[string]bool{
		"": false, "image: {tag: v1.11.1}": false, "image: {tag: v1.10.1}": true, "image: {tag: 1.7.0}": true,
		"{image: {tag: v1.8.6}, runAsUser: 0}": false,
	} {
		security := scene{chart: "coredns", values: values}.pod(t).Spec.SecurityContext
		if (len(security.Sysctls) > 0) != needsSysctl || *security.RunAsNonRoot != (*security.RunAsUser != 0) {
			t.Errorf("%q: %v", values, security)
		}
	}
}

func TestDNSAutoscalerGetsOneModeOrIsAbsent(t *testing.T) {
	for values, want := range map[string]map[string]string{
		"": {"linear": `{"coresPerReplica":256,"includeUnschedulableNodes":true,"max":10,"min":1,"nodesPerReplica":16,"preventSinglePointFailure":true}`},
		"autoscaler: {ladder: {coresToReplicas: [[1, 2], [1000000, 9]]}}": {"ladder": `{"coresToReplicas":[[1,2],[1000000,9]]}`},
	} {
		if diff := cmp.Diff(want, rendered[corev1.ConfigMap](t, scene{chart: "coredns", values: values}, "ConfigMap", "dns-autoscaler").Data); diff != "" {
			t.Error(diff)
		}
	}
	if rendered[appsv1.Deployment](t, scene{chart: "coredns", values: "autoscaler: {enabled: false}"}, "Deployment", "kube-dns-autoscaler") != nil {
		t.Error("a disabled autoscaler is rendered")
	}
}

func TestValuesThatAgreeWithAWholeCorefilePass(t *testing.T) {
	for values, want := range map[string]string{
		"{corefile: mine, extraConfig: more}":                                           "mine more",
		"{corefile: mine, clusterDomain: cluster.local, upstreams: [/etc/resolv.conf]}": "mine",
		"{corefile: kubernetes corp.test in-addr.arpa, clusterDomain: Corp.test.}":      "kubernetes corp.test in-addr.arpa",
	} {
		corefile := rendered[corev1.ConfigMap](t, scene{chart: "coredns", values: values}, "ConfigMap", "coredns").Data["Corefile"]
		if diff := cmp.Diff(strings.Fields(want), strings.Fields(corefile)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", values, diff)
		}
	}
}
