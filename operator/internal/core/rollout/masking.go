package rollout

import (
	"cmp"
	"encoding/json"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/mask"
	"ballast.sh/ballast/store/progress"
)

// Mask returns the masker for this revision's objects.
func (r *Revision) Mask() mask.Masker {
	return mask.Masker{Key: r.Key, Secrets: r.hidden(), Vocabulary: r.vocabulary}
}

func (r *Revision) hidden() *mask.Secrets {
	if r.Masked && r.Hidden == nil {
		return &mask.Secrets{All: true}
	}
	return r.Hidden
}

// WhyMasked is a sentence on why the revision's text cannot be read. It is empty if only secrets are masked.
func (r *Revision) WhyMasked() string {
	switch hidden := r.hidden(); {
	case hidden == nil || !hidden.All:
		return ""
	case r.hasSecretManifests():
		return "Every string but images and names is masked, because the manifests come from a Secret."
	case r.Spec == nil:
		return "Every string is masked, because another installer made these objects, and Ballast cannot tell which parts are secret."
	}
	return "Every string is masked, because Ballast could not render the chart without its real secrets, to see where they end up."
}

// ManifestsAreSecret reports whether a chart is plain manifests in a Secret, any part of which may be the reason for keeping them there.
func ManifestsAreSecret(chart v1.Chart) bool {
	return chart.Format == v1.FormatManifests && chart.From != nil && chart.From.Kind == "Secret"
}

func (r *Revision) hasSecretManifests() bool {
	var spec struct {
		Chart v1.Chart `json:"chart"`
	}
	return json.Unmarshal(r.Spec, &spec) == nil && ManifestsAreSecret(spec.Chart)
}

// indexMask works out the masking that follows from a revision's content, and so holds whichever release stored it.
func (r *Revision) indexMask() {
	if r.hasSecretManifests() {
		hidden := *cmp.Or(r.Hidden, &mask.Secrets{})
		hidden.All = true
		hidden.ButNames = true
		r.Hidden = &hidden
		r.Masked = true
	}
	r.vocabulary = mask.NewVocabulary(r.All(), r.hidden(), r.FormerWords)
}

func (r *Revision) hasHadSecrets() bool { return r.Masked || r.Secret }

// maskAfter makes a draft hide its own secrets, and those of the revisions before it. earlier may be nil, and is in the given phase.
func (r *Revision) maskAfter(earlier *Revision, phase progress.Phase) {
	past := mask.Past{Secrets: &mask.Secrets{}, Unknown: r.Unknown, Applied: phase == progress.Complete}
	if earlier != nil && earlier.hasHadSecrets() {
		r.Masked = true
		past.Secrets = cmp.Or(earlier.Hidden, &mask.Secrets{All: true})
		past.Objects = earlier.All()
	}
	if r.hasHadSecrets() {
		r.Masked = true
		r.Objects = mask.Mark(r.Objects)
		r.Hidden = cmp.Or(r.Secrets, &mask.Secrets{All: r.Secret || r.Operation == Found}).After(r.All(), past)
	}
	if earlier != nil {
		var inherited []string
		if !past.Applied {
			inherited = earlier.FormerWords
		}
		r.FormerWords = mask.FormerWords(r.All(), earlier.All(), r.hidden(), inherited)
	}
	r.indexMask()
}
