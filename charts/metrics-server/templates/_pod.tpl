{{/* An image reference, from {repository, tag}. */}}
{{- define "metrics-server.image" -}}
{{ printf "%s%s%s" .repository (ternary "@" ":" (hasPrefix "sha256:" .tag)) .tag | quote }}
{{- end }}

{{/* Where the pod runs and how it pulls, from the values. */}}
{{- define "metrics-server.placement" -}}
{{- $fields := pick . "priorityClassName" "nodeSelector" "affinity" "topologySpreadConstraints" "imagePullSecrets" "hostNetwork" }}
{{- $_ := set $fields "tolerations" (concat (.tolerations | default list) (.extraTolerations | default list)) }}
{{- range $name, $value := $fields }}
{{- if $value }}
{{ $name }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{/* The addon-resizer container, from the values under resizer. Ballast reads its target from these arguments. */}}
{{- define "metrics-server.resizer" -}}
- name: metrics-server-nanny
  image: {{ include "metrics-server.image" .image }}
  imagePullPolicy: {{ .image.pullPolicy }}
  command:
    - /pod_nanny
    - --deployment=metrics-server
    - --container=metrics-server
    - --cpu={{ toJson .baseCPU | trimAll "\"" }}
    - --extra-cpu={{ toJson .cpuPerNode | trimAll "\"" }}
    - --memory={{ toJson .baseMemory | trimAll "\"" }}
    - --extra-memory={{ toJson .memoryPerNode | trimAll "\"" }}
    - --estimator=exponential
    - --minClusterSize={{ int .minClusterSize }}
    - --threshold={{ int .threshold }}
    - --poll-period={{ mul .pollPeriodSeconds 1000 }}
  env:
    - {name: MY_POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    - {name: MY_POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
  {{- with .resources }}
  resources: {{ toJson . }}
  {{- end }}
  securityContext:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
{{- end }}
