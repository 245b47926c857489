//go:build realnode

package e2e

import "ballast.sh/ballast/test/internal/realnode"

// These charts stand for other people's. They bring no checks, and say nothing to Ballast.

// agentPod is what a network agent needs to run on a node that has no network yet.
const agentPod = `
      hostNetwork: true
      priorityClassName: system-node-critical
      tolerations: [{operator: Exists}]`

// kubeProxyChart runs the real kube-proxy much as kubeadm does: from a ConfigMap, and with no probe.
// To spare each guest the unpacking of an image, the program and iptables are mounted from the node.
//
// With a wrong serverName, kube-proxy never trusts the API server, and so programs no rules. With flush, it first removes those that it finds.
func kubeProxyChart(apiServer string) chartFiles {
	return chartFiles{
		"values.yaml": `{serverName: "` + realnode.Host + `", flush: false, resyncMinutes: 15, build: 1}`,
		"templates/rbac.yaml": `
apiVersion: v1
kind: ServiceAccount
metadata: {name: kube-proxy}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: kube-proxy}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:node-proxier"}
subjects: [{kind: ServiceAccount, name: kube-proxy, namespace: kube-system}]`,
		"templates/config.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-proxy}
data:
  config: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    clientConnection: {kubeconfig: /config/kubeconfig}
    clusterCIDR: 10.244.0.0/16
    configSyncPeriod: {{ .Values.resyncMinutes }}m
    conntrack: {maxPerCore: 0}
  kubeconfig: |
    current-context: own
    contexts: [{name: own, context: {cluster: own, user: own}}]
    users: [{name: own, user: {tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token}}]
    clusters:
    - name: own
      cluster:
        server: ` + apiServer + `
        tls-server-name: {{ .Values.serverName }}
        certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt`,
		"templates/daemonset.yaml": `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy}
spec:
  selector: {matchLabels: {app: kube-proxy}}
  template:
    metadata:
      labels: {app: kube-proxy}
      annotations: {config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum | quote }}}
    spec:` + agentPod + `
      serviceAccountName: kube-proxy
      containers:
      - name: kube-proxy
        image: ` + realnode.Busybox + `
        command: [/busybox, sh, -ec, "{{ if .Values.flush }}iptables -t nat -F; {{ end }}exec kube-proxy --config /config/config"]
        env: [{name: BUILD, value: "{{ .Values.build }}"}, {name: PATH, value: "/usr/local/bin:/usr/sbin"}]
        securityContext: {privileged: true}
        volumeMounts:
        - {name: config, mountPath: /config}
        - {name: usr, mountPath: /usr, readOnly: true}
        - {name: lib, mountPath: /lib, readOnly: true}
        - {name: lib64, mountPath: /lib64, readOnly: true}
        - {name: alternatives, mountPath: /etc/alternatives, readOnly: true}
      volumes:
      - {name: config, configMap: {name: kube-proxy}}
      - {name: usr, hostPath: {path: /usr}}
      - {name: lib, hostPath: {path: /usr/lib}}
      - {name: lib64, hostPath: {path: /usr/lib64}}
      - {name: alternatives, hostPath: {path: /etc/alternatives}}`,
	}
}

// cniChart has each node's pod write that node's CNI configuration, and then sleep.
//
// Without defaultRoute, a new pod starts and can reach nothing beyond its node. With a wrong plugin, it gets no sandbox.
func cniChart() chartFiles {
	return chartFiles{
		"values.yaml": "{plugin: bridge, defaultRoute: true}",
		"templates/config.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: cni}
data:
  conflist: |
    {"cniVersion": "1.0.0", "name": "pods", "plugins": [{
      "type": "{{ .Values.plugin }}", "isGateway": true, "isDefaultGateway": {{ .Values.defaultRoute }}, "hairpinMode": true,
      "ipam": {"type": "host-local", "subnet": "10.244.NUMBER.0/24"}}]}
  install: |
    /busybox sed "s/NUMBER/${NODE#node-}/" /config/conflist >/cni/new
    /busybox mv /cni/new /cni/pods.conflist
    trap exit TERM
    /busybox sleep inf &
    wait`,
		"templates/daemonset.yaml": `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cni}
spec:
  selector: {matchLabels: {app: cni}}
  template:
    metadata:
      labels: {app: cni}
      annotations: {config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum | quote }}}
    spec:` + agentPod + `
      containers:
      - name: install
        image: ` + realnode.Busybox + `
        command: [/busybox, sh, -e, /config/install]
        env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
        volumeMounts: [{name: config, mountPath: /config}, {name: cni, mountPath: /cni}]
      volumes:
      - {name: config, configMap: {name: cni}}
      - {name: cni, hostPath: {path: /etc/node/cni}}`,
	}
}

// plainCoreDNSChart has a pod on each of two nodes. They reload a changed Corefile, so a wrong zone does harm as soon as it is written.
func plainCoreDNSChart() chartFiles {
	return chartFiles{
		"values.yaml": "zone: cluster.local",
		"templates/rbac.yaml": `
apiVersion: v1
kind: ServiceAccount
metadata: {name: coredns}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: coredns}
rules: [{apiGroups: ["", discovery.k8s.io], resources: [services, namespaces, endpointslices], verbs: [list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: coredns}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: coredns}
subjects: [{kind: ServiceAccount, name: coredns, namespace: kube-system}]`,
		"templates/config.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns}
data:
  Corefile: |
    .:53 {
        errors
        ready
        kubernetes {{ .Values.zone }}
        forward . /etc/resolv.conf
        reload
    }`,
		"templates/service.yaml": `
apiVersion: v1
kind: Service
metadata: {name: kube-dns}
spec:
  clusterIP: 10.96.0.10
  selector: {k8s-app: kube-dns}
  ports: [{name: udp, port: 53, protocol: UDP}, {name: tcp, port: 53}]`,
		"templates/deployment.yaml": `
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxUnavailable: 1}}
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata:
      labels: {k8s-app: kube-dns}
      annotations: {config: {{ include (print .Template.BasePath "/config.yaml") . | sha256sum | quote }}}
    spec:
      serviceAccountName: coredns
      dnsPolicy: Default
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {k8s-app: kube-dns}}}
      containers:
      - name: coredns
        image: registry.k8s.io/coredns/coredns:v1.12.1
        args: [-conf, /config/Corefile]
        resources: {requests: {cpu: 100m}}
        readinessProbe: {httpGet: {path: /ready, port: 8181}, periodSeconds: 5, timeoutSeconds: 5}
        volumeMounts: [{name: config, mountPath: /config}]
      volumes: [{name: config, configMap: {name: coredns}}]`,
	}
}
