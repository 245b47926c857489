apiVersion: v2
name: coredns
description: Cluster DNS, with an autoscaler that follows the cluster's size
version: 1.0.0
appVersion: 1.13.1
kubeVersion: ">=1.24.0-0"
home: https://coredns.io
