{{/* An image reference, from {repository, tag}. */}}
{{- define "coredns.image" -}}
{{ printf "%s%s%s" .repository (ternary "@" ":" (hasPrefix "sha256:" .tag)) .tag | quote }}
{{- end }}

{{/* Where a pod runs and how it pulls, from (list $ VALUES), where VALUES holds nodeSelector and the like. */}}
{{- define "coredns.placement" -}}
{{- $all := (first .).Values }}
{{- $pod := last . }}
{{- $fields := pick $pod "priorityClassName" "nodeSelector" "affinity" "topologySpreadConstraints" }}
{{- $_ := set $fields "tolerations" (concat ($pod.tolerations | default list) ($all.extraTolerations | default list)) }}
{{- $_ = set $fields "imagePullSecrets" $all.imagePullSecrets }}
{{- range $name, $value := $fields }}
{{- if $value }}
{{ $name }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}
