package capture

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"ballast.sh/ballast/operator/internal/core/field"
)

// serverDefaults are values that the API server fills in, as JSON, by "parent.key" or by "key".
// One that is missing here costs a needless line in a patch, and nothing else.
var serverDefaults = map[string]string{
	"spec.dnsPolicy":                     `"ClusterFirst"`,
	"spec.internalTrafficPolicy":         `"Cluster"`,
	"spec.progressDeadlineSeconds":       `600`,
	"spec.restartPolicy":                 `"Always"`,
	"spec.revisionHistoryLimit":          `10`,
	"spec.schedulerName":                 `"default-scheduler"`,
	"spec.securityContext":               `{}`,
	"spec.sessionAffinity":               `"None"`,
	"spec.terminationGracePeriodSeconds": `30`,
	"spec.type":                          `"ClusterIP"`,
	"containers.resources":               `{}`,
	"terminationMessagePath":             `"/dev/termination-log"`,
	"terminationMessagePolicy":           `"File"`,
	"timeoutSeconds":                     `1`,
	"periodSeconds":                      `10`,
	"successThreshold":                   `1`,
	"failureThreshold":                   `3`,
	"httpGet.path":                       `"/"`,
	"httpGet.scheme":                     `"HTTP"`,
	"fieldRef.apiVersion":                `"v1"`,
	"defaultMode":                        `420`,
}

// withoutDefaults returns a copy of a node in which a live object and its manifest look alike.
func withoutDefaults(parent string, node any) any {
	switch typed := node.(type) {
	case []any:
		items := make([]any, len(typed))
		for i, item := range typed {
			items[i] = withoutDefaults(parent, item)
		}
		return items
	case field.Tree:
		tree := field.Tree{}
		for key, value := range typed {
			if !isDefault(parent, key, value) {
				tree[key] = withoutDefaults(key, canonical(parent, value))
			}
		}
		return tree
	}
	return node
}

func isDefault(parent, key string, value any) bool {
	text := string(field.JSON(value))
	// The server copies serviceAccountName into its older spelling.
	isCopy := parent == "spec" && key == "serviceAccount"
	return value == nil || isCopy || text == serverDefaults[key] || text == serverDefaults[parent+"."+key]
}

// canonical spells an amount of a resource as the server does.
func canonical(parent string, value any) any {
	if parent != "requests" && parent != "limits" {
		return value
	}
	var amount resource.Quantity
	if amount.UnmarshalJSON(field.JSON(value)) != nil {
		return value
	}
	return amount.String()
}
