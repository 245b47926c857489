package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/poll"
	"ballast.sh/ballast/test/internal/process"
)

const viewerBinding = `
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: viewer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: viewer}]
`

// startWatch runs addonctl watch as a user with only the role view. stop interrupts it, and shows its summary.
func (d *demo) startWatch(ctx context.Context) (stop func() error, err error) {
	program, err := ballast.Addonctl()
	if err != nil {
		return nil, err
	}
	viewer, err := d.User("viewer")
	if err != nil {
		return nil, err
	}
	if err := d.Apply(ctx, "kubectl", "", viewerBinding); err != nil {
		return nil, err
	}
	args := []string{"watch", "deploy/coredns", "-n", namespace}
	// A new binding takes a moment to hold.
	err = poll.Until(ctx, time.Minute, func() error {
		_, err := process.Output(d.Command(ctx, viewer.Kubeconfig, program, append(args, "--for=1ms")...))
		return err
	})
	if err != nil {
		return nil, err
	}
	watch, err := process.Start(d.Command(ctx, viewer.Kubeconfig, program, args...), filepath.Join(d.Dir, "watch.log"))
	if err != nil {
		return nil, err
	}
	stop = func() error {
		watch.Signal(syscall.SIGINT)
		code := watch.ExitCode()
		_, summary, found := strings.Cut(watch.Output(), "\nSaw ")
		if code != 1 || !found {
			return fmt.Errorf("addonctl watch did not find the fight:\n%s", watch.Output())
		}
		d.screen.heading("$ addonctl " + strings.Join(args, " "))
		d.screen.say("This ran meanwhile, with only the role view and no Ballast in the cluster. Ctrl-C gives:\n")
		for line := range strings.Lines("Saw " + summary) {
			d.screen.say("%s", strings.TrimSuffix(line, "\n"))
		}
		return nil
	}
	return stop, poll.Until(ctx, time.Minute, func() error {
		if !strings.Contains(watch.Output(), "Following") {
			return errors.New("addonctl watch has not started: " + watch.Output())
		}
		return nil
	})
}
