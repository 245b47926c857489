{{- $pvc := .Values.storage.pvc }}
{{- $several := gt (int .Values.replicas) 1 }}
{{- if and $several $pvc.enabled }}
{{- fail "a PVC holds the log of one replica: set replicas to 1, or storage.pvc.enabled to false" }}
{{- end }}
{{- if and (not $pvc.enabled) (or $pvc.existingClaim $pvc.storageClassName) }}
{{- fail "storage.pvc names a claim or a class, which takes effect only with storage.pvc.enabled" }}
{{- end }}
{{- if lt (len (uniq (list (int .Values.ports.history) (int .Values.ports.metrics) (int .Values.ports.health)))) 3 }}
{{- fail "ports.history, ports.metrics and ports.health must differ" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ballast
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "ballast.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.replicas }}
  revisionHistoryLimit: 3
  # A successor cannot run beside the old pod, which holds the node's ports. Recreate would wait for every old pod
  # to stop, and one on a dead node never does.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {{- include "ballast.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "ballast.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: ballast
      hostNetwork: {{ .Values.hostNetwork | default false }}
      dnsPolicy: {{ .Values.dnsPolicy | default "Default" }}
      enableServiceLinks: false
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      nodeSelector: {{- merge (dict "kubernetes.io/os" "linux") (.Values.nodeSelector | default dict) | toYaml | nindent 8 }}
      {{- with include "ballast.affinity" . }}
      affinity: {{- . | nindent 8 }}
      {{- end }}
      tolerations:
        - {key: CriticalAddonsOnly, operator: Exists}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: node-role.kubernetes.io/master, operator: Exists}
        # These last until an addon runs: the CNI, or the cloud's controller.
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoSchedule}
        - {key: node.kubernetes.io/network-unavailable, operator: Exists}
        - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
        - {key: node.cilium.io/agent-not-ready, operator: Exists}
        # The pod leaves a node that stays broken. Five minutes is time enough to install a CNI, or else it starts again.
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
        {{- with .Values.tolerations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
        {{- if $pvc.enabled }}
        fsGroup: 65532
        {{- end }}
        {{- with .Values.seLinuxOptions }}
        seLinuxOptions: {{- toYaml . | nindent 10 }}
        {{- end }}
      {{- if not $pvc.enabled }}
      # The kubelet makes a hostPath for root, and fsGroup does not apply to one.
      initContainers:
        - name: own-data-dir
          image: {{ include "ballast.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy | default "IfNotPresent" }}
          args: [own-data-dir, /var/lib/ballast, "65532:65532"]
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL], add: [CHOWN]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/ballast}
      {{- end }}
      containers:
        - name: operator
          image: {{ include "ballast.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy | default "IfNotPresent" }}
          args:
            - --namespace={{ .Release.Namespace }}
            - --data-dir=/var/lib/ballast
            # Even one replica needs it: a pod on an unreachable node may still be running.
            - --leader-elect=true
            - --history-addr=127.0.0.1:{{ int .Values.ports.history }}
            - --metrics-addr={{ include "ballast.metricsAddress" . }}
            - --health-addr={{ include "ballast.healthHost" . }}:{{ int .Values.ports.health }}
            - {{ print "--probe-image=" (include "ballast.image" .) | quote }}
            {{- range .Values.imagePullSecrets }}
            - {{ print "--probe-pull-secrets=" .name | quote }}
            {{- end }}
            {{- with toString (dig "history" "copySize" "" .Values.AsMap) }}
            - {{ print "--history-copy-size=" . | quote }}
            {{- end }}
            {{- with .Values.clusterName }}
            - {{ print "--cluster-name=" . | quote }}
            {{- end }}
            {{- with .Values.concurrency }}
            - --concurrency={{ int . }}
            {{- end }}
          env: {{- include "ballast.env" . | nindent 12 }}
          ports:
            - {name: metrics, containerPort: {{ int .Values.ports.metrics }}, protocol: TCP}
            - {name: health, containerPort: {{ int .Values.ports.health }}, protocol: TCP}
          livenessProbe:
            {{- include "ballast.probe" (dict "root" . "path" "/healthz") | nindent 12 }}
            failureThreshold: 6
          readinessProbe:
            {{- include "ballast.probe" (dict "root" . "path" "/readyz") | nindent 12 }}
            periodSeconds: 5
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: data, mountPath: /var/lib/ballast}
            {{- if .Values.caConfigMap }}
            - {name: ca, mountPath: /etc/ballast/ca, readOnly: true}
            {{- end }}
      volumes:
        - name: data
          {{- if $pvc.enabled }}
          persistentVolumeClaim:
            claimName: {{ $pvc.existingClaim | default "ballast" | quote }}
          {{- else }}
          hostPath:
            path: {{ required "storage.hostPath is needed unless storage.pvc.enabled is true" .Values.storage.hostPath | quote }}
            type: DirectoryOrCreate
          {{- end }}
        {{- with .Values.caConfigMap }}
        - name: ca
          configMap:
            name: {{ quote . }}
        {{- end }}
