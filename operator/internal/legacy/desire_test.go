package legacy

import (
	"flag"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	v1 "ballast.sh/ballast/addons/api/v1"
)

const runningDNS = `
chart: {name: coredns, version: 1.0.0}
patches: [{patch: "probes as they were"}]
valuesYAML: "resources: {limits: {cpu: null}}"
values:
  image: {repository: mirror.example/coredns, tag: 1.8.6}
  corefile: ".:53 { kubernetes cluster.local in-addr.arpa }\ncorp:53 { whoami }"
  resources: {limits: {memory: 512Mi}}
  tolerations: [{key: own}, {key: old}]
  autoscaler: {enabled: true, max: 10, ladder: {nodesToReplicas: [[1, 2]]}}
`

var dnsParams = []string{"dnsDomain", "cluster.local", "dnsMemoryLimit", "170Mi", "base64EncAdditionalDnsConfig", encoded("corp:53 {\n  whoami\n}")}

func installedDNS(t *testing.T, version, tolerations string, more ...string) Addon {
	return installedAddon(t, "type: coredns\nversion: "+version+"\ntolerations: "+tolerations+params(append(dnsParams, more...)...))
}

func TestTakingOverChangesNothingThatRuns(t *testing.T) {
	c := running(t, runningDNS)
	before := c.in.Running.DeepCopy()
	c.pass(t, installedDNS(t, "1.8.6", "[{key: old}]"))
	before.Adopt, before.Drift = true, v1.DriftReport
	if !same(before, c.addon.Spec) || len(c.last.Changed) > 0 {
		t.Errorf("it changed %v:\n%s", c.last.Changed, cmp.Diff(*before, c.addon.Spec))
	}
	if diff := cmp.Diff([]string{"resources.limits.memory is kept at 512Mi until param dnsMemoryLimit changes from 170Mi"}, c.last.Kept); diff != "" {
		t.Error(diff)
	}
}

func TestTakingOverCarriesOutWhatTheOldOperatorHadNot(t *testing.T) {
	c, a := running(t, runningDNS), installedDNS(t, "1.9.3", "[{key: old}, {key: new}]")
	a.Generation++
	c.pass(t, a)
	if diff := cmp.Diff([]string{"autoscaler.tolerations", "image.tag", "resources.limits.memory", "tolerations"}, c.last.Changed); diff != "" {
		t.Error(diff)
	}
}

func TestALaterChangeMovesOnlyItsOwnValues(t *testing.T) {
	for name, tc := range map[string]struct {
		next    Addon
		changed []string
		want    string
	}{
		"a version, in a registry without the v": {installedDNS(t, "1.9.3", "[{key: old}]"), []string{"image.tag"}, "values.image.tag: 1.9.3"},
		"a limit": {
			installedDNS(t, "1.8.6", "[{key: old}]", "dnsMemoryLimit", "200Mi"), []string{"resources.limits.memory"}, "values.resources.limits.memory: 200Mi",
		},
		"tolerations": {installedDNS(t, "1.8.6", "[{key: new}]"), []string{"autoscaler.tolerations", "tolerations"}, "values.tolerations: [{key: own}, {key: new}]"},
		"the domain, which ends the Corefile that was found": {
			installedDNS(t, "1.8.6", "[{key: old}]", "dnsDomain", "corp.local"), []string{"clusterDomain", "corefile", "extraConfig"},
			`{values.corefile: null, values.clusterDomain: corp.local, values.extraConfig: "corp:53 {\n  whoami\n}"}`,
		},
		"a server block removed": {
			installedDNS(t, "1.8.6", "[{key: old}]", "base64EncAdditionalDnsConfig", ""), []string{"clusterDomain", "corefile"}, "values.extraConfig: null",
		},
		"scaling, which ends a ladder": {
			installedDNS(t, "1.8.6", "[{key: old}]", "MaxReplicas", "20"), []string{"autoscaler.ladder.nodesToReplicas", "autoscaler.max"}, "values.autoscaler.max: 20",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := running(t, runningDNS)
			c.pass(t, installedDNS(t, "1.8.6", "[{key: old}]"))
			c.pass(t, tc.next)
			c.want(t, tc.want)
			c.want(t, `{"patches[0].patch": probes as they were, chart.version: 1.0.0}`)
			if diff := cmp.Diff(tc.changed, c.last.Changed); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnUpgradeLeavesTheRepositoryThatEndsAt170(t *testing.T) {
	c := running(t, "values: {image: {repository: k8s.gcr.io/coredns, tag: 1.7.0}}")
	c.pass(t, installedAddon(t, "type: coredns\nversion: 1.7.1"))
	c.want(t, "values.image: {repository: k8s.gcr.io/coredns, tag: 1.7.0}")
	c.pass(t, installedAddon(t, coreDNS))
	c.want(t, "values.image: {repository: k8s.gcr.io/coredns/coredns, tag: v1.8.6}")
}

func TestAChangeIsNotHiddenByACapturedNull(t *testing.T) {
	c := running(t, `valuesYAML: "{resources: {limits: null}, nodeSelector: {os: null}}"`)
	c.pass(t, installedAddon(t, coreDNS))
	c.pass(t, installedAddon(t, coreDNS+params("dnsMemoryLimit", "1Gi")))
	c.want(t, `{values.resources.limits.memory: 1Gi, valuesYAML: "nodeSelector:\n  os: null\n"}`)
}

func TestCloudParamsReachWhatWasFoundRunning(t *testing.T) {
	c := running(t, `values: {cloud: aws, autoDiscovery: ["asg:tag=owner/one"], extraEnv: [{name: A}, {name: AWS_REGION, value: us-east-1}]}`)
	c.pass(t, installedAddon(t, "type: cluster-auto-scaler-aws"+params("clusterUUID", "one", "clusterRegion", "us-east-1")))
	if len(c.last.Changed)+len(c.last.Kept) > 0 {
		t.Errorf("taking over changed %v and kept %v", c.last.Changed, c.last.Kept)
	}
	c.pass(t, installedAddon(t, "type: cluster-auto-scaler-aws"+params("clusterUUID", "two", "clusterRegion", "us-west-2")))
	c.want(t, `values: {cloud: aws, autoDiscovery: ["asg:tag=owner/two"], extraEnv: [{name: A}], aws: {region: us-west-2}}`)

	c = running(t, `values: {cloud: azure, nodeGroups: [{name: found, min: 1, max: 3}], extraEnv: [{name: ARM_CLIENT_SECRET, value: inline}, {name: A}]}`)
	c.in.Config = azureConfig()
	c.pass(t, installedAddon(t, "type: cluster-auto-scaler-azure"+params("minNumWorkers", "1", "maxNumWorkers", "3")))
	c.pass(t, installedAddon(t, "type: cluster-auto-scaler-azure"+params("minNumWorkers", "1", "maxNumWorkers", "9")))
	c.want(t, `{values.nodeGroups: [{name: found, min: 1, max: 9}], "values.extraEnv[0]": {name: A},
  "values.extraEnv[2]": {name: ARM_CLIENT_SECRET, valueFrom: {secretKeyRef: {name: cluster-autoscaler-cloud, key: ARM_CLIENT_SECRET}}}}`)
}

func TestEditsToTheBallastAddonStay(t *testing.T) {
	c := &cluster{in: Inputs{Config: map[string][]byte{"dnsIP": []byte("10.0.0.10")}}}
	c.pass(t, addonOf(t, coreDNS))
	c.addon.Annotations[v1.RetryAnnotation], c.addon.Annotations[v1.SuspendAnnotation] = "mine", "true"
	c.addon.Spec.OnFailure, c.addon.Spec.Values.Raw = v1.FailureHold, []byte(`{"clusterIP":"10.0.0.10","podLabels":{"a":"b"},"clusterDomain":"mine"}`)
	c.in.Config = nil
	c.pass(t, addonOf(t, "type: coredns\nversion: 1.9.3"))
	c.want(t, "{onFailure: Hold, values: {clusterIP: 10.0.0.10, podLabels: {a: b}, clusterDomain: mine, image: {tag: v1.9.3}}}")
	if c.addon.Annotations[v1.RetryAnnotation] != "mine" || !c.addon.Suspended() {
		t.Errorf("the requests are now %v", c.addon.Annotations)
	}
}

func TestEachChangeOfRetryAsksForOne(t *testing.T) {
	c, tokens := &cluster{}, map[string]bool{}
	for generation, retry := range []string{"0", "1", "0", "1"} {
		a := addonOf(t, coreDNS+"\nretry: "+retry)
		a.Generation = int64(generation)
		c.pass(t, a)
		tokens[c.addon.Annotations[v1.RetryAnnotation]] = true
	}
	if len(tokens) != 4 || !tokens[""] {
		t.Errorf("got the tokens %v, want none and then three", tokens)
	}
}

func TestDNSAutoscalerTypeDrivesTheCoreDNSChartsOwn(t *testing.T) {
	c := &cluster{}
	dns, scaler := addonOf(t, coreDNS), addonOf(t, "type: dns-autoscaler\nversion: 1.8.4"+params("MinReplicas", "3"))
	c.pass(t, scaler, dns)
	c.want(t, "{values.image.tag: v1.8.6, values.autoscaler.image.tag: 1.8.4, values.autoscaler.min: 3, values.autoscaler.enabled: true}")

	c.addon.Spec.Patches = []v1.Patch{{Target: &v1.Target{Name: "system:kube-dns-autoscaler"}}, {Patch: "stays"}}
	scaler.DeletionTimestamp, c.in.Replicas = new(metav1.Now()), new(int32(7))
	c.pass(t, scaler, dns)
	c.pass(t, dns)
	c.want(t, "{values.autoscaler.enabled: false, values.replicas: 7, patches: [{patch: stays}]}")

	dns = addonOf(t, coreDNS+params("MinReplicas", "2", "MaxReplicas", "4"))
	c.pass(t, dns, addonOf(t, "type: dns-autoscaler"+params("MinReplicas", "3")))
	c.want(t, "{values.autoscaler.enabled: true, values.autoscaler.min: 3, values.autoscaler.max: 4}")
	c.pass(t, dns, scaler)
	c.want(t, "{values.autoscaler.enabled: true, values.autoscaler.min: 2}")
}

func TestRecordsOfEachVersionAreRead(t *testing.T) {
	c := &cluster{}
	c.pass(t, addonOf(t, "type: metrics-server\nversion: 0.6.4"))
	c.addon.Spec.Values.Raw = []byte(`{"tolerations":[{"key":"old"}]}`)
	c.addon.Annotations[recordAnnotation] = `{"version":1,"driver":"uuid-metrics-server","retry":"metrics-server=1 ",` +
		`"spec":{"chart.name":"metrics-server","drift":"Report","values.image.tag":"v0.6.4"},"tolerations":{"values.tolerations":[{"key":"old"}]}}`
	c.pass(t, addonOf(t, "type: metrics-server\nversion: 0.6.4\nretry: 1"))
	c.want(t, "{values.image: null, values.tolerations: []}")
	if token := c.addon.Annotations[v1.RetryAnnotation]; token != "" {
		t.Errorf("it asked for the retry %q", token)
	}
	c.addon.Annotations[recordAnnotation] = `{"version":2}`
	wantError(t, c.try(t, addonOf(t, "type: metrics-server")), "from a newer Ballast")
}

func TestAnyHistoryOfParamsEndsLikeItsLastAlone(t *testing.T) {
	_ = flag.Set("rapid.seed", "1") // rapid defines it
	choices := map[string][]string{
		"dnsDomain": {"a.local", "b.local"}, "dnsMemoryLimit": {"100Mi", "1Gi"}, "MaxReplicas": {"3", "30"},
		"base64EncAdditionalDnsConfig": {encoded("a"), encoded("b")}, "base64EncEntireDnsConfig": {encoded("c")},
	}
	rapid.Check(t, func(t *rapid.T) {
		var a Addon
		c, fresh := &cluster{}, &cluster{}
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			a = addonOf(t, coreDNS+params("MinReplicas", "1"))
			for _, name := range strings.Fields("dnsDomain dnsMemoryLimit MaxReplicas base64EncAdditionalDnsConfig base64EncEntireDnsConfig") {
				if rapid.Bool().Draw(t, "has "+name) {
					a.Params[name] = rapid.SampledFrom(choices[name]).Draw(t, name)
				}
			}
			c.pass(t, a)
		}
		fresh.pass(t, a)
		if diff := cmp.Diff(fresh.addon, c.addon); diff != "" {
			t.Fatal(diff)
		}
	})
}
