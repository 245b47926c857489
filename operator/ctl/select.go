package ctl

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
)

// allUsage is the help of --all, which has this meaning in every command.
const allUsage = "Select every addon in the cluster"

// selector is the value of -l.
type selector struct{ labels labels.Selector }

func selectorFlag(cmd *cobra.Command) *selector {
	s := &selector{}
	cmd.Flags().VarP(s, "selector", "l", "Select addons by label, such as tier=core, instead of by name")
	return s
}

func (s *selector) Type() string { return "labels" }

func (s *selector) String() string {
	if s.labels == nil {
		return ""
	}
	return s.labels.String()
}

// Set refuses an empty selector, which an unset variable in a script gives, and which would pick every addon.
func (s *selector) Set(text string) (err error) {
	s.labels, err = labels.Parse(text)
	if err == nil && s.labels.Empty() {
		return errors.New("it is empty")
	}
	return err
}

func (s *selector) with(names []string) cluster.Selection {
	return cluster.Selection{Names: names, Labels: s.labels}
}

// namesOrLabels accepts names or -l, but not both. It requires one of them if optional is set and returns false.
func (s *selector) namesOrLabels(optional func() bool) cobra.PositionalArgs {
	return func(cmd *cobra.Command, names []string) error {
		switch given := len(names) > 0; {
		case given && s.labels != nil:
			return errors.New("give either the names of addons or -l")
		case !given && s.labels == nil && optional != nil && !optional():
			return fmt.Errorf("%s takes the name of an addon, or -l", cmd.Name())
		}
		return nil
	}
}

// oneAddon makes a command take exactly one addon, by name or with -l. It returns a function that connects and gets that addon.
func oneAddon(cmd *cobra.Command, connection *cluster.Flags) func(context.Context, []string) (*cluster.Conn, *v1.Addon, error) {
	s := selectorFlag(cmd)
	cmd.ValidArgsFunction = connection.CompleteAddon
	cmd.Args = func(cmd *cobra.Command, names []string) error {
		if len(names) > 1 || (len(names) == 1) == (s.labels != nil) {
			return fmt.Errorf("%s takes the name of one addon, or -l", cmd.Name())
		}
		return nil
	}
	return func(ctx context.Context, names []string) (*cluster.Conn, *v1.Addon, error) {
		conn, err := connection.Connect()
		if err != nil {
			return nil, nil, err
		}
		addons, err := conn.Select(ctx, s.with(names))
		if err != nil {
			return nil, nil, err
		}
		if len(addons) > 1 {
			return nil, nil, exit.Usage.Errorf("%s takes one addon, and %d have the labels %s", cmd.Name(), len(addons), s)
		}
		return conn, &addons[0], nil
	}
}
