package dnsautoscaler

import (
	"cmp"
	"flag"
	"slices"
	"strings"

	"github.com/kubernetes-sigs/cluster-proportional-autoscaler/cmd/cluster-proportional-autoscaler/options"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
)

// configOf parses a container's arguments with the program's own flags, so that a misspelt one fails here too.
func configOf(container corev1.Container, namespace string) (*options.AutoScalerConfig, error) {
	config := options.NewAutoScalerConfig()
	flags := pflag.NewFlagSet(Manager, pflag.ContinueOnError)
	config.AddFlags(flags)
	// The logging flags are accepted, and left without effect on this process.
	flag.VisitAll(func(f *flag.Flag) { flags.String(f.Name, "", "") })
	flags.Lookup("logtostderr").NoOptDefVal = "true"

	args := slices.Concat(container.Command, container.Args)
	for _, variable := range container.Env {
		value := variable.Value
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.namespace" {
			value = namespace
		}
		if variable.Name == "MY_POD_NAMESPACE" {
			config.Namespace = value
		}
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "$("+variable.Name+")", value)
		}
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	return config, config.ValidateFlags()
}

func serviceAccountOf(pod corev1.PodSpec) string { return cmp.Or(pod.ServiceAccountName, "default") }
