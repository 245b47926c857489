apiVersion: v1
data:
  values.yaml: |
    image:
      repository: registry.example.com/ballast
      tag: v1
    podLabels:
      example.com/team: platform
    proxy:
      https: http://proxy.example.com:3128
    replicas: 2
    storage:
      hostPath: /data/ballast
  version: "1"
kind: ConfigMap
metadata:
  labels:
    app.kubernetes.io/name: ballast
  name: ballast-install
