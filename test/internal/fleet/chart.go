package fleet

import (
	"strings"

	"ballast.sh/ballast/test/internal/chartrepo"
)

const manifest = `apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  message: {{ .Values.message }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    app: {{ .Release.Name }}
  ports:
  - {name: http, port: 80, targetPort: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: 0
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
      - name: app
        image: registry.example/app:1.0.0
        ports:
        - {name: http, containerPort: 8080}
        envFrom:
        - configMapRef:
            name: {{ .Release.Name }}
`

// Chart is a ServiceAccount, a ConfigMap, a Service and a Deployment at 0 replicas, each named for the release.
// Its one value, message, goes into the ConfigMap.
func Chart() chartrepo.Files {
	return chartrepo.Files{"templates/all.yaml": manifest, "values.yaml": "message: installed\n"}
}

// Manifest is what Chart renders for a release, with its default values.
func Manifest(release string) string {
	return strings.NewReplacer("{{ .Release.Name }}", release, "{{ .Values.message }}", "installed").Replace(manifest)
}
