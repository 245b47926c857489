package adopt

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/ctl/internal/output/exit"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/revision/capture"
)

// withholdValues moves the values that are not to be printed out of a result, into a Secret that the spec reads.
func (a *adopter) withholdValues(ctx context.Context, result *capture.Result, spec *v1.AddonSpec) error {
	if patched := result.SecretPatches(); len(patched) > 0 && !a.ShowSecrets {
		return exit.No.Errorf("%s has a credential in plain text, which the Addon could keep only in a patch; "+
			"have it read that from a Secret first, or give --show-secrets", patched[0])
	}
	source := v1.ValuesSource{Kind: "Secret", Name: a.Name + "-secret-values", Key: "values.yaml"}
	var values field.Tree
	switch {
	case a.SaveValues:
		source.Name = a.Name + "-values"
		values = result.Values
		result.Values = nil
	case a.ShowSecrets:
		return nil
	default:
		values = result.TakeSecretValues()
		if len(values) == 0 {
			return nil
		}
	}
	spec.ValuesFrom = append(spec.ValuesFrom, source)
	if a.cluster == nil {
		a.notes.Warnf("what looks like a credential is not printed: %s. Put that in the key %s of Secret %s/%s, which the Addon needs, "+
			"or give --show-secrets.", strings.Join(valuePaths("values", values), ", "), source.Key, result.Namespace, source.Name)
		return nil
	}
	if err := a.saveInSecret(ctx, result.Namespace, source, values); err != nil {
		return err
	}
	a.notes.Linef("The values that are not printed are in Secret %s/%s, which the Addon needs.", result.Namespace, source.Name)
	return nil
}

func valuePaths(path string, value any) (paths []string) {
	tree, isMap := value.(field.Tree)
	if !isMap {
		return []string{path}
	}
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		paths = append(paths, valuePaths(path+"."+key, tree[key])...)
	}
	return paths
}

// saveInSecret never overwrites a Secret, but can be run again.
func (a *adopter) saveInSecret(ctx context.Context, namespace string, source v1.ValuesSource, values field.Tree) error {
	data, err := yaml.Marshal(values)
	if err != nil {
		return err
	}
	secrets := a.cluster.Kube.CoreV1().Secrets(namespace)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: source.Name}, Data: map[string][]byte{source.Key: data}}
	_, err = secrets.Create(ctx, secret, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		secret, err = secrets.Get(ctx, source.Name, metav1.GetOptions{})
	}
	if err != nil {
		return fmt.Errorf("saving the values that are not to be printed in Secret %s/%s: %w", namespace, source.Name, err)
	}
	if !bytes.Equal(secret.Data[source.Key], data) {
		return exit.No.Errorf("Secret %s/%s already exists with other values; delete it, or give the Addon another NAME", namespace, source.Name)
	}
	return nil
}
