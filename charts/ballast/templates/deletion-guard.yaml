{{- if include "ballast.hasAdmissionPolicies" . }}
# The operator adds its finalizer after deletionPolicy becomes Delete. An Addon that is deleted in between would leave its objects behind.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ballast-deletion
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
      - {apiGroups: [ballast.sh], apiVersions: [v1], operations: [DELETE], resources: [addons]}
  matchConditions:
    - name: has-objects-to-delete
      expression: >-
        oldObject.spec.?deletionPolicy.orValue('') == 'Delete' && oldObject.?status.?revision.orValue(0) > 0 &&
        !has(oldObject.metadata.deletionTimestamp)
  validations:
    - expression: "'ballast.sh/uninstall' in oldObject.metadata.?finalizers.orValue([])"
      message: >-
        deletionPolicy is Delete, but the operator has yet to add its finalizer, so the addon's objects would stay.
        Try again in a moment, or set deletionPolicy to Orphan
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ballast-deletion
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  policyName: ballast-deletion
  validationActions: [Deny]
{{- end }}
