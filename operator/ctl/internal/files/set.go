package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/field"
)

// Set is what some files hold.
type Set struct {
	// Addons are sorted by name.
	Addons []Addon
	// Sources are the Secrets and ConfigMaps, since an Addon may take its values from one.
	Sources []Source
	// Faults are the files and Addons that could not be read, of which only Lenient leaves any.
	Faults []Fault
	// Skipped has a sentence on each object that looks like an Addon and is not Ballast's, or whose kind is encrypted.
	Skipped []string
	// Others has the kinds of all other objects.
	Others []string
	// Flux has those of them that are Flux's.
	Flux []FluxObject

	// selection has picked Addons. It also picks among the cluster's that only a source touches.
	selection cluster.Selection
	// unselected are the files' other Addons. prunes is set if the Addons that the files omit are to be deleted.
	unselected []Addon
	prunes     bool
}

// Only returns the set with just some of its Addons.
func (s *Set) Only(selection cluster.Selection) *Set {
	only := *s
	only.Addons = slices.DeleteFunc(slices.Clone(s.Addons), func(a Addon) bool { return !selection.Matches(a.Addon) })
	only.unselected = slices.DeleteFunc(slices.Clone(s.Addons), func(a Addon) bool { return selection.Matches(a.Addon) })
	only.selection = selection
	return &only
}

// Pick is Only, and warns of what was skipped. It fails if nothing is left, or if a name is unknown.
func (s *Set) Pick(selection cluster.Selection, warn *output.Printer) (*Set, error) {
	for _, skipped := range s.Skipped {
		warn.Warnf("%s", skipped)
	}
	picked := s.Only(selection)
	names := selection.Names
	if i := slices.IndexFunc(names, func(name string) bool { return !s.Has(name) }); i >= 0 && s.Faults == nil {
		return nil, exit.Usage.Errorf("%w named %q", ErrNoAddon, names[i])
	}
	if len(picked.Addons)+len(s.Faults) == 0 {
		return nil, exit.Usage.Errorf("%w", ErrNoAddon)
	}
	return picked, nil
}

// Addon is an Addon, with its file and line.
type Addon struct {
	*v1.Addon

	Place Place
	// JSON is the Addon as the file has it.
	JSON []byte
	// Local, if set, replaces its chart.
	Local *addons.Archive
}

// Fault is what is wrong with a file, or with one Addon in it. Only the latter has a Name or JSON.
type Fault struct {
	Place Place
	Name  string
	JSON  []byte
	Err   error
}

// FluxObject is a HelmRelease or a source. Err is set if its JSON is not what its author meant.
type FluxObject struct {
	Place Place
	JSON  []byte
	Err   error
}

func fluxObject(place Place, data []byte, losses []addons.Loss) FluxObject {
	found := FluxObject{Place: place, JSON: data}
	// SOPS signs a file in which it has encrypted nothing, so only the spec counts.
	tree, _ := field.Decode(data)
	if sopsValue.Match(field.JSON(tree["spec"])) {
		found.Err = errEncrypted
	} else if len(losses) > 0 {
		found.Err = losses[0]
	}
	return found
}

// envelope is what any object or list has.
type envelope struct {
	metav1.TypeMeta `json:",inline"`

	Metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Items []json.RawMessage `json:"items"`
}

// isSource also takes a Secret or ConfigMap that lacks its apiVersion, so that it is refused and not passed over.
func (e envelope) isSource() bool {
	return slices.Contains([]string{"v1", ""}, e.APIVersion) && slices.Contains([]string{"Secret", "ConfigMap"}, e.Kind)
}

// add takes one value. What is no Kubernetes object, such as a values file in the same folder, is passed over.
func (s *Set) add(place Place, data []byte, losses []addons.Loss) {
	var e envelope
	// A field of the wrong type stays empty, and the others are filled in all the same.
	if json.Unmarshal(data, &e.Items) != nil {
		_ = json.Unmarshal(data, &e)
	}
	group, _, _ := strings.Cut(e.APIVersion, "/")
	// Of two objects that are joined only the last is seen here, and the first may be an Addon.
	joined := slices.IndexFunc(losses, func(loss addons.Loss) bool { return loss.JoinsObjects })
	switch {
	case joined >= 0:
		s.Faults = append(s.Faults, Fault{Place: place, Err: losses[joined]})
	case e.Items != nil && (e.Kind == "" || strings.HasSuffix(e.Kind, "List")):
		for _, item := range e.Items {
			s.add(place, item, losses)
		}
	case strings.EqualFold(group, v1.GroupVersion.Group), strings.EqualFold(e.Kind, "Addon") && !strings.Contains(group, "."):
		if len(losses) > 0 {
			s.Faults = append(s.Faults, Fault{Place: place, Err: withKey(losses[0])})
		} else if err := s.addAddon(place, e, data); err != nil {
			s.Faults = append(s.Faults, Fault{place, e.Metadata.Name, data, err})
		}
	case e.Kind == "Addon":
		s.Skipped = append(s.Skipped, fmt.Sprintf("%s: skipped Addon %s, whose apiVersion is %s and not %s",
			place, e.Metadata.Name, e.APIVersion, v1.GroupVersion))
	case sopsValue.MatchString(e.Kind):
		s.Skipped = append(s.Skipped, fmt.Sprintf("%s: skipped an object that is encrypted with SOPS", place))
	case e.isSource():
		source := Source{ObjectRef: v1.ObjectRef{Kind: e.Kind, Namespace: e.Metadata.Namespace, Name: e.Metadata.Name}, place: place, json: data}
		if len(losses) > 0 {
			source.loss = losses[0]
		}
		s.Sources = append(s.Sources, source)
	case e.APIVersion != "" && e.Kind != "":
		s.Others = append(s.Others, e.Kind)
		if group == "helm.toolkit.fluxcd.io" || group == "source.toolkit.fluxcd.io" {
			s.Flux = append(s.Flux, fluxObject(place, data, losses))
		}
	}
}

func (s *Set) addAddon(place Place, e envelope, data []byte) error {
	addon, err := decodeAddon(data)
	if err != nil {
		return fmt.Errorf("%s: %w", strings.TrimSpace("Addon "+e.Metadata.Name), err)
	}
	i, found := slices.BinarySearchFunc(s.Addons, addon.Name, func(a Addon, name string) int { return strings.Compare(a.Name, name) })
	if found {
		return fmt.Errorf("Addon %s is also in %s", addon.Name, s.Addons[i].Place)
	}
	s.Addons = slices.Insert(s.Addons, i, Addon{Addon: addon, Place: place, JSON: data})
	return nil
}

func decodeAddon(data []byte) (*v1.Addon, error) {
	// The output of kubectl get has a status, which a newer operator may have given more fields.
	var file struct {
		v1.Addon

		Status json.RawMessage `json:"status"`
	}
	faults, err := strictjson.UnmarshalStrict(data, &file)
	addon := &file.Addon
	switch {
	case err != nil:
		return nil, explain(data, err)
	case len(faults) > 0:
		return nil, inOneLine(faults)
	case addon.APIVersion != v1.GroupVersion.String() || addon.Kind != "Addon":
		return nil, fmt.Errorf("it has apiVersion %q and kind %q, and should have %s and Addon", addon.APIVersion, addon.Kind, v1.GroupVersion)
	case addon.Name == "":
		return nil, errors.New("metadata.name is missing")
	case addon.Spec.Chart.Name == "":
		return nil, errors.New("spec.chart.name is missing")
	}
	addon.Namespace = "" // a kustomization's namespace lands on every object, and the server drops it
	return addon, nil
}

func inOneLine(faults []error) error {
	return errors.New(strings.ReplaceAll(errors.Join(faults...).Error(), "\n", ", "))
}

// explain describes a value of the wrong type without Go's names. The usual one is version: 1.10, which is the number 1.1.
func explain(data []byte, err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(data, &v1.Addon{}))
	if !ok {
		return err
	}
	path := strings.ReplaceAll(wrong.Field, "ObjectMeta.", "")
	isScalar := wrong.Value == "number" || wrong.Value == "bool"
	if wrong.Type.Kind().String() == "string" && isScalar {
		return fmt.Errorf("%s is a %s, and must be a string: put it in quotes", path, wrong.Value)
	}
	return fmt.Errorf("%s cannot be of type %s", path, wrong.Value)
}
