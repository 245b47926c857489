{{/* Names are fixed whatever the release is called: a cluster has one Ballast, and addonctl must find it. */}}
{{- define "ballast.labels" -}}
app.kubernetes.io/name: ballast
{{- end }}

{{/*
A released chart names its image in Chart.yaml. As default values, the digest would outrank a user's tag,
and `helm upgrade --reuse-values` would keep the old image.
*/}}
{{- define "ballast.image" -}}
{{- $released := index .Chart.Annotations "ballast.sh/image-repository" }}
{{- $repository := .Values.image.repository | default $released }}
{{- $tag := .Values.image.tag }}
{{- $digest := .Values.image.digest }}
{{- if not (or $tag $digest) }}
  {{- $tag = .Chart.AppVersion }}
  {{- if eq $repository $released }}{{ $digest = index .Chart.Annotations "ballast.sh/image-digest" }}{{ end }}
{{- end }}
{{- if not (and $repository (or $tag $digest)) }}
{{- fail "this chart is not from a release, so it knows no image: build one with `make image`, then set image.repository, and image.tag or image.digest" }}
{{- end }}
{{- $repository }}{{ with $tag }}:{{ . }}{{ end }}{{ with $digest }}@{{ . }}{{ end }}
{{- end }}

{{- define "ballast.metricsAddress" -}}
{{- $host := .Values.metrics.address | default "" }}
{{- ternary (printf "[%s]" $host) $host (contains ":" $host) }}:{{ int .Values.ports.metrics }}
{{- end }}

{{/* The kubelet shares the node's loopback, so on the node's network the probes need no open port. */}}
{{- define "ballast.healthHost" -}}
{{- if .Values.hostNetwork }}127.0.0.1{{ end }}
{{- end }}

{{- define "ballast.probe" -}}
httpGet:
  {{- with include "ballast.healthHost" .root }}
  host: {{ . }}
  {{- end }}
  path: {{ .path }}
  port: health
timeoutSeconds: 5
{{- end }}

{{/* The kubelet expands $(NAME) from the variables before it, so order matters and a user's $ is doubled. */}}
{{- define "ballast.env" -}}
{{- $env := list (dict "name" "POD_NAME" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.name"))) }}
{{- /* Helm verifies a .prov signature only in files. An emptyDir for them would make kubectl drain refuse to evict the pod. */}}
{{- $env = append $env (dict "name" "TMPDIR" "value" "/var/lib/ballast") }}
{{- with .Values.apiServer.host }}
  {{- $env = append $env (dict "name" "KUBERNETES_SERVICE_HOST" "value" .) }}
  {{- $env = append $env (dict "name" "KUBERNETES_SERVICE_PORT" "value" (toString (int $.Values.apiServer.port))) }}
{{- end }}
{{- $proxied := false }}
{{- range $name, $url := dict "HTTP_PROXY" .Values.proxy.http "HTTPS_PROXY" .Values.proxy.https }}
  {{- if $url }}
    {{- $proxied = true }}
    {{- $env = append $env (dict "name" $name "value" (replace "$" "$$" $url)) }}
  {{- end }}
{{- end }}
{{- $own := list }}
{{- range .Values.env }}
  {{- $own = append $own .name }}
  {{- $proxied = or $proxied (hasSuffix "_PROXY" (upper .name)) }}
{{- end }}
{{- if $proxied }}
  {{- $direct := compact (list "$(KUBERNETES_SERVICE_HOST)" .Values.proxy.noProxy) }}
  {{- $env = append $env (dict "name" "NO_PROXY" "value" (join "," $direct)) }}
{{- end }}
{{- if .Values.caConfigMap }}
  {{- $env = append $env (dict "name" "SSL_CERT_DIR" "value" "/etc/ballast/ca") }}
{{- end }}
{{- $kept := list }}
{{- range $env }}
  {{- if not (has .name $own) }}{{ $kept = append $kept . }}{{ end }}
{{- end }}
{{- toYaml (concat $kept (.Values.env | default list)) }}
{{- end }}

{{/* Replicas on one node would share a log and, on the node's network, their ports. */}}
{{- define "ballast.affinity" -}}
{{- $affinity := deepCopy (.Values.affinity | default dict) }}
{{- if gt (int .Values.replicas) 1 }}
  {{- $required := "requiredDuringSchedulingIgnoredDuringExecution" }}
  {{- $selector := dict "matchLabels" (include "ballast.labels" . | fromYaml) }}
  {{- $apart := dict "topologyKey" "kubernetes.io/hostname" "labelSelector" $selector }}
  {{- $anti := $affinity.podAntiAffinity | default dict }}
  {{- $_ := set $anti $required (append (get $anti $required | default list) $apart) }}
  {{- $_ = set $affinity "podAntiAffinity" $anti }}
{{- end }}
{{- with $affinity }}{{ toYaml . }}{{ end }}
{{- end }}

{{/* Not empty if this version of Kubernetes has ValidatingAdmissionPolicy. */}}
{{- define "ballast.hasAdmissionPolicies" -}}
{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}true{{ end }}
{{- end }}

{{/* Not empty if the admission policy limits whoever may only patch Addons to making requests. */}}
{{- define "ballast.limitsPatches" -}}
{{- $chosen := (.Values.policies | default dict).onCallOnlyRequests }}
{{- if $chosen }}true{{ else if not (kindIs "bool" $chosen) }}{{ include "ballast.hasAdmissionPolicies" . }}{{ end }}
{{- end }}
