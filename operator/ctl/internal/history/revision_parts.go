package history

import (
	"io"

	"ballast.sh/ballast/addons"
	"ballast.sh/ballast/operator/ctl/internal/output"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/rollout"
	"ballast.sh/ballast/operator/internal/revision"
	"ballast.sh/ballast/operator/internal/revision/build"
)

// RevisionPrinter prints a part of a revision.
type RevisionPrinter struct {
	Out         io.Writer
	Notes       *output.Printer
	Format      output.Format
	Store       *revision.Store
	ShowSecrets bool
}

// Manifest prints a revision's objects and hooks.
func (p RevisionPrinter) Manifest(rev *rollout.Revision) error {
	var objects []field.Tree
	for _, manifest := range rev.All() {
		if p.ShowSecrets {
			objects = append(objects, manifest.Tree())
		} else {
			objects = append(objects, rev.Mask().Object(manifest))
		}
	}
	if why := rev.WhyMasked(); why != "" && !p.ShowSecrets {
		p.Notes.Linef("%s To see them, add --show-secrets.", why)
	}
	return output.Objects(p.Out, p.Format, objects)
}

// Values prints the values that a revision was rendered with.
func (p RevisionPrinter) Values(rev *rollout.Revision) error {
	values, err := build.ValuesOf(rev, addons.Archive{Data: p.Store.Archive(rev.Chart.Digest)}, p.ShowSecrets)
	if err != nil {
		return err
	}
	return p.Format.Encode(p.Out, values)
}
