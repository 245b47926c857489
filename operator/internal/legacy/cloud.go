package legacy

import (
	"fmt"
	"slices"
	"strings"
)

const (
	cloud         = values + "cloud"
	clusterName   = values + "clusterName"
	autoDiscovery = values + "autoDiscovery"
	awsRegion     = values + "aws.region"
	extraEnv      = values + "extraEnv"
)

// azureEnv holds the variables that the chart's own Secret supplies.
var azureEnv = []string{"ARM_CLIENT_ID", "ARM_CLIENT_SECRET", "ARM_RESOURCE_GROUP", "ARM_SUBSCRIPTION_ID", "ARM_TENANT_ID"}

// awsHolds reports whether a running cluster autoscaler has a param's value in another place than the chart would put it.
func awsHolds(spec tree, path string, asked any) bool {
	switch path {
	case clusterName:
		return strings.Contains(fmt.Sprint(get(spec, autoDiscovery)), fmt.Sprint(asked))
	case awsRegion:
		env, _ := get(spec, extraEnv).([]any)
		return slices.ContainsFunc(env, func(item any) bool { return same(item, tree{"name": "AWS_REGION", "value": asked}) })
	}
	return false
}

// withAWS makes a change reach those other places.
func withAWS(changes, spec tree, last record) {
	if changes[awsRegion] != nil {
		dropEnv(spec, "AWS_REGION")
	}
	name, _ := changes[clusterName].(string)
	old, _ := last.Spec[clusterName].(string)
	if name == "" || old == "" || !awsHolds(spec, clusterName, old) {
		return
	}
	rules, _ := get(spec, autoDiscovery).([]any)
	for i, rule := range rules {
		rules[i] = strings.ReplaceAll(fmt.Sprint(rule), old, name)
	}
	delete(changes, clusterName)
}

// useAzureSecret points an autoscaler that was found with credentials of its own at the chart's Secret.
// Its variables would win over that Secret, and its patches may keep the chart's envFrom out.
func useAzureSecret(spec tree) {
	if get(spec, extraEnv) == nil && get(spec, values+"envFromSecret") == nil {
		return
	}
	dropEnv(spec, azureEnv...)
	env, _ := get(spec, extraEnv).([]any)
	for _, name := range azureEnv {
		env = append(env, tree{"name": name, "valueFrom": tree{"secretKeyRef": tree{"name": "cluster-autoscaler-cloud", "key": name}}})
	}
	set(spec, extraEnv, env)
}

func dropEnv(spec tree, names ...string) {
	if env, ok := get(spec, extraEnv).([]any); ok {
		set(spec, extraEnv, slices.DeleteFunc(env, func(item any) bool {
			variable, _ := item.(tree)
			return slices.Contains(names, fmt.Sprint(variable["name"]))
		}))
	}
}
