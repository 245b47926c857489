apiVersion: ballast.sh/v1
kind: Addon
metadata:
  name: coredns
spec:
  chart:
    name: coredns
