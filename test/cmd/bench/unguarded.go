package main

import v1 "ballast.sh/ballast/addons/api/v1"

// unguarded turns off the cluster's checks and the canary, whose waits Helm has nothing to set against.
func unguarded(spec v1.AddonSpec) v1.AddonSpec {
	spec.Checks = []v1.Check{{Name: v1.ClusterChecks, Skip: true}}
	spec.Canary = &v1.Canary{Skip: true}
	return spec
}
