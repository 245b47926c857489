package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// dice makes a pair's choices, and the pieces of YAML in flow style that follow from them.
type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func (d dice) oneOf(texts ...string) string { return texts[d.IntN(len(texts))] }

// someOf joins about half of the members, in any order.
func (d dice) someOf(members ...string) string {
	members = slices.DeleteFunc(members, func(string) bool { return d.chance(50) })
	d.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return joinMembers(members...)
}

// entries gives some of these keys, each with one of two values.
func (d dice) entries(keys ...string) string {
	var members []string
	for _, key := range keys {
		members = append(members, key+": "+d.oneOf("blue", "gray")) // Both are base64 too.
	}
	return d.someOf(members...)
}

func joinMembers(members ...string) string {
	return strings.Join(slices.DeleteFunc(members, func(member string) bool { return member == "" }), ", ")
}

// pairKind is a kind of object that pairs are made of.
type pairKind struct {
	apiVersion, kind, resource string
	clusterScoped              bool
	// body makes the members that follow the metadata. No two of its results differ in an immutable field.
	body func(dice) string
}

// sideName stands for the name of a release and its namespace. It keeps Helm's objects and Ballast's apart in one cluster.
const sideName = "SIDE"

// sidePort stands for a host port in the same way.
const sidePort = "HOSTPORT"

const pairGroup = sideName + ".example.com"

var (
	configMapKind   = &pairKind{"v1", "ConfigMap", "configmaps", false, configMapBody}
	secretKind      = &pairKind{"v1", "Secret", "secrets", false, secretBody}
	accountKind     = &pairKind{"v1", "ServiceAccount", "serviceaccounts", false, accountBody}
	serviceKind     = &pairKind{"v1", "Service", "services", false, serviceBody}
	claimKind       = &pairKind{"v1", "PersistentVolumeClaim", "persistentvolumeclaims", false, claimBody}
	namespaceKind   = &pairKind{"v1", "Namespace", "namespaces", true, func(dice) string { return "" }}
	deploymentKind  = &pairKind{"apps/v1", "Deployment", "deployments", false, deploymentBody}
	daemonSetKind   = &pairKind{"apps/v1", "DaemonSet", "daemonsets", false, func(d dice) string { return agentBody(d, "agent", "") }}
	jobKind         = &pairKind{"batch/v1", "Job", "jobs", false, jobBody}
	clusterRoleKind = &pairKind{"rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", true, roleBody}
	widgetKind      = &pairKind{pairGroup + "/v1", "Widget", "widgets", false, widgetBody}
	widgetCRDKind   = crdKindFor("Widget")
	gadgetCRDKind   = crdKindFor("Gadget")
)

func (k *pairKind) isCRD() bool { return k.kind == "CustomResourceDefinition" }

func (k *pairKind) resourceOn(side string) schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(strings.ReplaceAll(k.apiVersion, sideName, side), k.kind).GroupVersion().WithResource(k.resource)
}

func configMapBody(d dice) string {
	return joinMembers("data: {always: here, "+d.entries("a", "b", "c.d")+"}", d.someOf("binaryData: {bytes: AAEC}"))
}

func secretBody(d dice) string {
	return d.someOf("data: {"+d.entries("a", "b")+"}", "stringData: {"+d.entries("b", "c")+"}")
}

func accountBody(d dice) string {
	return d.someOf("automountServiceAccountToken: "+d.oneOf("true", "false"),
		"imagePullSecrets: ["+d.someOf("{name: a}", "{name: b}")+"]", "secrets: ["+d.someOf("{name: a}", "{name: b}")+"]")
}

func serviceBody(d dice) string {
	ports := joinMembers(d.oneOf("{name: web, port: 80}", "{name: web, port: 81}", "{name: http, port: 80, targetPort: web}"),
		d.someOf("{name: dns, port: 53, protocol: UDP}", "{name: metrics, port: 9000, targetPort: 9001}"))
	return "spec: {" + joinMembers("ports: ["+ports+"]", d.someOf("selector: {"+d.entries("app", "tier")+"}", "sessionAffinity: ClientIP",
		"publishNotReadyAddresses: true", d.oneOf("type: ClusterIP", "type: NodePort", "type: NodePort, externalTrafficPolicy: Local"))) + "}"
}

func claimBody(dice) string {
	return "spec: {storageClassName: " + sideName + ", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
}

func deploymentBody(d dice) string {
	container := joinMembers("name: web, image: "+d.oneOf("'web:1'", "'web:2'"), d.someOf(
		"args: ["+d.someOf("a", "b", "c")+"]",
		"env: ["+d.someOf("{name: A, value: a}", "{name: B, value: ''}",
			d.oneOf("{name: C, value: c}", "{name: C, valueFrom: {fieldRef: {fieldPath: metadata.name}}}"))+"]",
		"ports: ["+d.someOf("{name: web, containerPort: "+d.oneOf("80", "81")+"}", "{containerPort: 53, protocol: UDP}")+"]",
		"resources: "+d.oneOf("{}", "null", "{requests: {cpu: 1000m}}", "{limits: {memory: 1Gi}, requests: {cpu: 0.5}}"),
		"livenessProbe: "+d.oneOf("{httpGet: {port: 80}}", "{tcpSocket: {port: 80}, periodSeconds: 5}"),
	))
	pod := joinMembers("containers: ["+joinMembers("{"+container+"}", d.someOf("{name: sidecar, image: 'sidecar:1'}"))+"]", d.someOf(
		"volumes: ["+d.someOf("{name: a, "+d.oneOf("emptyDir: {}", "configMap: {name: a}")+"}", "{name: b, secret: {secretName: b}}")+"]",
		"tolerations: ["+d.someOf("{key: a, operator: Exists}", "{key: b, value: b}")+"]",
		"nodeSelector: {"+d.someOf("kubernetes.io/os: linux", "kubernetes.io/hostname: node-1")+"}",
		"securityContext: "+d.oneOf("{}", "{runAsUser: 1}"),
		"serviceAccountName: default",
		"hostNetwork: false",
	))
	template := "{metadata: {labels: {app: web}, annotations: {" + d.entries("a", "b") + "}}, spec: {" + pod + "}}"
	return "spec: {" + joinMembers("selector: {matchLabels: {app: web}}, template: "+template, d.oneOf("replicas: 0", "replicas: 0", "replicas: 1", ""),
		d.someOf("revisionHistoryLimit: 1", "strategy: "+d.oneOf("{type: Recreate}", "{type: RollingUpdate}", "{rollingUpdate: {maxSurge: 2}}"))) + "}"
}

// agentBody is that of a workload whose pod takes the side's host port.
func agentBody(d dice, app, spec string) string {
	container := fmt.Sprintf("{name: agent, image: 'agent:%s', ports: [{containerPort: 80, hostPort: %s}]}", d.oneOf("1", "2"), sidePort)
	return fmt.Sprintf("spec: {selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [%s]}}, %s}", app, container, spec)
}

func jobBody(d dice) string {
	return jobRunning("job", d.someOf("activeDeadlineSeconds: 3600", "ttlSecondsAfterFinished: 3600"))
}

func jobRunning(image, spec string) string {
	return fmt.Sprintf("spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: job, image: %s}]}}, %s}", image, spec)
}

func roleBody(d dice) string {
	return "rules: [" + d.someOf("{apiGroups: [''], resources: [pods], verbs: ["+d.oneOf("get", "get, list")+"]}", "{nonResourceURLs: [/a], verbs: [get]}") + "]"
}

func widgetBody(d dice) string {
	free := "free: {" + d.someOf("a: blue", "deep: {"+d.entries("a")+"}", "list: ["+d.someOf("a")+"]") + "}"
	parts := "parts: [" + d.someOf("{name: a, "+d.someOf("limits: {"+d.entries("a")+"}")+"}", "{name: b}") + "]"
	spec := d.someOf("size: "+d.oneOf("1", "2"), "tags: ["+d.someOf("a", "b", "c")+"]", free, parts)
	return joinMembers(d.oneOf("spec: {"+spec+"}", "spec: {"+spec+"}", "spec: {"+spec+"}", ""), d.someOf("zones: ["+d.someOf("a")+"]"))
}

// crdKindFor makes CRDs that spell out their defaults, so that the server stores them as they are written.
func crdKindFor(kind string) *pairKind {
	const fields = `zones: {type: array, x-kubernetes-list-type: set, items: {type: string}}, spec: {type: object, properties: {
  size: {type: integer, default: 3},
  tags: {type: array, items: {type: string}},
  free: {type: object, x-kubernetes-preserve-unknown-fields: true},
  parts: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
    items: {type: object, required: [name], properties: {name: {type: string}, limits: {type: object, additionalProperties: {type: string}}}}}}}`
	names := fmt.Sprintf("kind: %s, listKind: %[1]sList, singular: %s, plural: %[2]ss", kind, strings.ToLower(kind))
	return &pairKind{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", true, func(d dice) string {
		version := fmt.Sprintf("{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {%s, %s}}}, %s}",
			fields, d.someOf("extra: {type: string}"), d.someOf("additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}]"))
		return fmt.Sprintf("spec: {group: %s, scope: Namespaced, conversion: {strategy: None}, names: {%s, %s}, versions: [%s]}",
			pairGroup, names, d.someOf("categories: [pairs]"), version)
	}}
}
