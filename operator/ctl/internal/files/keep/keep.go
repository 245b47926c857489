// Package keep answers `addonctl keep`: it turns edits that were made by hand into an Addon's values and patches.
package keep

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/files"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/ctl/internal/preview"
	"ballast.sh/ballast/operator/internal/core/author"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// Kept is an Addon with edits in it.
type Kept struct {
	Addon *v1.Addon

	// kept and omitted have a sentence for each edit.
	kept, omitted []string
	restored      build.Restored
}

// keeper builds up a spec. objects is its render, with the edits that are kept so far.
type keeper struct {
	Kept
	preview.Edited

	objects map[v1.ObjectRef]field.Tree
	// random has the fields that differ from one render to the next.
	random      map[string]bool
	showSecrets bool
}

// Of tries the chart's values first for each edit, since a patch hides later changes of the chart.
func Of(ctx context.Context, conn *cluster.Conn, addon *v1.Addon, showSecrets bool) (Kept, error) {
	existing, err := conn.ListAddons(ctx)
	if err != nil {
		return Kept{}, err
	}
	c, err := preview.Open(ctx, conn, existing)
	if err != nil {
		return Kept{}, err
	}
	defer c.Close()
	k := &keeper{showSecrets: showSecrets}
	if k.Edited, err = c.Edits(ctx, addon); err != nil {
		return Kept{}, err
	}
	k.Kept = Kept{Addon: forGit(addon, k.Restored.Spec), restored: k.Restored}
	if err := k.renderTwice(); err != nil {
		return Kept{}, err
	}
	rest := slices.DeleteFunc(k.Edits, k.keepAsValue)
	return k.Kept, k.keepAsPatches(rest)
}

// forGit leaves out what the server, kubectl and requests have put on an Addon.
func forGit(addon *v1.Addon, spec v1.AddonSpec) *v1.Addon {
	annotations := maps.Clone(addon.Annotations)
	maps.DeleteFunc(annotations, func(name, _ string) bool {
		return strings.HasPrefix(name, "ballast.sh/") || name == corev1.LastAppliedConfigAnnotation || name == author.CauseAnnotation
	})
	return &v1.Addon{
		TypeMeta: addon.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: addon.Name, Labels: addon.Labels, Annotations: annotations},
		Spec: files.Declared(spec),
	}
}

func (k *keeper) render(spec v1.AddonSpec) (map[v1.ObjectRef]field.Tree, error) {
	manifests, err := k.Render(spec)
	objects := map[v1.ObjectRef]field.Tree{}
	for _, m := range manifests {
		objects[m.ObjectRef] = m.Tree()
	}
	return objects, err
}

func (k *keeper) renderTwice() (err error) {
	if k.objects, err = k.render(k.Addon.Spec); err != nil {
		return err
	}
	again, err := k.render(k.Addon.Spec)
	k.random = differing(k.objects, again)
	return err
}

func describe(e preview.Edit) string { return fmt.Sprintf("%s of %s", field.Format(e.Path), e.Object) }

// withholds reports whether a value is left out because history would mask it.
func (k *keeper) withholds(ref v1.ObjectRef, path field.Path, value any) bool {
	return !k.showSecrets && k.Mask.Hides(ref, path, value)
}

func (k *keeper) keepAsPatches(edits []preview.Edit) error {
	operations, order := map[v1.ObjectRef][]operation{}, []v1.ObjectRef{}
	for _, e := range edits {
		if e.Live == nil || k.objects[e.Object] == nil {
			k.omitted = append(k.omitted, e.Object.String()+" is deleted, or is no longer rendered; to remove it, add a `$patch: delete` patch")
			continue
		}
		path, more := operationsFor(k.objects[e.Object], e.Live, e.Path)
		value, _ := field.Get(e.Live, path)
		if slices.ContainsFunc(more, func(o operation) bool { return k.withholds(e.Object, o.field, o.Value) }) {
			k.omitted = append(k.omitted, describe(e)+" may hold a secret; put it in a Secret that valuesFrom names, or add --show-secrets")
			continue
		}
		if !slices.Contains(order, e.Object) && more != nil {
			order = append(order, e.Object)
		}
		put(k.objects[e.Object], path, value)
		operations[e.Object] = append(operations[e.Object], more...)
		k.kept = append(k.kept, describe(e)+", as a patch")
	}
	for _, ref := range order {
		text, err := yaml.Marshal(operations[ref])
		if err != nil {
			return err
		}
		k.Addon.Spec.Patches = append(slices.Clip(k.Addon.Spec.Patches), v1.Patch{Target: new(v1.Target(ref)), Patch: string(text)})
	}
	if _, err := k.render(k.Addon.Spec); err != nil {
		return fmt.Errorf("rendering with the edits: %w", err)
	}
	return nil
}

// Explain lists the edits.
func (k Kept) Explain(p *output.Printer) {
	if len(k.kept)+len(k.omitted) == 0 {
		p.Linef("%s has no edits. Ballast undoes edits unless the addon is suspended; see `addonctl history`.", k.Addon.Name)
	}
	for _, name := range k.restored.Fields {
		p.Linef("Left out the change to %s, which was rolled back.", name)
	}
	for _, change := range k.restored.Remaining {
		p.Warnf("%s was rolled back, and applying this Addon may bring it back; check with `addonctl diff` first.", change)
	}
	for _, line := range k.kept {
		p.Linef("Kept %s.", line)
	}
	for _, line := range k.omitted {
		p.Warnf("not kept: %s.", line)
	}
}

// Code answers "does it have every edit, and nothing that was rolled back?".
func (k Kept) Code() exit.Code {
	if k.omitted != nil || k.restored.Remaining != nil {
		return exit.No
	}
	return exit.Yes
}
