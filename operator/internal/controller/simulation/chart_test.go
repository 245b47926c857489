package simulation

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/kube"
)

const namespace, operatorNamespace = "apps", "ballast-system"

// These have the same name in every release of the chart.
var (
	crdID    = kube.CRD("widgets.example.com")
	sharedID = object.Core("ConfigMap", namespace, "shared")
)

// release names the objects that one addon has to itself.
type release struct {
	name                                              string
	deployment, settings, login, service, job, widget object.ID
	serviceIP                                         string
}

func releaseOf(name string) release {
	return release{
		name:       name,
		deployment: object.Named("apps/v1", "Deployment", namespace, name),
		settings:   object.Core("ConfigMap", namespace, name+"-settings"),
		login:      object.Core("Secret", namespace, name+"-login"),
		service:    object.Core("Service", namespace, name),
		job:        object.Named("batch/v1", "Job", namespace, name+"-once"),
		widget:     object.Named("example.com/v1", "Widget", namespace, name),
		serviceIP:  fmt.Sprint("10.96.0.", 5+slices.Index(addonNames, name)),
	}
}

// values are the chart's. An image says how its pods behave: see pods_test.go.
type values struct {
	Image  string `json:"image"`
	Colour string `json:"colour"`
	// Extra names one more ConfigMap, so that a later revision has something to prune.
	Extra string `json:"extra,omitempty"`
	// Hook is the image of the hooks, and Job that of a plain Job with a TTL. Without one there is none.
	Hook string `json:"hook,omitempty"`
	Job  string `json:"job,omitempty"`
	// Checks, Trial and Soak have the chart bring those.
	Checks bool `json:"checks,omitempty"`
	Trial  bool `json:"trial,omitempty"`
	Soak   bool `json:"soak,omitempty"`
	// CRDVersions is how many versions the CRD in the crds folder has. With none, there is neither the CRD nor a Widget.
	CRDVersions int `json:"crdVersions,omitempty"`
	// Shared has the chart bring the ConfigMap that moves between addons.
	Shared bool `json:"shared,omitempty"`
	// Password comes from a Secret.
	Password string `json:"password,omitempty"`
}

// forbidden is the colour that the cluster's webhook denies.
const forbidden = "forbidden"

// chart stands in for the repository and the renderer.
type chart struct{}

func (chart) Fetch(context.Context, v1.Chart, map[string][]byte) (addons.Archive, error) {
	return addons.Archive{Name: "app", Version: "1.0.0", Digest: "sha256:1"}, nil
}

func (c chart) Refetch(ctx context.Context, spec v1.Chart, credentials map[string][]byte) (addons.Archive, error) {
	return c.Fetch(ctx, spec, credentials)
}

// Verify knows one signer, the maker.
func (chart) Verify(_ context.Context, in addons.VerifyInput) (string, error) {
	if in.Chart.Verify.MatchOIDCIdentity[0].Subject != "maker" {
		return "", &addons.Error{Reason: "SignatureInvalid", Err: errors.New("another has signed it")}
	}
	return "maker", nil
}

func (chart) Render(_ context.Context, in addons.Input) (addons.Output, error) {
	var v values
	if err := json.Unmarshal(in.Values, &v); err != nil {
		return addons.Output{}, err
	}
	r := releaseOf(in.ReleaseName)
	return addons.Output{Objects: r.renderObjects(v), Hooks: r.renderHooks(v), Secret: in.Secret}, nil
}

func (r release) renderObjects(v values) (objects []addons.Object) {
	add := func(id object.ID, tree field.Tree) {
		if id != crdID && !id.IsJob() {
			field.Set(tree, field.Named("metadata", "labels", "helm.sh/chart"), strings.ReplaceAll("app-"+v.Image, ":", "-"))
		}
		objects = append(objects, rendered(id, tree))
	}
	if v.CRDVersions > 0 {
		add(crdID, renderCRD(v.CRDVersions))
	}
	add(r.login, field.Tree{"data": field.Tree{"password": base64.StdEncoding.EncodeToString([]byte(v.Password))}})
	add(r.settings, field.Tree{"data": field.Tree{"colour": v.Colour}})
	if v.Extra != "" {
		add(object.Core("ConfigMap", namespace, r.name+"-"+v.Extra), field.Tree{})
	}
	if v.Shared {
		add(sharedID, field.Tree{"data": field.Tree{"from": r.name}})
	}
	add(r.service, field.Tree{"spec": field.Tree{
		"clusterIP": r.serviceIP, "selector": field.Tree{"app": r.name}, "ports": []any{field.Tree{"port": 80}},
	}})
	add(r.deployment, r.renderDeployment(v))
	if v.Job != "" {
		job := r.renderWorkload(v.Job)
		field.Set(job, object.TTL, 0)
		add(r.job, job)
	}
	if v.CRDVersions > 0 {
		add(r.widget, field.Tree{})
	}
	return objects
}

func (r release) renderDeployment(v values) field.Tree {
	tree := r.renderWorkload(v.Image)
	field.Set(tree, object.Replicas, 2)
	annotate := func(wanted bool, key, value string) {
		if wanted {
			field.Set(tree, field.Named("metadata", "annotations", key), value)
		}
	}
	annotate(v.Checks, v1.ChecksAnnotation, fmt.Sprintf("[{name: answers, http: {service: %s}, every: 1m}]", r.name))
	annotate(v.Trial, v1.TrialAnnotation, "true")
	annotate(v.Soak, v1.SoakAnnotation, "3s")
	return tree
}

func (r release) renderWorkload(image string) field.Tree {
	return field.Tree{"spec": field.Tree{
		"selector": field.Tree{"matchLabels": field.Tree{"app": r.name}},
		"template": field.Tree{
			"metadata": field.Tree{"labels": field.Tree{"app": r.name}},
			"spec": field.Tree{
				"containers": []any{field.Tree{"name": "main", "image": image}},
				"volumes":    []any{field.Tree{"configMap": field.Tree{"name": r.settings.Name}}},
			},
		},
	}}
}

func (r release) renderHooks(v values) []addons.Hook {
	if v.Hook == "" {
		return nil
	}
	hook := func(image string, events ...string) addons.Hook {
		id := object.Named("batch/v1", "Job", namespace, strings.Join([]string{r.name, events[0], v.Colour}, "-"))
		return addons.Hook{
			Object: rendered(id, r.renderWorkload(image)), Events: events, DeletePolicies: []string{"before-hook-creation", "hook-succeeded"},
		}
	}
	return []addons.Hook{hook(v.Hook, "pre-upgrade", "pre-install"), hook(good, "post-upgrade"), hook(good, "pre-delete")}
}

func renderCRD(count int) field.Tree {
	var versions []any
	for i := range count {
		versions = append(versions, field.Tree{
			"name": fmt.Sprint("v", i+1), "served": true, "storage": i == 0,
			"schema": field.Tree{"openAPIV3Schema": field.Tree{"type": "object"}},
		})
	}
	return field.Tree{"spec": field.Tree{
		"group": "example.com", "scope": "Namespaced", "names": field.Tree{"kind": "Widget", "plural": "widgets"}, "versions": versions,
	}}
}

func crdVersions(crd field.Tree) int { return len(field.At[[]any](crd, "spec", "versions")) }

func rendered(id object.ID, tree field.Tree) addons.Object {
	tree["apiVersion"] = id.APIVersion
	tree["kind"] = id.Kind
	field.Set(tree, field.Named("metadata", "name"), id.Name)
	if id.Namespace != "" {
		field.Set(tree, field.Named("metadata", "namespace"), id.Namespace)
	}
	return addons.Object{Ref: id.ObjectRef, APIVersion: id.APIVersion, JSON: field.JSON(tree), Early: id == crdID}
}
