apiVersion: apps/v1
kind: Deployment
metadata: {name: pf9-addon-operator, namespace: pf9-addons}
spec:
  replicas: 1
  selector:
    matchLabels: {app: pf9-addon-operator}
  template:
    metadata:
      labels: {app: pf9-addon-operator}
    spec:
      containers: [{name: manager, image: "mirror.example/pf9-addon-operator:8.0.0"}]
