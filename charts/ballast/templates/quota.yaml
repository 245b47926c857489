{{- $critical := hasPrefix "system-" (.Values.priorityClassName | default "") }}
{{- if and $critical (contains "-gke" .Capabilities.KubeVersion.Version) (ne .Release.Namespace "kube-system") }}
# GKE admits a critical pod outside kube-system only where a quota covers its class.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: ballast
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  hard:
    pods: "100"
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [{{ quote .Values.priorityClassName }}]
{{- end }}
