package legacy

import (
	"maps"

	"k8s.io/apimachinery/pkg/runtime"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// The types that need more than a table.
const (
	typeCoreDNS       = "coredns"
	typeDNSAutoscaler = "dns-autoscaler"
	typeMetricsServer = "metrics-server"
	typeAWS           = "cluster-auto-scaler-aws"
	typeAzure         = "cluster-auto-scaler-azure"
)

var dnsAutoscalerParams = map[string]Param{
	"CoresPerReplica": {Path: "autoscaler.coresPerReplica", Kind: "number", Default: "256"},
	"NodesPerReplica": {Path: "autoscaler.nodesPerReplica", Kind: "number", Default: "16"},
	"MinReplicas":     {Path: "autoscaler.min", Kind: "count", Default: "1"},
	"MaxReplicas":     {Path: "autoscaler.max", Kind: "count", Default: "10"},
	"PollPeriodSecs":  {Path: "autoscaler.pollPeriodSeconds", Kind: "count", Default: "300"},
}

var builtins = map[string]Type{
	typeCoreDNS: builtin("coredns", "", dnsAutoscalerParams, map[string]Param{
		"dnsDomain":                    {Path: "clusterDomain", Pattern: `[A-Za-z0-9]([A-Za-z0-9_.-]*[A-Za-z0-9.])?`, Default: "cluster.local"},
		"dnsMemoryLimit":               {Path: "resources.limits.memory", Kind: "quantity", Default: "170Mi"},
		"dnsServer":                    {Path: "clusterIP", Kind: "address", Config: "dnsIP"},
		"base64EncAdditionalDnsConfig": {Path: "extraConfig"},
		"base64EncEntireDnsConfig":     {Path: "corefile"},
	}),
	// The coredns chart has the autoscaler in it, so this type drives a part of the same Ballast Addon.
	typeDNSAutoscaler: {
		Name: "coredns", VersionPath: "autoscaler.image.tag", VersionPrefix: "v",
		TolerationPaths: []string{"autoscaler.tolerations"}, Params: dnsAutoscalerParams,
	},
	typeMetricsServer: builtin("metrics-server", "", map[string]Param{
		"metricsCpuLimit":    {Path: "resources.limits.cpu", Kind: "quantity", Default: "100m"},
		"metricsMemoryLimit": {Path: "resources.limits.memory", Kind: "quantity", Default: "300Mi"},
	}),
	typeAWS: builtin("cluster-autoscaler", `{"cloud":"aws"}`, map[string]Param{
		"clusterUUID":        {Path: "clusterName", Pattern: `[^\s,=]+`},
		"clusterRegion":      {Path: "aws.region", Pattern: `[a-z0-9-]+`},
		"cpuRequest":         {Path: "resources.requests.cpu", Kind: "quantity", Default: "100m"},
		"cpuLimit":           {Path: "resources.limits.cpu", Kind: "quantity", Default: "200m"},
		"memRequest":         {Path: "resources.requests.memory", Kind: "quantity", Default: "300Mi"},
		"memLimit":           {Path: "resources.limits.memory", Kind: "quantity", Default: "600Mi"},
		"enableAddonResizer": {Path: "resizer.enabled", Kind: "boolean"},
	}),
	typeAzure: builtin("cluster-autoscaler", `{"cloud":"azure"}`, map[string]Param{
		"minNumWorkers": {Path: "nodeGroups[0].min", Kind: "count", Required: true},
		"maxNumWorkers": {Path: "nodeGroups[0].max", Kind: "count", Required: true},
		// The old operator has no such param. A running autoscaler supplies the name; a new one needs it.
		"nodeGroupName":  {Path: "nodeGroups[0].name", Pattern: `\S+`, Required: true},
		"clientID":       azureCredential("clientID"),
		"clientSecret":   azureCredential("clientSecret"),
		"resourceGroup":  azureCredential("resourceGroup"),
		"subscriptionID": azureCredential("subscriptionID"),
		"tenantID":       azureCredential("tenantID"),
	}),
}

func builtin(chart, values string, params ...map[string]Param) Type {
	t := Type{
		Name: chart, Spec: v1.AddonSpec{Chart: v1.Chart{Name: chart}}, Params: map[string]Param{},
		VersionPath: "image.tag", VersionPrefix: "v", TolerationPaths: []string{"tolerations"},
	}
	if values != "" {
		t.Spec.Values = &runtime.RawExtension{Raw: []byte(values)}
	}
	for _, more := range params {
		maps.Copy(t.Params, more)
	}
	return t
}

func azureCredential(name string) Param {
	return Param{Path: "azure." + name, Config: name, Base64: true, Secret: true, Required: true}
}
