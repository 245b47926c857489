apiVersion: v1
kind: ServiceAccount
metadata: {name: metrics-server}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: metrics-server-v0.5.2, labels: {k8s-app: metrics-server, version: v0.5.2}}
spec:
  selector:
    matchLabels: {k8s-app: metrics-server, version: v0.5.2}
  template:
    metadata:
      labels: {k8s-app: metrics-server, version: v0.5.2}
    spec:
      serviceAccountName: metrics-server
      containers:
        - name: metrics-server
          image: mirror.example/metrics-server/metrics-server:v0.5.2
          command: [/metrics-server, --metric-resolution=30s, --kubelet-insecure-tls, --cert-dir=/tmp, --secure-port=4443]
          ports: [{name: https, containerPort: 4443}]
          volumeMounts: [{name: tmp, mountPath: /tmp}]
        - name: metrics-server-nanny
          image: mirror.example/autoscaling/addon-resizer:1.8.14
          command: [/pod_nanny, --cpu=40m, --extra-cpu=1m, --memory=40Mi, --extra-memory=4Mi, --deployment=metrics-server-v0.5.2, --container=metrics-server]
          resources: {limits: {cpu: 100m, memory: 300Mi}, requests: {cpu: 5m, memory: 50Mi}}
      volumes: [{name: tmp, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: metrics-server}
spec:
  selector: {k8s-app: metrics-server}
  ports: [{port: 443, targetPort: https}]
---
# No pod here can answer, so an APIService that names a Service never becomes Available.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
