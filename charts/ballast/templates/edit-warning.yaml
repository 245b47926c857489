{{- if and (dig "editWarnings" true .Values.AsMap) (include "ballast.hasAdmissionPolicies" .) }}
# This tells someone who edits or deletes a managed object by hand what will come of it. It cannot refuse anything.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ballast
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: ballast.sh/addon, operator: Exists}]
    resourceRules:
      - {apiGroups: ["*"], apiVersions: ["*"], operations: [UPDATE, DELETE], resources: ["*"]}
    # These get their Service's labels.
    excludeResourceRules:
      - {apiGroups: ["", discovery.k8s.io], apiVersions: ["*"], operations: [UPDATE, DELETE], resources: [endpoints, endpointslices]}
  matchConditions:
    # A deletion has no field manager.
    - name: by-hand
      expression: >-
        request.operation == 'DELETE' ? !request.userInfo.username.startsWith('system:') :
        has(request.options.fieldManager) && request.options.fieldManager.startsWith('kubectl')
  variables:
    - name: addon
      expression: "oldObject.metadata.?labels[?'ballast.sh/addon'].orValue('')"
  validations:
    - expression: variables.addon == ''
      messageExpression: >-
        'Ballast manages this object, and repairs what its chart sets unless it is suspended. To keep a change, first run: addonctl suspend ' +
        variables.addon + ' --object ' + request.kind.kind + '/' + oldObject.metadata.name + ' --for 2h'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ballast
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  policyName: ballast
  validationActions: [Warn]
{{- end }}
