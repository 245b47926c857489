{{- if .Values.metrics.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: ballast
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "ballast.labels" . | fromYaml) (.Values.metrics.podMonitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "ballast.labels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
