{{- if .Values.metrics.alerts.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: ballast
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- merge (include "ballast.labels" . | fromYaml) (.Values.metrics.alerts.labels | default dict) | toYaml | nindent 4 }}
spec: {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
