package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/tools"
)

// typo is a server block with a misspelt plugin.
const typo = `corp.example:53 {\n  forwrd . 192.0.2.1\n}`

// badCorefile shows a Corefile that does not parse being caught at its trial. No container runs here, so the real CoreDNS program
// is given the Corefile that the trial pod mounts. It stops at the typo before it listens anywhere.
func (d *demo) badCorefile(ctx context.Context) error {
	d.screen.heading("4. A bad change is caught before it is live")
	d.screen.say("The Corefile gets a typo. Ballast first tries it in a pod that gets no traffic, played here by the real CoreDNS.")
	standIns := d.Nodes.(*node.Pool)
	standIns.SetRule(namespace, func(pod *corev1.Pod) node.Fate {
		if pod.Labels[v1.AddonLabel] == "" {
			return node.ByImage
		}
		output, err := d.runCoreDNS(ctx, pod)
		if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == 1 {
			standIns.SetOutput(pod, output)
			return node.Break
		}
		return node.Work
	})
	defer standIns.SetRule(namespace, nil)
	if err := d.Apply(ctx, "kubectl", "", strings.Replace(upgraded, "replicas: 1", `replicas: 1, extraConfig: "`+typo+`"`, 1)); err != nil {
		return err
	}
	if d.waitReady(ctx, "coredns") == nil {
		return errors.New("the typo was not caught")
	}
	kept, err := d.Clientset.CoreV1().Secrets(namespace).List(ctx, metav1.ListOptions{LabelSelector: v1.AddonLabel})
	if err != nil || len(kept.Items) != 1 {
		return errors.Join(errors.New("the trial pod's output was not kept"), err)
	}
	live, err := d.Clientset.CoreV1().ConfigMaps(namespace).Get(ctx, "coredns", metav1.GetOptions{})
	if err != nil || strings.Contains(live.Data["Corefile"], "forwrd") {
		return errors.Join(errors.New("the typo is live"), err)
	}
	d.screen.say("addonctl wait fails, and the live Corefile is unchanged. The pod's output:\n")
	d.screen.quote(string(kept.Items[0].Data["output"]))
	if err := d.tell(ctx, fmt.Sprintf("%-43s", "The running pods never saw it")); err != nil {
		return err
	}
	standIns.SetRule(namespace, nil)
	if err := d.Apply(ctx, "kubectl", "", upgraded); err != nil {
		return err
	}
	return d.waitReady(ctx, "coredns")
}

func (d *demo) runCoreDNS(ctx context.Context, pod *corev1.Pod) (output string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	program, err := tools.Find(ctx, "coredns")
	if err != nil {
		return "", err
	}
	mounted, err := d.Clientset.CoreV1().ConfigMaps(namespace).Get(ctx, pod.Spec.Volumes[0].ConfigMap.Name, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(d.Dir, "Corefile"), []byte(mounted.Data["Corefile"]), 0o600); err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, program, "-conf", "Corefile")
	cmd.Dir = d.Dir
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}
