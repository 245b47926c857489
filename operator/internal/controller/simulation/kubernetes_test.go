package simulation

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/controller"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/problem"
	"ballast.sh/ballast/operator/internal/kube"
	"ballast.sh/ballast/store"
)

// controlPlane stands in front of a world's server, and answers with any version of Kubernetes.
type controlPlane struct {
	world   *world
	version string
}

func (w *world) newControlPlane() *controlPlane {
	c := &controlPlane{world: w, version: "v1.34.0"}
	w.equip = func(outside *controller.World) {
		outside.Client = must(kube.NewClient(&rest.Config{Host: "http://simulated", Transport: c, QPS: -1}))
	}
	w.startOperator()
	return c
}

func (c *controlPlane) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path == "/version" {
		return respond(field.JSON(field.Tree{"gitVersion": c.version}), nil), nil
	}
	return c.world.RoundTrip(r)
}

// answerAs has the operator read the version again, by an edit of a CRD. In a real cluster a broken watch does that.
func (c *controlPlane) answerAs(version string) {
	c.world.logf("the server's version becomes %s", version)
	c.version = version
	c.world.edit(kube.CRD("addons.ballast.sh"), "", func(crd field.Tree) {
		field.Set(crd, field.Named("metadata", "annotations", "version"), version)
	})
}

func (c *controlPlane) moveTo(version string) {
	c.answerAs(version)
	c.world.wait(40 * time.Second)
}

// plan gives an addon an entry for each pair of a range and an image.
func (a *addon) plan(pairs ...string) {
	a.logf("spec.kubernetes becomes %q", pairs)
	a.editSpec(func(spec *v1.AddonSpec) {
		spec.Values = &runtime.RawExtension{Raw: field.JSON(values{Image: broken, Colour: "red"})}
		spec.Kubernetes = nil
		for pair := range slices.Chunk(pairs, 2) {
			image := &runtime.RawExtension{Raw: field.JSON(field.Tree{"image": pair[1]})}
			spec.Kubernetes = append(spec.Kubernetes, v1.KubernetesEntry{Version: pair[0], Values: image})
		}
	})
	a.wait(40 * time.Second)
}

func (a *addon) wantRevision(want int64) {
	if got := a.status().Revision; got != want {
		a.failf("it has revision %d, want %d", got, want)
	}
}

// lastEvent returns the place in the log of an addon's last event of a type.
func (a *addon) lastEvent(kind store.Type) (last int) {
	for i, e := range a.log.events {
		if e.Addon == a.name && e.Type == kind {
			last = i
		}
	}
	return last
}

func (a *addon) lastCause() string { return a.log.events[a.lastEvent(store.RevisionStarted)].Cause }

const imageFor34, imageFor35 = good + "-34", good + "-35"

// tellsOfKubernetes plays a story on an addon that runs its entry for 1.34.
func tellsOfKubernetes(t *testing.T, story func(web *addon, servers *controlPlane)) {
	t.Helper()
	tellsOfTwo(t, func(web, _ *addon) {
		servers := web.newControlPlane()
		web.plan("1.34", imageFor34)
		web.wantImage(imageFor34)
		story(web, servers)
	})
}

func TestAddonsFollowKubernetesInTheOrderOfTheirDependencies(t *testing.T) {
	tellsOfKubernetes(t, func(web *addon, servers *controlPlane) {
		dns := web.named("dns")
		dns.plan("1.34", imageFor34, "1.35", imageFor35)
		web.setDependencies(dns)
		web.plan("1.34", imageFor34, "1.35", imageFor35)
		servers.moveTo("v1.34.1")
		web.wantRevision(1)

		servers.moveTo("v1.35.0-eks-1")
		for _, a := range []*addon{dns, web} {
			a.wantImage(imageFor35)
			a.wantReason("Healthy")
			want := `Kubernetes went from v1.34.0 to v1.35.0-eks-1, so the entry "1.35" of spec.kubernetes applies. ` +
				"The values changed: image in spec.kubernetes."
			if !strings.HasPrefix(a.lastCause(), want) {
				a.failf("the cause is %q", a.lastCause())
			}
		}
		if web.lastEvent(store.RevisionStarted) < dns.lastEvent(store.Healthy) {
			web.failf("it started before its dependency was healthy")
		}
		web.restarts()

		web.plan("1.34", imageFor34, "1.35", good+"-edited")
		if strings.Contains(web.lastCause(), "Kubernetes went") {
			web.failf("the cause of an edit is %q", web.lastCause())
		}
	})
}

func TestAnAddonFollowsKubernetesOnlyOnceItIsUnfrozen(t *testing.T) {
	tellsOfKubernetes(t, func(web *addon, servers *controlPlane) {
		web.plan("1.34", imageFor34, "1.35", imageFor35)
		web.freeze(aWhile)
		servers.moveTo("v1.35.0")
		web.wantReason("Deferred")
		web.wantImage(imageFor34)
		web.wait(aWhile)
		web.wantImage(imageFor35)
	})
}

func TestServersOfTwoVersionsMakeOneRevisionWhereverTheOperatorCrashes(t *testing.T) {
	for write := 1; write <= 6; write++ {
		tellsOfKubernetes(t, func(web *addon, servers *controlPlane) {
			// An addon with sources waits a moment before any revision, in which its status is written anyway.
			web.editSpec(func(spec *v1.AddonSpec) { spec.ValuesFrom = nil })
			web.plan("1.34", imageFor34, "1.35", imageFor35)
			web.crashAt = web.writes + write
			web.crashAfter = true
			servers.answerAs("v1.35.0")
			web.watches.deliverAll()
			web.controller.StepDiscovery(t.Context())
			servers.moveTo("v1.34.0") // The next operator reaches an old server.
			for _, version := range []string{"v1.35.0", "v1.34.0", "v1.35.0"} {
				servers.moveTo(version)
				web.wantImage(imageFor35)
				web.wantRevision(3)
			}
		})
	}
}

func TestAnAddonWithNoEntryStaysAndIsRepaired(t *testing.T) {
	tellsOfKubernetes(t, func(web *addon, servers *controlPlane) {
		servers.moveTo("v1.35.0")
		web.wantReason(problem.Unsupported)
		if !web.says(v1.ConditionUnsupported) || !web.says(v1.ConditionAvailable) || web.count(store.Stalled) != 1 {
			web.failf("the conditions are %+v, after %d stalls", web.status().Conditions, web.count(store.Stalled))
		}
		web.wantRevision(1)
		web.wantRepair()
		web.restarts()
		web.wantRepair()

		dns := web.named("dns")
		dns.plan("1.34", imageFor34)
		dns.wantReason(problem.Unsupported)
		dns.wantImage("")

		web.plan("1.34", imageFor34, "1.35", imageFor35)
		web.wantImage(imageFor35)
		if web.says(v1.ConditionUnsupported) {
			web.failf("it is still Unsupported")
		}
	})
}

func TestAnUnreadableVersionIsNotAnUnsupportedOne(t *testing.T) {
	tellsOfKubernetes(t, func(web *addon, servers *controlPlane) {
		servers.moveTo("unknown")
		web.wantReason(problem.VersionUnknown)
		if web.says(v1.ConditionUnsupported) {
			web.failf("it is Unsupported")
		}
		web.wantRepair()
		servers.moveTo("v1.34.0")
		web.wantReason("Healthy")
		web.wantRevision(1)
	})
}

func TestAnEntryThatWasRolledBackStaysUndoneUntilItChanges(t *testing.T) {
	tellsOfKubernetes(t, func(web *addon, servers *controlPlane) {
		web.plan("1.34", imageFor34, "1.35", broken)
		servers.moveTo("v1.35.0")
		web.wait(2 * timeout)
		web.wantReason(problem.RolledBack)
		web.restarts()

		servers.moveTo("v1.35.1")
		web.plan("1.35", broken, "1.36", good+"-36")
		web.wantRevision(3)
		web.setPassword("password-1")
		web.wait(40 * time.Second)
		if !web.hasCurrentPassword() {
			web.failf("the password has not changed")
		}
		web.wantImage(imageFor34)

		web.plan("1.35", imageFor35)
		web.wantImage(imageFor35)
		web.wantReason("Healthy")
	})
}

// signedReleases is a repository that has any version of the chart, of which the maker has signed all but 3.0.0.
type signedReleases struct{ chart }

func (signedReleases) Fetch(_ context.Context, spec v1.Chart, _ map[string][]byte) (addons.Archive, error) {
	return addons.Archive{Name: "app", Version: spec.Version, Digest: "sha256:" + spec.Version}, nil
}

func (signedReleases) Verify(_ context.Context, in addons.VerifyInput) (string, error) {
	if in.Chart.Version != in.Archive.Version || in.Archive.Version == "3.0.0" {
		return "", &addons.Error{Reason: "SignatureInvalid", Err: errors.New("nobody has signed it")}
	}
	return "maker", nil
}

func TestTheChartOfAnEntryNeedsItsOwnSignature(t *testing.T) {
	tellsOfTwo(t, func(web, _ *addon) {
		servers := web.newControlPlane()
		connect := web.equip
		web.equip = func(outside *controller.World) {
			connect(outside)
			outside.Fetcher = signedReleases{}
		}
		web.startOperator()
		web.setValues(values{Image: good, Colour: "red"})
		web.editSpec(func(spec *v1.AddonSpec) {
			spec.Chart.Version = "1.0.0"
			spec.Chart.Verify = &v1.Verification{Provider: v1.SignatureCosign, MatchOIDCIdentity: []v1.OIDCIdentity{{Issuer: "a", Subject: "maker"}}}
			spec.Kubernetes = []v1.KubernetesEntry{{Version: "1.34"}, {Version: "1.35", ChartVersion: "2.0.0"}, {Version: "1.36", ChartVersion: "3.0.0"}}
		})
		web.wait(40 * time.Second)
		servers.moveTo("v1.35.0")
		web.wantReason("Healthy")
		servers.moveTo("v1.36.0")
		web.wantReason("SignatureInvalid")
		web.wantRevision(2)
	})
}
