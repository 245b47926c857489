package preview

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/auth/rbac/validation"
	"k8s.io/utils/ptr"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/object"
	"ballast.sh/ballast/operator/internal/core/rollout"
)

// risk is what is wrong with one object. Its details may come from a secret value, so they are not always shown.
type risk struct {
	reason, summary string
	details         []string
}

// findRisks warns of the kinds of change that have caused outages. A failed read becomes a NotCompared warning.
func (c *Cluster) findRisks(ctx context.Context, f *forecast, render *rollout.Render, minor int) (findings []Finding) {
	for _, manifest := range render.Objects {
		risks := slices.Concat(retiredLabels(manifest, minor), c.kubeProxySkew(ctx, manifest, minor))
		if compare := comparisonFor(manifest, f.View.Addon.Status.Yielded, f.Head == nil); compare != nil {
			var live []byte
			if found, err := f.session.Find(ctx, manifest.ID, true); found != nil {
				live = found.JSON
			} else if err != nil && c.Client.APIs().Serves(manifest.ID) {
				findings = append(findings, finding(Warning, "NotCompared", manifest.ObjectRef, "%s", err))
				continue
			}
			risks = append(risks, compare(live, manifest.JSON)...)
		}
		wasMasked := f.Head != nil && f.Head.Masked
		findings = append(findings, warnOf(manifest, risks, render.Secret || wasMasked)...)
	}
	return append(findings, c.rolledBackBefore(f)...)
}

func warnOf(manifest object.Manifest, risks []risk, masked bool) (findings []Finding) {
	const listed = 5
	for _, r := range risks {
		if len(r.details) > listed {
			r.details = append(r.details[:listed], "and more")
		}
		if len(r.details) > 0 && !masked {
			r.summary += ": " + strings.Join(r.details, "; ")
		}
		findings = append(findings, finding(Warning, r.reason, manifest.ObjectRef, "%s %s", manifest, r.summary))
	}
	return findings
}

// comparisonFor returns what compares an object's live JSON, which is nil if there is none, with its render.
func comparisonFor(m object.Manifest, yielded []v1.YieldedField, isInstall bool) func(live, next []byte) []risk {
	reachesSystem := m.Namespace == "" || m.Namespace == metav1.NamespaceSystem
	overSystem := m.Group == rbacv1.GroupName && reachesSystem
	yieldsResources := slices.ContainsFunc(yielded, func(y v1.YieldedField) bool {
		return y.Object == m.ObjectRef && strings.Contains(y.Path, "].resources")
	})
	switch {
	case m.IsWorkload() && !yieldsResources:
		return loweredResources
	case overSystem && strings.HasSuffix(m.Kind, "Role"):
		return widerRole
	case overSystem && isInstall:
		return newSubjectsOfAdopted
	case overSystem:
		return newSubjects
	case m.Group == admissionv1.GroupName && strings.HasSuffix(m.Kind, "WebhookConfiguration"):
		return failClosedWebhooks
	}
	return nil
}

// decode leaves empty what does not fit. The dry run reports that.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}

func riskIf(details []string, reason, summary string) []risk {
	if details == nil {
		return nil
	}
	return []risk{{reason, summary, details}}
}

func loweredResources(live, next []byte) []risk {
	type workload struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
	var lowered []string
	before := decode[workload](live).Spec.Template.Spec.Containers
	for _, container := range decode[workload](next).Spec.Template.Spec.Containers {
		i := slices.IndexFunc(before, func(c corev1.Container) bool { return c.Name == container.Name })
		if i < 0 {
			continue
		}
		was, now := before[i].Resources, container.Resources
		for _, name := range slices.Sorted(maps.Keys(now.Limits)) {
			if from, had := was.Limits[name]; !had {
				lowered = append(lowered, fmt.Sprintf("%s gets a %s limit of %s", container.Name, name, new(now.Limits[name])))
			} else if from.Cmp(now.Limits[name]) > 0 {
				lowered = append(lowered, fmt.Sprintf("the %s limit of %s, from %s to %s", name, container.Name, &from, new(now.Limits[name])))
			}
		}
		for _, name := range slices.Sorted(maps.Keys(now.Requests)) {
			if from := was.Requests[name]; from.Cmp(now.Requests[name]) > 0 {
				lowered = append(lowered, fmt.Sprintf("the %s request of %s, from %s to %s", name, container.Name, &from, new(now.Requests[name])))
			}
		}
	}
	return riskIf(lowered, "ResourcesLowered", "gets lower resource requests or limits than it has now")
}

// widerRole leaves a new role to the warning about its binding.
func widerRole(live, next []byte) []risk {
	if live == nil {
		return nil
	}
	var added []string
	_, uncovered := validation.Covers(decode[rbacv1.Role](live).Rules, decode[rbacv1.Role](next).Rules)
	for _, rule := range uncovered {
		added = append(added, strings.Join(slices.Concat(rule.Verbs, rule.Resources, rule.NonResourceURLs), " "))
	}
	return riskIf(slices.Compact(added), "NewGrant", "grants more permissions, which apply in kube-system")
}

// newSubjectsOfAdopted is silent on a binding that a first install creates. Nearly every addon has one, so that would tell nothing.
func newSubjectsOfAdopted(live, next []byte) []risk {
	if live == nil {
		return nil
	}
	return newSubjects(live, next)
}

func newSubjects(live, next []byte) []risk {
	var added []string
	was, now := decode[rbacv1.RoleBinding](live), decode[rbacv1.RoleBinding](next)
	for _, s := range now.Subjects {
		same := func(old rbacv1.Subject) bool {
			return old.Kind == s.Kind && old.Name == s.Name && old.Namespace == s.Namespace
		}
		if was.RoleRef.Name != now.RoleRef.Name || !slices.ContainsFunc(was.Subjects, same) {
			added = append(added, fmt.Sprintf("%s %s to %s %s", now.RoleRef.Kind, now.RoleRef.Name, s.Kind, s.Name))
		}
	}
	return riskIf(added, "NewGrant", "grants new permissions that apply in kube-system")
}

func failClosedWebhooks(live, next []byte) []risk {
	blocking := func(data []byte) (names []string) {
		for _, hook := range decode[admissionv1.ValidatingWebhookConfiguration](data).Webhooks {
			namespaces, err := metav1.LabelSelectorAsSelector(cmp.Or(hook.NamespaceSelector, &metav1.LabelSelector{}))
			// One that intercepts only custom resources cannot keep a pod from starting.
			builtin := slices.ContainsFunc(hook.Rules, func(rule admissionv1.RuleWithOperations) bool {
				return slices.ContainsFunc(rule.APIGroups, func(group string) bool {
					return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
				})
			})
			if ptr.Deref(hook.FailurePolicy, admissionv1.Fail) == admissionv1.Fail && builtin && err == nil &&
				namespaces.Matches(labels.Set{corev1.LabelMetadataName: metav1.NamespaceSystem}) {
				names = append(names, hook.Name)
			}
		}
		return names
	}
	var added []string
	for _, name := range blocking(next) {
		if !slices.Contains(blocking(live), name) {
			added = append(added, name)
		}
	}
	return riskIf(added, "FailClosedWebhook", "gets a webhook that blocks writes in kube-system whenever it is down")
}

// rolledBackBefore looks through the stored rollbacks, each of which has the inputs that it undid.
// A later success with those inputs clears the warning.
func (c *Cluster) rolledBackBefore(f *forecast) []Finding {
	if f.Head == nil || f.Inputs() == f.Head.Inputs {
		return nil
	}
	var ofChange, ofChart *rollout.Revision
	for _, number := range c.Store.Numbers(f.Name) {
		rev, err := c.Store.Get(f.Name, number)
		if err != nil {
			continue
		}
		if rev.Restores != nil && rev.Operation != rollout.Rollback {
			continue
		}
		var undone *rollout.Revision
		if rev.Operation == rollout.Rollback {
			undone = rev
		}
		if f.Inputs().Given(rev.Inputs, "") == rev.Inputs {
			ofChange = undone
		}
		_, held := rev.Hold["chart"]
		chartMayBeCause := held || undone == nil
		if chartMayBeCause && f.Inputs().Given(rev.Inputs, "").Archive == rev.Inputs.Archive {
			ofChart = undone
		}
	}
	what := "this same change"
	if ofChange == nil {
		what = "this version of the chart"
		ofChange = ofChart
	}
	if ofChange == nil {
		return nil
	}
	return []Finding{finding(Warning, "RolledBackBefore", v1.ObjectRef{}, "revision %d rolled back %s. %s", ofChange.Number, what, ofChange.Cause)}
}
