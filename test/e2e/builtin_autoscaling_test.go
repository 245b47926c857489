package e2e

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/tools"
)

// wantAllowed fails the test unless a ServiceAccount may do each thing, given as "VERB RESOURCE".
func (h *harness) wantAllowed(account string, actions ...string) {
	h.t.Helper()
	for _, action := range actions {
		h.kubectl(append([]string{"auth", "can-i", "--as=system:serviceaccount:" + h.namespace + ":" + account}, strings.Fields(action)...)...)
	}
}

func TestClusterAutoscalerInstallsForEachCloudAndGoesQuiet(t *testing.T) {
	t.Parallel()
	const gceGroup = "https://compute.example/projects/p/zones/z/instanceGroups/workers"
	for cloud, test := range map[string]struct {
		values string
		args   []string
	}{
		"aws": {
			"cloud: aws, clusterName: prod, aws: {region: eu-west-1}, nodeGroups: [{name: gpu, min: 0, max: 4}], resizer: {enabled: true}",
			[]string{"--nodes=0:4:gpu", "--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/prod"},
		},
		"azure": {
			`cloud: azure, nodeGroups: [{name: pool, min: 2, max: 9}], azure: {subscriptionID: s, resourceGroup: g, tenantID: t, clientID: c,
  clientSecret: hush, vmType: standard, deployment: d, deploymentParameters: '{"parameters": {"a": {"value": 1}}}'}`,
			[]string{"--nodes=2:9:pool"},
		},
		"gce": {"cloud: gce, nodeGroups: [{name: '" + gceGroup + "', min: 1, max: 1000000}]", []string{"--nodes=1:1000000:" + gceGroup}},
	} {
		t.Run(cloud, func(t *testing.T) {
			h := exclusive(t).in("kube-system")
			h.startOperator()
			h.install(nil, withBuiltin("cluster-autoscaler"), withValues("{minReadySeconds: 0, "+test.values+"}"))

			deployment := h.object("Deployment", "cluster-autoscaler")
			args := strings.Fields(deployment.field(firstContainer + ".args[*]"))
			for _, want := range append(test.args, "--cloud-provider="+cloud) {
				if !slices.Contains(args, want) {
					t.Errorf("want %s among %q", want, args)
				}
			}
			minor := tools.KubeVersion()[:strings.LastIndex(tools.KubeVersion(), ".")]
			if image := deployment.field(firstImage); !strings.Contains(image, ":v"+minor+".") {
				t.Errorf("Kubernetes %s got the image %s", minor, image)
			}
			h.wantAllowed("cluster-autoscaler", "update nodes", "create pods --subresource=eviction", "update leases/cluster-autoscaler")
			h.wantNoRequests(h.settle())
		})
	}
}

func TestAClusterAutoscalerThatDiesOnceItLeadsIsRolledBack(t *testing.T) {
	h := exclusive(t).in("kube-system")
	h.startOperator()
	const pods, values = "app=cluster-autoscaler", "cloud: azure, clusterName: prod, azure: {subscriptionID: s, resourceGroup: g, identity: managed"
	a := h.install(nil, withBuiltin("cluster-autoscaler"), withValues("{"+values+", clientID: right}, minReadySeconds: 0}"))
	deployment, leader := h.object("Deployment", "cluster-autoscaler"), h.list("Pod", pods)[0]
	right := leader.GetAnnotations()["checksum/cloud"]

	// The new pod is Ready as a standby, and crashes only after the old one has given way.
	a.update(withValues("{" + values + ", clientID: wrong}}"))
	h.object("Pod", leader.GetName()).waitGone()
	// The status from before the change has the same counts, but for the available pods.
	deployment.waitField(".status.replicas} {.status.updatedReplicas} {.status.readyReplicas} {.status.availableReplicas", "1 1 1 ")
	h.rulePods(podsWhere(node.Break, func(pod *corev1.Pod) bool { return pod.Annotations["checksum/cloud"] != right }))
	deployment.waitField(".status.readyReplicas", "")

	a.update(withSpec("timeout: 3s"))
	a.waitRolledBack()
	h.object("Secret", "cluster-autoscaler-cloud").wantField(".data.ARM_USER_ASSIGNED_IDENTITY_ID", base64Of("right"))
	deployment.waitField(".status.availableReplicas", "1")
}

func TestMetricsServerLeavesItsResourcesToTheResizer(t *testing.T) {
	h := exclusive(t).in("kube-system")
	h.startOperator()
	a := h.createAddon(nil, withBuiltin("metrics-server"), withValues("resizer: {enabled: true}"), withSpec("onFailure: Hold"))
	a.waitFor("the resources to be yielded", func(addon *v1.Addon) bool {
		return slices.ContainsFunc(addon.Status.Yielded, func(y v1.YieldedField) bool { return strings.HasSuffix(y.Path, `[name="metrics-server"].resources`) })
	})
	deployment := h.object("Deployment", "metrics-server")
	deployment.waitField(".status.readyReplicas", "1")
	h.wantAllowed("metrics-server", "patch deployments/metrics-server", "list nodes", "get nodes --subresource=metrics")

	deployment.patch("pod_nanny", "spec: {template: {spec: {containers: [{name: metrics-server, resources: {requests: {memory: 900Mi}}}]}}}")
	a.update(withValues("{resizer: {enabled: true}, image: {tag: v0.7.2}}"))
	deployment.waitField(firstImage, "registry.k8s.io/metrics-server/metrics-server:v0.7.2")
	deployment.wantField(firstContainer+".resources.requests.memory", "900Mi")
}
