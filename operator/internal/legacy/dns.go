package legacy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	imageTag          = values + "image.tag"
	imageRepository   = values + "image.repository"
	corefile          = values + "corefile"
	extraConfig       = values + "extraConfig"
	clusterDomain     = values + "clusterDomain"
	autoscaler        = values + "autoscaler."
	autoscalerEnabled = autoscaler + "enabled"
	autoscalerTag     = autoscaler + "image.tag"
)

var (
	corefileParts = []string{corefile, extraConfig, clusterDomain}
	// The autoscaler's tags got their "v" after 1.8.6.
	bareAutoscalerTag = regexp.MustCompile(`^v1\.([0-7]\.\d+|8\.[0-6])$`)
	// These repositories end at CoreDNS 1.7.0. Later images are one level down.
	frozenRepositories = []string{"k8s.gcr.io/coredns", "registry.k8s.io/coredns"}
)

// addDNS adds what the table of params cannot say about CoreDNS and its autoscaler.
func (w *desiredSpec) addDNS(l Link) error {
	if w.Spec[imageTag] == "v1.7.1" {
		w.Spec[imageTag] = "v1.7.0" // as the old operator has it
	}
	if w.Spec[corefile] != nil {
		delete(w.Spec, extraConfig)
		delete(w.given, extraConfig)
	}
	w.tolerate(autoscaler+"tolerations", l.Driver.Tolerations)
	w.retained[autoscalerEnabled] = true
	w.retained[autoscalerTag] = true
	if l.Autoscaler != nil && !l.Autoscaler.Deleting() {
		if err := w.add(*l.Autoscaler, builtins[typeDNSAutoscaler], nil); err != nil {
			return fmt.Errorf("legacy Addon %s: %w", l.Autoscaler.Name, err)
		}
		w.Spec[autoscalerEnabled] = true
		w.given[autoscalerEnabled] = "type " + typeDNSAutoscaler
	}
	if tag, _ := w.Spec[autoscalerTag].(string); bareAutoscalerTag.MatchString(tag) {
		w.Spec[autoscalerTag] = tag[1:]
	}
	if l.DropsAutoscaler() {
		w.Spec[autoscalerEnabled] = false
		w.given[autoscalerEnabled] = "type " + typeDNSAutoscaler
	} else if l.Driver.tunesAutoscaler() {
		w.Spec[autoscalerEnabled] = true
	}
	return nil
}

// DropsAutoscaler reports whether the DNS autoscaler is being uninstalled, and CoreDNS is not.
func (l Link) DropsAutoscaler() bool {
	return l.Autoscaler != nil && l.Autoscaler.Deleting() && !l.Driver.tunesAutoscaler()
}

func (a Addon) tunesAutoscaler() bool {
	for name := range dnsAutoscalerParams {
		if a.Params[name] != "" {
			return true
		}
	}
	return false
}

// withDNS adds the further changes that CoreDNS's chart needs for the given ones to take effect.
func (w *desiredSpec) withDNS(changes, spec tree, replicas *int32) {
	if slices.ContainsFunc(corefileParts, func(path string) bool { _, changed := changes[path]; return changed }) {
		// The Corefile that was found running is a whole one, which no param can reach into.
		for _, path := range corefileParts {
			changes[path] = w.Spec[path]
		}
		if changes[corefile] != nil {
			changes[clusterDomain] = nil // the chart refuses a domain that a whole Corefile does not name
		}
	}
	for _, param := range dnsAutoscalerParams {
		if path := values + param.Path; changes[path] != nil && w.given[path] != "" && !same(changes[path], get(spec, path)) {
			changes[autoscalerEnabled] = true
			changes[autoscaler+"ladder"] = nil
		}
	}
	if same(changes[autoscalerEnabled], false) {
		dropAutoscalerPatches(spec)
		if replicas != nil {
			changes[values+"replicas"] = *replicas
		}
	}
	repository, _ := get(spec, imageRepository).(string)
	if changes[imageTag] != nil && slices.Contains(frozenRepositories, repository) && !sameTag(changes[imageTag], get(spec, imageTag)) {
		changes[imageRepository] = repository + "/coredns"
	}
}

// dropAutoscalerPatches removes those that a capture made: a patch whose target is not rendered fails the render.
func dropAutoscalerPatches(spec tree) {
	if patches, ok := spec["patches"].([]any); ok {
		spec["patches"] = slices.DeleteFunc(patches, func(item any) bool {
			patch, _ := item.(tree)
			name := get(patch, "target.name")
			isItsConfigMap := name != nil && same(name, get(spec, autoscaler+"configMap"))
			return isItsConfigMap || strings.HasSuffix(fmt.Sprint(name), "dns-autoscaler")
		})
	}
}

// corefileHolds reports whether a running Corefile already has what one of its params asks for.
func corefileHolds(spec tree, path string, value any) bool {
	running, _ := get(spec, corefile).(string)
	asked, _ := value.(string)
	words := func(text string) string { return " " + strings.Join(strings.Fields(text), " ") + " " }
	if path == corefile {
		return words(running) == words(asked)
	}
	return running != "" && strings.Contains(words(running), words(asked))
}
