package legacy

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
)

// SecretKey is the key of a link's Secret. It holds a values file.
const SecretKey = "values.yaml"

// Inputs is what a Ballast Addon is made from, beside its link.
type Inputs struct {
	// Namespace is the operator's.
	Namespace string
	// Config is the data of Secret addon-config.
	Config map[string][]byte
	// Held is what the link's Secret holds now.
	Held []byte
	// Running reproduces the objects that run now. It is needed only to make the Addon, and nil if none do.
	Running *v1.AddonSpec
	// Replicas is CoreDNS's count. It is needed only while the link drops its autoscaler.
	Replicas *int32
}

// Desired is what a link should have.
type Desired struct {
	Addon *v1.Addon
	// Secret is the values file for the link's Secret, or nil if it needs none.
	Secret []byte
	// Kept says where what runs differs from the legacy spec, and is left so.
	Kept []string
	// Changed lists the values that differ from what ran, or from what the Addon had.
	Changed []string
}

// Check returns the fault, if any, that Desire would find in the legacy Addons themselves.
func (l Link) Check(config map[string][]byte) error {
	_, err := l.desiredSpec(config)
	return err
}

// Desire returns the link's Ballast Addon as it should be. An error is a fault in what a user wrote.
func (l Link) Desire(in Inputs) (Desired, error) {
	last, err := recordOf(l.Addon)
	if err != nil {
		return Desired{}, err
	}
	w, err := l.desiredSpec(in.Config)
	if err != nil {
		return Desired{}, err
	}
	d := Desired{Addon: l.base(in.Running)}
	var spec tree
	if err := convert(d.Addon.Spec, &spec); err != nil {
		return Desired{}, err
	}
	changes := w.since(last)
	runs := l.Addon != nil || in.Running != nil
	if last.Version == 0 && runs {
		changes, d.Kept = l.takeOver(w, spec)
		last.Retry = w.Retry
		last.Tolerations = l.toleratedAlready(w)
	}
	before := valuesOf(spec)
	l.change(spec, changes, w, last, in.Replicas)
	w.updateTolerations(spec, last, l.defaults())
	if d.Secret, err = l.secrets(w, spec, in.Held); err != nil {
		return Desired{}, err
	}
	// The Secret is written before the Addon, so it may be there already when the Addon is made from what runs.
	credentialsAreNew := l.Addon == nil || string(d.Secret) != string(in.Held)
	if l.kind.builtin == typeAzure && credentialsAreNew {
		useAzureSecret(spec)
	}
	d.Changed = differing(before, valuesOf(spec))
	if l.Addon != nil && w.Retry != last.Retry {
		metav1.SetMetaDataAnnotation(&d.Addon.ObjectMeta, v1.RetryAnnotation, l.retryToken())
	}
	return d, d.finish(spec, w.record, in.Namespace)
}

func (l Link) base(running *v1.AddonSpec) *v1.Addon {
	if l.Addon != nil {
		return l.Addon.DeepCopy()
	}
	addon := &v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: l.Name, Labels: map[string]string{DrivenLabel: "true"}}}
	addon.SetGroupVersionKind(v1.GroupVersion.WithKind("Addon"))
	if running != nil {
		running.DeepCopyInto(&addon.Spec)
	}
	addon.Spec.Adopt = true
	return addon
}

func valuesOf(spec tree) tree {
	var own tree
	_ = convert(spec["values"], &own) // a copy of what was JSON a moment ago
	flat := tree{}
	leaves(flat, "", own)
	return flat
}

func differing(before, after tree) []string {
	paths := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return same(before[path], after[path]) })
}

// retryToken is new for each change of a member's spec, so that retry may go from 0 to 1 and back.
func (l Link) retryToken() string {
	token := "legacy"
	for _, a := range l.Members() {
		token += fmt.Sprintf("-%.8s.%d", a.UID, a.Generation)
	}
	return token
}

// secrets returns the values that stay out of the spec, and checks that the required ones are somewhere.
func (l Link) secrets(w desiredSpec, spec tree, held []byte) ([]byte, error) {
	var before tree
	if addons.CheckAliases(held) != nil || yaml.Unmarshal(held, &before) != nil {
		return nil, fmt.Errorf("key %s of Secret %s is not a values file", SecretKey, SecretName(l.Name))
	}
	secret := tree{}
	for _, name := range slices.Sorted(maps.Keys(l.kind.Params)) {
		param := l.kind.Params[name]
		value := get(spec, values+param.Path)
		hidden := w.secret[values+param.Path]
		if hidden == nil && value == nil && param.retained() {
			hidden = get(before, param.Path)
		}
		if hidden != nil {
			value = hidden
		}
		if param.Secret || hidden != nil {
			set(secret, param.Path, value)
			set(spec, values+param.Path, nil)
		}
		if param.Required && value == nil {
			return nil, missing(name, param)
		}
	}
	if len(secret) == 0 && held == nil {
		return nil, nil
	}
	return json.Marshal(secret)
}

func missing(name string, param Param) error {
	if param.Config != "" {
		return fmt.Errorf("param %s is required, since Secret %s has no key %s", name, ConfigName, param.Config)
	}
	return fmt.Errorf("param %s is required", name)
}

func (d Desired) finish(spec tree, asked record, namespace string) error {
	d.Addon.Spec = v1.AddonSpec{}
	if err := convert(spec, &d.Addon.Spec); err != nil {
		return err
	}
	source := v1.ValuesSource{Kind: "Secret", Namespace: namespace, Name: SecretName(d.Addon.Name)}
	if d.Secret != nil && !slices.Contains(d.Addon.Spec.ValuesFrom, source) {
		d.Addon.Spec.ValuesFrom = append(d.Addon.Spec.ValuesFrom, source)
	}
	text, err := json.Marshal(asked)
	metav1.SetMetaDataAnnotation(&d.Addon.ObjectMeta, recordAnnotation, string(text))
	return err
}

// Differs reports whether the link's Ballast Addon must be written to become the desired one.
func (l Link) Differs(d Desired) bool {
	if l.Addon == nil || !maps.Equal(l.Addon.Annotations, d.Addon.Annotations) {
		return true
	}
	var live, desired tree
	return convert(l.Addon.Spec, &live) != nil || convert(d.Addon.Spec, &desired) != nil || !same(live, desired)
}
