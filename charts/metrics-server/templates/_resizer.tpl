{{/* Ballast learns from these arguments whose resources to yield. */}}
{{- define "metrics-server.resizerCommand" -}}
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
{{- end }}

{{/* The addon-resizer container, from the values under resizer. */}}
{{- define "metrics-server.resizer" -}}
- name: metrics-server-nanny
  image: {{ include "metrics-server.image" .image }}
  imagePullPolicy: {{ .image.pullPolicy }}
  {{- include "metrics-server.command" (list (include "metrics-server.resizerCommand" .) .adoptedCommand) | nindent 2 }}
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
