package legacy

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// values is the prefix of the paths that lead from an Addon's spec into its chart's values.
const values = "values."

var versionPattern = regexp.MustCompile(`^\w[\w.+-]*$`)

// desiredSpec is what a link's legacy Addons ask for now. Its paths lead into the Ballast Addon's spec.
type desiredSpec struct {
	record
	// given names the param or field behind each path that does not just hold a default.
	given map[string]string
	// retained marks the paths that keep their last value when no param sets them.
	retained map[string]bool
	secret   tree
}

func (l Link) desiredSpec(config map[string][]byte) (desiredSpec, error) {
	w := desiredSpec{
		record: record{Version: recordVersion, Driver: l.Driver.Name, Spec: tree{}, Tolerations: map[string][]corev1.Toleration{}},
		given:  map[string]string{}, retained: map[string]bool{}, secret: tree{},
	}
	var base tree
	if err := convert(l.kind.Spec, &base); err != nil {
		return w, err
	}
	leaves(w.Spec, "", base)
	w.Spec["drift"] = string(v1.DriftReport)
	if l.Driver.Watch {
		w.Spec["drift"] = string(v1.DriftRepair)
	}
	if err := w.add(l.Driver, l.kind, config); err != nil {
		return w, err
	}
	switch l.kind.builtin {
	case typeCoreDNS:
		return w, w.addDNS(l)
	case typeMetricsServer:
		w.limitResizer()
	}
	return w, nil
}

// add takes in one legacy Addon. Its defaults do not replace what another has given.
func (w *desiredSpec) add(a Addon, kind Type, config map[string][]byte) error {
	if a.Unreadable != nil {
		return a.Unreadable
	}
	for _, name := range slices.Sorted(maps.Keys(kind.Params)) {
		param := kind.Params[name]
		value, given, err := param.read(name, a.Params[name], config)
		if err != nil {
			return err
		}
		path := values + param.Path
		w.retained[path] = param.retained()
		switch {
		case value == nil:
		case param.Secret, given && param.looksSecret(name):
			w.secret[path] = value
			w.retained[path] = false // The Secret retains it, and the record must not.
		case given:
			w.Spec[path] = value
			w.given[path] = "param " + name
		case w.given[path] == "":
			w.Spec[path] = value
		}
	}
	for _, path := range kind.TolerationPaths {
		w.tolerate(values+path, a.Tolerations)
	}
	if a.Retry != "" && a.Retry != "0" {
		w.Retry += a.Type + "=" + a.Retry + " "
	}
	return w.addVersion(a.Version, kind)
}

func (w *desiredSpec) tolerate(path string, tolerations []corev1.Toleration) {
	if len(tolerations) > 0 {
		w.Tolerations[path] = append(w.Tolerations[path], tolerations...)
	}
}

func (w *desiredSpec) addVersion(version string, kind Type) error {
	path := values + kind.VersionPath
	if kind.VersionPath == "" {
		if kind.Spec.Chart.Version != "" {
			return nil
		}
		path = "chart.version"
	}
	w.retained[path] = true
	version = strings.TrimSpace(version)
	if version == "" {
		return nil
	}
	if !versionPattern.MatchString(version) {
		return fmt.Errorf("spec.version %q is not a version", version)
	}
	w.Spec[path] = kind.VersionPrefix + strings.TrimPrefix(version, kind.VersionPrefix)
	w.given[path] = "spec.version"
	return nil
}

// limitResizer gives the resizer the server's limits too. While it runs, the server's own are its to set.
func (w *desiredSpec) limitResizer() {
	for _, limit := range []string{"resources.limits.cpu", "resources.limits.memory"} {
		w.Spec[values+"resizer."+limit] = w.Spec[values+limit]
	}
}

// Ignored lists what a member of the link holds that has no effect.
func (l Link) Ignored(a Addon) []string {
	kind := l.kindOf(a)
	ignored := slices.Clone(a.Unknown)
	for _, name := range slices.Sorted(maps.Keys(a.Params)) {
		if _, known := kind.Params[name]; !known {
			ignored = append(ignored, "param "+name)
		}
	}
	if len(a.Tolerations) > 0 && len(kind.TolerationPaths) == 0 {
		ignored = append(ignored, "spec.tolerations")
	}
	return ignored
}

func (l Link) kindOf(member Addon) Type {
	if member.Name != l.Driver.Name {
		return builtins[typeDNSAutoscaler]
	}
	return l.kind
}
