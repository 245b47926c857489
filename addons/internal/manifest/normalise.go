package manifest

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// serverSet is metadata that comes along when a chart copies an object, and that only the server may set.
var serverSet = []string{"creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid"}

// controllerSet are the annotations that come along too, in which Kubernetes counts a workload's revisions.
var controllerSet = []string{"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation"}

func (d Draft) normalise() error {
	delete(d.Fields, "status")
	for _, key := range serverSet {
		delete(child(d.Fields, "metadata"), key)
	}
	for _, key := range controllerSet {
		delete(child(d.Fields, "metadata", "annotations"), key)
	}
	for _, holder := range append(d.templates(), d.Fields) {
		dropEmptyMetadata(child(holder, "metadata"))
	}
	spec := child(d.Fields, "spec")
	switch ref := d.Ref(); ref.Group + "/" + ref.Kind {
	case "/Secret":
		return foldStringData(d.Fields)
	case "rbac.authorization.k8s.io/ClusterRole":
		if d.Fields["aggregationRule"] != nil {
			delete(d.Fields, "rules")
		}
	case "admissionregistration.k8s.io/MutatingWebhookConfiguration",
		"admissionregistration.k8s.io/ValidatingWebhookConfiguration":
		for _, webhook := range items(d.Fields, "webhooks") {
			dropPlaceholderCA(child(webhook, "clientConfig"))
		}
	case "apiextensions.k8s.io/CustomResourceDefinition":
		dropPlaceholderCA(child(spec, "conversion", "webhook", "clientConfig"))
	case "apiregistration.k8s.io/APIService":
		dropPlaceholderCA(spec)
	}
	return d.Deduplicate()
}

// templates lists the nested objects of a built-in kind that have metadata of their own. The pod template comes first.
func (d Draft) templates() []Fields {
	spec := child(d.Fields, "spec")
	switch ref := d.Ref(); ref.Group + "/" + ref.Kind {
	case "/Pod":
		return []Fields{d.Fields}
	case "/PodTemplate":
		return []Fields{child(d.Fields, "template")}
	case "/ReplicationController", "apps/DaemonSet", "apps/Deployment", "apps/ReplicaSet", "apps/StatefulSet", "batch/Job":
		return append([]Fields{child(spec, "template")}, items(spec, "volumeClaimTemplates")...)
	case "batch/CronJob":
		return []Fields{child(spec, "jobTemplate", "spec", "template"), child(spec, "jobTemplate")}
	}
	return nil
}

func dropEmptyMetadata(meta Fields) {
	for _, key := range []string{"labels", "annotations"} {
		entries, isMap := meta[key].(Fields)
		isEmpty := isMap && len(entries) == 0
		if meta[key] == nil || isEmpty {
			delete(meta, key)
		}
	}
}

// foldStringData does what the server would. It never stores stringData, so it cannot tell when a key leaves.
func foldStringData(secret Fields) error {
	plain, isMap := secret["stringData"].(Fields)
	if !isMap && secret["stringData"] != nil {
		return errors.New("stringData is not a map")
	}
	delete(secret, "stringData")
	if len(plain) > 0 && secret["data"] == nil {
		secret["data"] = Fields{}
	}
	for _, key := range slices.Sorted(maps.Keys(plain)) {
		value, isText := plain[key].(string)
		data := child(secret, "data")
		switch {
		case data == nil:
			return errors.New("data is not a map")
		case !isText && plain[key] != nil:
			return fmt.Errorf("stringData key %s is not a string; quote it in the template", key)
		}
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	return nil
}

// placeholder matches what charts write where an injector is to put the certificate.
var placeholder = regexp.MustCompile(
	`(?i)^\s*(|\\n|\$[{(]?\w+[})]?|<.*>|.{0,20}(placeholder|change.?me|replace).{0,40})\s*$`)

func dropPlaceholderCA(holder Fields) {
	bundle := text(holder, "caBundle")
	decoded, err := base64.StdEncoding.DecodeString(bundle)
	isEncoded := err == nil && placeholder.Match(decoded)
	if placeholder.MatchString(bundle) || isEncoded {
		delete(holder, "caBundle")
	}
}
