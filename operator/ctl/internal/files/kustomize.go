package files

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/internal/core/field"
)

func (s *Set) readKustomization(folder string) error {
	if _, err := os.Stat(folder); err != nil {
		return err // Kustomize would take the name for a repository's.
	}
	objects, err := kustomize(folder)
	if err != nil {
		return fmt.Errorf("building the kustomization in %s: %w", folder, err)
	}
	for _, o := range objects {
		if err := followRenames(o, objects); err != nil {
			return fmt.Errorf("%s: %w", folder, err)
		}
		s.add(Place{File: folder}, field.JSON(o.tree), nil)
	}
	return nil
}

func kustomize(folder string) (objects []built, err error) {
	disk := &kustomizeFiles{FileSystem: filesys.MakeFsOnDisk()}
	if disk.top, _, err = disk.CleanedAbs(folder); err != nil {
		return nil, err
	}
	result, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk, folder)
	if err = cmp.Or(disk.loss, err); err != nil {
		return nil, err
	}
	for _, resource := range result.Resources() {
		data, err := resource.MarshalJSON()
		if err != nil {
			return nil, err
		}
		tree, err := field.Decode(data)
		if err != nil {
			return nil, err
		}
		objects = append(objects, built{tree: tree, earlierNames: takeEarlierNames(tree)})
	}
	return objects, nil
}

func namesKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// kustomizeFiles is the disk as Kustomize sees it.
type kustomizeFiles struct {
	filesys.FileSystem

	// top is the folder that is being built.
	top filesys.ConfirmedDir
	// loss is the first part of a file that Kustomize would drop. It is kept here because Kustomize reports a failed read as a missing file.
	loss error
}

// ReadFile notes what a file would lose, and adds recordNames to the top kustomization.
func (k *kustomizeFiles) ReadFile(path string) ([]byte, error) {
	data, err := k.FileSystem.ReadFile(path)
	if err != nil {
		return nil, err
	}
	isKustomization := namesKustomization(path)
	if !isKustomization && !slices.Contains(extensions, filepath.Ext(path)) {
		return data, nil
	}
	documents, _ := addons.ReadDocuments(data) // Kustomize says what is wrong with a file that does not parse.
	documents = withContent(documents)
	for _, document := range documents {
		k.noteLoss(path, document.Losses, isKustomization)
	}
	if isKustomization && filepath.Dir(path) == k.top.String() && len(documents) == 1 {
		return withRecordNames(documents[0].JSON), nil
	}
	if isKustomization && len(documents) > 1 {
		k.loss = cmp.Or(k.loss, fmt.Errorf("%s has a second document on line %d, which Kustomize would ignore", path, documents[1].Line))
	}
	return data, nil
}

// noteLoss leaves a key that is repeated inside an object to Kustomize, which refuses it.
func (k *kustomizeFiles) noteLoss(path string, losses []addons.Loss, isKustomization bool) {
	for _, loss := range losses {
		if isKustomization || loss.JoinsObjects {
			k.loss = cmp.Or(k.loss, fmt.Errorf("%s: %w", path, withKey(loss)))
		}
	}
}

func withRecordNames(kustomization []byte) []byte {
	tree, err := field.Decode(kustomization)
	if err != nil {
		return kustomization // Kustomize says what is wrong with it.
	}
	list, isList := tree["transformers"].([]any)
	if isList || tree["transformers"] == nil {
		tree["transformers"] = append(list, recordNames)
	}
	return field.JSON(tree)
}
