{{- if dig "roles" true .Values.AsMap }}
{{- /* Nobody is bound to these, but the reader is part of the role view. The deployer can write a spec, and so is in effect cluster-admin. */}}
{{- $roles := dict "reader" (list) "deployer" (list "create" "update" "patch" "delete") }}
{{- /* Without the policy, the right to patch would make on-call cluster-admin too. */}}
{{- if include "ballast.limitsPatches" . }}
  {{- $_ := set $roles "on-call" (list "patch") }}
{{- end }}
{{- range $role, $verbs := $roles }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ballast-{{ $role }}
  labels:
    {{- include "ballast.labels" $ | nindent 4 }}
    {{- if eq $role "reader" }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  - apiGroups: [ballast.sh]
    resources: [addons]
    verbs: {{ concat (list "get" "list" "watch") $verbs | toJson }}
  - apiGroups: [ballast.sh]
    resources: [addonhistories]
    verbs: [get, list, watch]
  # These two show whether the operator is running.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [ballast]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments]
    resourceNames: [ballast]
    verbs: [get]
{{- end }}
{{- end }}
