package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/fleet"
)

// largeFactor is how many times larger the large fleet is.
const largeFactor = 10

func measureLarge(ctx context.Context, s settings, found figures) error {
	return withRig(ctx, s, func(r *rig) error {
		l, err := r.installAndUpgrade(ctx, "large", s.addons*largeFactor)
		if err != nil {
			return err
		}
		found.add(largeInstallTime, milliseconds(l.install.elapsed))
		found.add(largePeakMemory, l.peakMemory)
		if s.short {
			return nil
		}

		// No addon is edited twice, since Ballast would take that for a fight and hold back.
		edits := min(s.edits, l.Size)
		times := make([]float64, edits)
		for i := range times {
			took, err := r.repairTime(ctx, l.Fleet, i*l.Size/edits)
			if err != nil {
				return err
			}
			times[i] = milliseconds(took)
		}
		found.add(repairMedian, percentile(times, 50))
		found.add(repairP99, percentile(times, 99))
		return r.measureRepairsDuringInstall(ctx, l.Fleet, found)
	})
}

// measureRepairsDuringInstall edits one addon after another for as long as a chart of 1,000 objects takes to install.
func (r *rig) measureRepairsDuringInstall(ctx context.Context, f fleet.Fleet, found figures) error {
	chart, err := r.repo.Publish("busy", configMapChart(10*usualObjects, 100))
	if err != nil {
		return err
	}
	installed := make(chan error, 1)
	go func() {
		installed <- r.applyAndWait(ctx, chart.Name, v1.AddonSpec{Namespace: f.Namespace, Chart: chart})
	}()
	var times []float64
	for i := 0; i < f.Size && len(installed) == 0; i++ {
		took, err := r.repairTime(ctx, f, i)
		if err != nil {
			return err
		}
		times = append(times, milliseconds(took))
	}
	found.add(busyRepairP99, percentile(times, 99))
	return <-installed
}

// repairTime edits an addon's ConfigMap, and returns the time from sending the edit to seeing it undone.
func (r *rig) repairTime(ctx context.Context, f fleet.Fleet, addon int) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	configMaps, name := r.Clientset.CoreV1().ConfigMaps(f.Namespace), f.Name(addon)
	before, err := configMaps.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return 0, err
	}
	events, err := configMaps.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name, ResourceVersion: before.ResourceVersion})
	if err != nil {
		return 0, err
	}
	defer events.Stop()
	began := time.Now()
	edit := []byte(`{"data":{"message":"edited"}}`)
	if _, err := configMaps.Patch(ctx, name, types.MergePatchType, edit, metav1.PatchOptions{FieldManager: "kubectl-edit"}); err != nil {
		return 0, err
	}
	for event := range events.ResultChan() {
		if configMap, ok := event.Object.(*corev1.ConfigMap); ok && configMap.Data["message"] != "edited" {
			return time.Since(began), nil
		}
	}
	return 0, fmt.Errorf("the edit to ConfigMap %s was not repaired in %v", name, time.Since(began).Round(time.Second))
}
