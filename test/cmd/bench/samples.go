package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/poll"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/tools"
)

const (
	samplesNamespace = "samples"
	// settleTime is longer than a child process waits for more work.
	settleTime = 15 * time.Second
	// samplesTimeout ends a run whose charts cannot become Ready together.
	samplesTimeout = 2 * time.Minute
)

// Each chart is packed as both versions. Most charts label their objects with it, so the upgrade rewrites them.
var sampleVersions = [2]string{"1.0.0", "2.0.0"}

// samples are real charts, in a repository on loopback.
type samples struct {
	dir, url, helm string
	// values holds each chart's file of values, by the chart's name.
	values map[string]string
}

// measureSamples installs and upgrades real charts all at once, three ways, each in a new cluster.
func measureSamples(ctx context.Context, s settings, found figures) (err error) {
	all := samples{values: map[string]string{}}
	if all.dir, err = os.MkdirTemp("", "ballast-bench-charts-"); err != nil {
		return err
	}
	defer os.RemoveAll(all.dir)
	server := httptest.NewServer(http.FileServer(http.Dir(all.dir)))
	defer server.Close()
	all.url = server.URL
	if err := all.pack(ctx, s.charts); err != nil {
		return err
	}
	for _, measure := range []func(context.Context, *rig, figures) error{all.withBallast, all.withHelm, all.withBareApplies} {
		err := withRig(ctx, s, func(r *rig) error {
			if _, err := r.newFleet(ctx, samplesNamespace, 0); err != nil {
				return err
			}
			return measure(ctx, r, found)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// pack takes the folder's charts, but for those whose notes say that they cannot become Ready here.
func (s *samples) pack(ctx context.Context, folder string) (err error) {
	if s.helm, err = tools.Find(ctx, "helm"); err != nil {
		return err
	}
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	found, _ := filepath.Glob(filepath.Join(folder, "*", "Chart.yaml")) // A bad pattern finds none.
	for _, file := range found {
		chart := filepath.Dir(file)
		if exists(chart+".stalls") || exists(chart+".waits") {
			continue
		}
		if s.values[filepath.Base(chart)] = os.DevNull; exists(chart + ".values.yaml") {
			s.values[filepath.Base(chart)] = chart + ".values.yaml"
		}
		for _, version := range sampleVersions {
			if _, err := process.Output(exec.CommandContext(ctx, s.helm, "package", chart, "--version", version, "-d", s.dir)); err != nil {
				return err
			}
		}
	}
	if len(s.values) == 0 {
		return fmt.Errorf("-charts must name a folder with NAME/Chart.yaml, which %q is not", folder)
	}
	_, err = process.Output(exec.CommandContext(ctx, s.helm, "repo", "index", s.dir))
	return err
}

// together does something for every chart at once, and times it.
func (s samples) together(ctx context.Context, do func(ctx context.Context, name string) error) (time.Duration, error) {
	began := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for name := range s.values {
		group.Go(func() error { return do(ctx, name) })
	}
	err := group.Wait()
	return time.Since(began), err
}

func (s samples) helmArgs(verb, name, version string, more ...string) []string {
	return append([]string{verb, name, s.url + "/" + name + "-" + version + ".tgz", "-n", samplesNamespace, "-f", s.values[name]}, more...)
}

func (s samples) withBallast(ctx context.Context, r *rig, found figures) error {
	if err := r.startOperator(ctx); err != nil {
		return err
	}
	install, err := r.phase(ctx, "samples-install", andCopy(s.rollTo(r, sampleVersions[0])))
	if err != nil {
		return err
	}
	upgrade, err := r.phase(ctx, "samples-upgrade", s.rollTo(r, sampleVersions[1]))
	if err != nil {
		return err
	}
	requests := upgrade.requests.Managing()
	found.add(samplesInstall, milliseconds(install.elapsed))
	found.add(samplesUpgrade, milliseconds(upgrade.elapsed))
	found.add(samplesUpgradeRequests, float64(len(requests)))
	found.add(samplesWritten, float64(objectsWritten(requests)))
	if r.short {
		return nil
	}
	if err := poll.Sleep(ctx, settleTime); err != nil {
		return err
	}
	settled, err := r.peakMemory(func() error { return poll.Sleep(ctx, time.Second) })
	found.add(samplesMemory, settled)
	return errors.Join(err, r.measureFirstRepair(ctx, found))
}

func (s samples) rollTo(r *rig, version string) work {
	return func(ctx context.Context) (time.Duration, error) {
		return s.together(ctx, func(ctx context.Context, name string) error {
			values, err := os.ReadFile(s.values[name])
			if err != nil {
				return err
			}
			return r.applyAndWait(ctx, name, unguarded(v1.AddonSpec{
				Namespace: samplesNamespace, Chart: v1.Chart{Name: name, Version: version, Repository: s.url},
				ValuesYAML: string(values), Timeout: &metav1.Duration{Duration: samplesTimeout},
			}))
		})
	}
}

// objectsWritten counts the charts' objects that were applied, each once. Those of hooks count, and Ballast's own records do not.
func objectsWritten(requests audit.Requests) int {
	written := map[string]bool{}
	for _, r := range requests.Writes().Accepted().Verb("patch") {
		if r.Group != v1.GroupVersion.Group && r.Resource != "events" && r.Namespace != ballast.Namespace {
			written[path.Join(r.Group, r.Resource, r.Namespace, r.Name)] = true
		}
	}
	return len(written)
}

// measureFirstRepair deletes the addons' ServiceAccounts while the operator is down, and times the first return from the process's start.
func (r *rig) measureFirstRepair(ctx context.Context, found figures) error {
	accounts, managed := r.Clientset.CoreV1().ServiceAccounts(samplesNamespace), metav1.ListOptions{LabelSelector: "ballast.sh/addon"}
	before, err := accounts.List(ctx, managed)
	if err := errors.Join(err, r.operator.Stop(), accounts.DeleteCollection(ctx, metav1.DeleteOptions{}, managed)); err != nil {
		return err
	}
	if len(before.Items) == 0 {
		return errors.New("the charts have no ServiceAccount whose repair could be timed")
	}
	events, err := accounts.Watch(ctx, managed)
	if err != nil {
		return err
	}
	defer events.Stop()
	began := time.Now()
	if err := r.operator.Restart(ctx); err != nil {
		return err
	}
	select {
	case <-events.ResultChan():
		found.add(samplesFirstRepair, milliseconds(time.Since(began)))
		return nil
	case <-time.After(time.Minute):
		return errors.New("the restarted operator has repaired nothing")
	}
}

func (s samples) withHelm(ctx context.Context, r *rig, found figures) error {
	user, err := r.Admin("helm")
	if err != nil {
		return err
	}
	var requests audit.Requests
	for i, result := range []figure{helmSamplesInstall, helmSamplesUpgrade} {
		requests, err = r.requestsDuring(ctx, "helm-samples-"+sampleVersions[i], user.Name, func() error {
			took, err := s.together(ctx, func(ctx context.Context, name string) error {
				args := s.helmArgs("upgrade", name, sampleVersions[i], "--install", "--wait")
				_, err := process.Output(r.Command(ctx, user.Kubeconfig, s.helm, args...))
				return err
			})
			found.add(result, milliseconds(took))
			return err
		})
		if err != nil {
			return err
		}
	}
	found.add(helmSamplesUpgradeRequests, float64(len(requests)))
	return nil
}

// applyAndWait returns once an Addon is Ready with a spec.
func (r *rig) applyAndWait(ctx context.Context, name string, spec v1.AddonSpec) error {
	events, err := r.Client.Watch(ctx, &v1.AddonList{}, client.MatchingFields{"metadata.name": name})
	if err != nil {
		return err
	}
	defer events.Stop()
	addon := &v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}
	patch, _ := json.Marshal(addon) // It is plain data.
	if err = r.Client.Patch(ctx, addon, client.RawPatch(types.MergePatchType, patch)); apierrors.IsNotFound(err) {
		err = r.Client.Create(ctx, addon)
	}
	if err != nil {
		return err
	}
	for event := range events.ResultChan() {
		seen, ok := event.Object.(*v1.Addon)
		if !ok || seen.Status.ObservedGeneration != addon.Generation {
			continue
		}
		if stalled := meta.FindStatusCondition(seen.Status.Conditions, v1.ConditionStalled); stalled != nil {
			return fmt.Errorf("%s stalled: %s", name, stalled.Message)
		}
		if meta.IsStatusConditionTrue(seen.Status.Conditions, v1.ConditionReady) {
			return nil
		}
	}
	return fmt.Errorf("the watch of %s ended before it was Ready", name)
}
