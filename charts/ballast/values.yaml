image:
  # Empty means the release's image. A build from source has none: `make image` builds one.
  repository: ""
  # With neither of these, the tag is the version of addonctl, or of the released chart.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
# Secrets in the operator's namespace, as [{name: regcred}].
imagePullSecrets: []

# A second replica stands by on another node, with a log of its own.
replicas: 1
# How many addons are worked on at once. 0 keeps the operator's default.
concurrency: 0

# The cluster's name in notifications. Empty means the UID of the namespace kube-system.
clusterName: ""

# Where the event log lives. A hostPath needs no storage class, but goes with its node, and then only the copy is left.
storage:
  hostPath: /var/lib/ballast
  pvc:
    enabled: false
    # Empty means the cluster's default class.
    storageClassName: ""
    size: 1Gi
    # A claim of your own, used instead of making one.
    existingClaim: ""

history:
  # The most that the copy of history may take in the API server. 0 keeps no copy, and empty means 16Mi.
  copySize: ""

# On Kubernetes 1.30 and later, kubectl warns whoever edits a managed object that it will be repaired.
editWarnings: true

# The ClusterRoles ballast-reader, ballast-on-call and ballast-deployer. The first is part of the role view.
roles: true

# An admission policy for Addons, which takes Kubernetes 1.30. Built-in charts always pass.
policies:
  # The addresses that charts may come from, each with all that lies below it. "from" allows a chart in a Secret or ConfigMap.
  allowedRepositories: []
  # digest, signature, or either.
  require: ""
  # Whoever may only patch Addons may set only the annotations that make requests.
  # Null means true from Kubernetes 1.30 on. Where it is not true, the role ballast-on-call is left out.
  onCallOnlyRequests: null
  # The annotation ballast.sh/actor must name whoever writes it.
  actorIsCaller: false

# For a cloud's workload identity, which chart.provider logs in with.
serviceAccount:
  annotations: {}

# The node's network and resolver work before any CNI or cluster DNS does.
hostNetwork: true
dnsPolicy: Default
ports:
  history: 19471
  metrics: 19472
  health: 19473

# The API server's own address, for clusters where the `kubernetes` Service only works once an addon runs.
apiServer:
  host: ""
  port: 6443

# Proxies for charts, cloud logins and notifications. The API server, Services and link-local addresses are always reached directly.
# A proxy with a password goes in env, as HTTPS_PROXY with a secretKeyRef.
proxy:
  http: ""
  https: ""
  noProxy: ""
# A ConfigMap in the operator's namespace whose keys hold more CA certificates to trust, in PEM.
caConfigMap: ""
# More environment variables, as in a container. One of these replaces the chart's of the same name.
env: []

metrics:
  # The IP address to listen on. Empty means all.
  address: ""
  # These two need the Prometheus operator's CRDs.
  podMonitor:
    enabled: false
    labels: {}
  alerts:
    enabled: false
    labels: {}

# A memory limit under 1Gi lets large charts take the operator down: see "Limits" in docs/reference/helm.md.
resources:
  requests:
    cpu: 20m
    memory: 128Mi

priorityClassName: system-cluster-critical
nodeSelector: {}
affinity: {}
# Added to the chart's own, which let the operator start on a node that is not ready.
tolerations: []
podLabels: {}
podAnnotations: {}
# Where SELinux is enforced, writing to a hostPath takes {type: spc_t}.
seLinuxOptions: {}
