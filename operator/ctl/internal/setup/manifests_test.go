package setup

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/process/datadir"
	"ballast.sh/ballast/operator/internal/version"
)

func rendered(t *testing.T, sets ...string) manifests {
	t.Helper()
	m, err := render(t.Context(), given(t, append(sets, "image.repository=r.example/b")...), "ballast-system", "v1.33.1-gke.100")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestByDefaultTheOperatorNeedsNoAddon(t *testing.T) {
	m := rendered(t)
	if !m.pod.HostNetwork || m.pod.DNSPolicy != corev1.DNSDefault || m.hostPath() == "" || m.pod.PriorityClassName != "system-cluster-critical" {
		t.Errorf("the pod depends on a CNI, DNS or storage class, or is not critical: %+v", m.pod)
	}
	for _, want := range []corev1.Toleration{
		{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
		{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300))},
		{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(60))},
	} {
		if !slices.ContainsFunc(m.pod.Tolerations, func(got corev1.Toleration) bool { return cmp.Equal(want, got) }) {
			t.Errorf("no toleration %+v", want)
		}
	}
	if first := m.pod.InitContainers[0]; first.Image != m.image() || first.Args[0] != datadir.Command {
		t.Errorf("the init container runs %s %q", first.Image, first.Args)
	}
}

func TestTheOperatorCanLeaveItsNode(t *testing.T) {
	m := rendered(t)
	for _, toleration := range m.pod.Tolerations {
		evicts := toleration.Key == corev1.TaintNodeNotReady || toleration.Key == corev1.TaintNodeUnreachable
		if evicts && toleration.Effect != corev1.TaintEffectNoSchedule && toleration.TolerationSeconds == nil {
			t.Errorf("it stays on a broken node for good: %+v", toleration)
		}
	}
	for _, volume := range m.pod.Volumes {
		if volume.EmptyDir != nil {
			t.Errorf("kubectl drain would refuse to evict it, for the emptyDir %s", volume.Name)
		}
	}
}

func TestTheTagFollowsAddonctlAndIsNotRecorded(t *testing.T) {
	m := rendered(t)
	if want := "r.example/b:" + version.String(); m.image() != want {
		t.Errorf("image %s, want %s", m.image(), want)
	}
	want := map[string]any{"version": "1", "values.yaml": "image:\n  repository: r.example/b\n"}
	if diff := cmp.Diff(want, m.record.Object["data"]); diff != "" {
		t.Error(diff)
	}
}

func TestUninstallKnowsEveryObjectOfTheChart(t *testing.T) {
	var got, want []string
	for _, object := range rendered(t, "replicas=2", "metrics.alerts.enabled=true", "metrics.podMonitor.enabled=true", "policies.require=digest").chart {
		if !isBallasts(object) {
			t.Errorf("%s lacks the label", describe(object))
		}
		got = append(got, object.GetKind()+" "+object.GetName())
	}
	for _, k := range removable {
		for _, name := range k.names() {
			want = append(want, k.kind+" "+name)
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Error(diff)
	}
}

func TestTheAPIServerIsNeverReachedThroughTheProxy(t *testing.T) {
	m := rendered(t, "apiServer.host=10.0.0.1", "proxy.http=http://old", "proxy.https=http://u:a$(b)@proxy", "proxy.noProxy=.corp",
		"env=[{name: HTTP_PROXY, value: mine}]")
	var got []string
	for _, variable := range m.pod.Containers[0].Env {
		got = append(got, variable.Name+"="+variable.Value)
	}
	want := []string{
		"POD_NAME=", "TMPDIR=/var/lib/ballast", "KUBERNETES_SERVICE_HOST=10.0.0.1", "KUBERNETES_SERVICE_PORT=6443",
		"HTTPS_PROXY=http://u:a$$(b)@proxy", "NO_PROXY=$(KUBERNETES_SERVICE_HOST),.corp", "HTTP_PROXY=mine",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestReplicasStayApartBesideAUsersAffinity(t *testing.T) {
	m := rendered(t, "replicas=2", "affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution=[{topologyKey: zone}]")
	var got []string
	for _, term := range m.pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		got = append(got, term.TopologyKey)
	}
	if diff := cmp.Diff([]string{"zone", corev1.LabelHostname}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for sets, want := range map[string]string{
		"image.repository=null":               "make image",
		"image.tag=7":                         "must be strings",
		"replica=2":                           "replica",
		"replicas=0":                          "replicas",
		"replicas=2 storage.pvc.enabled=true": "one replica",
		"storage.pvc.existingClaim=mine":      "storage.pvc.enabled",
		"storage.hostPath=/":                  "hostPath",
		"ports.health=19472":                  "must differ",
		"apiServer.host=10.0.0.1:6443":        "host",
		"resources.limit.memory=1Gi":          "resources.limit",
	} {
		t.Run(sets, func(t *testing.T) {
			t.Parallel()
			_, err := render(t.Context(), given(t, strings.Fields("image.repository=b "+sets)...), "ballast-system", "v1.34.3")
			if exit.CodeOf(err) != exit.Usage || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want wrong usage that mentions %q", err, want)
			}
		})
	}
}
