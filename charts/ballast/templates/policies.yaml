{{- $p := .Values.policies | default dict }}
{{- if or $p.allowedRepositories $p.require (include "ballast.limitsPatches" .) $p.actorIsCaller }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ballast-addons
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [ballast.sh], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [addons]}
  variables:
    - name: chart
      expression: object.spec.chart
    - name: address
      expression: "variables.chart.?url.orValue('') + variables.chart.?repository.orValue('')"
    # An Addon from before the policy can still be suspended, rolled back and given other values.
    - name: exempt
      expression: >-
        variables.address == '' && !has(variables.chart.from) || oldObject != null && oldObject.spec.chart == variables.chart
    - name: notes
      expression: "object.metadata.?annotations.orValue({})"
    - name: oldNotes
      expression: "oldObject == null ? variables.notes : oldObject.metadata.?annotations.orValue({})"
    - name: written
      expression: "variables.notes.filter(k, !(k in variables.oldNotes) || variables.oldNotes[k] != variables.notes[k])"
  validations:
    {{- with $p.allowedRepositories }}
    - expression: >-
        variables.exempt || {{ toJson . }}.exists(allowed, has(variables.chart.from) ? allowed == 'from' :
        (variables.address + '/').startsWith(allowed.endsWith('/') ? allowed : allowed + '/') && !variables.address.matches('[.][.]|%2[eE]'))
      message: {{ printf "the chart must be a built-in one, or come from one of: %s" (join ", " .) | quote }}
    {{- end }}
    {{- with $p.require }}
    - expression: >-
        variables.exempt
        {{- if ne . "signature" }} || variables.chart.?digest.orValue('') != ''{{ end }}
        {{- if ne . "digest" }} || has(variables.chart.verify){{ end }}
      message: the chart needs {{ get (dict "digest" "spec.chart.digest" "signature" "spec.chart.verify" "either" "spec.chart.digest or spec.chart.verify") . }}
    {{- end }}
    {{- if include "ballast.limitsPatches" . }}
    # RBAC cannot tell a patch of an annotation from one of the spec. Someone on call may patch, but neither create nor update.
    - expression: >-
        oldObject == null ||
        object.spec == oldObject.spec && object.metadata.?labels == oldObject.metadata.?labels &&
        object.metadata.?finalizers == oldObject.metadata.?finalizers && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences &&
        (variables.written + variables.oldNotes.filter(k, !(k in variables.notes))).all(k,
        k.matches('^ballast[.]sh/(suspend|suspend-until|suspend-objects|freeze|retry|rollback|check|request|actor|reason)$')) ||
        authorizer.requestResource.check('update').allowed() || authorizer.requestResource.check('create').allowed()
      message: you may only suspend, resume, freeze, retry, roll back and check an addon, and not change it, which takes the right to update Addons
      reason: Forbidden
    {{- end }}
    {{- if $p.actorIsCaller }}
    # History believes the actor for the request that ballast.sh/request names. A new Addon is exempt, so that a backup can be restored.
    - expression: >-
        variables.notes[?'ballast.sh/actor'].orValue(request.userInfo.username) == request.userInfo.username ||
        !variables.written.exists(k, k in ['ballast.sh/actor', 'ballast.sh/request', 'ballast.sh/reason'] ||
        variables.notes[?'ballast.sh/request'].orValue('') == k + '=' + variables.notes[k])
      messageExpression: "'the annotation ballast.sh/actor must be your own name, ' + request.userInfo.username + ', or be removed'"
      reason: Forbidden
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ballast-addons
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  policyName: ballast-addons
  validationActions: [Deny]
{{- end }}
