package status

import (
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// escapeText escapes unprintable characters in the text that a chart has put into a status. It leaves alone the fields of
// progress.State, which are read back and compared with the log.
func escapeText(status *v1.AddonStatus) {
	var texts []*string
	if status.Chart != nil {
		status.Chart = new(*status.Chart) // It may be the cached Addon's.
		texts = append(texts, &status.Chart.Name, &status.Chart.Version, &status.Chart.AppVersion)
	}
	for i := range status.Yielded {
		field := &status.Yielded[i]
		texts = append(texts, &field.Object.Name, &field.Path, &field.To)
	}
	for i := range status.Contested {
		field := &status.Contested[i]
		texts = append(texts, &field.Object.Name, &field.Path)
	}
	for i := range status.SuspendedObjects {
		texts = append(texts, &status.SuspendedObjects[i].Object.Name)
	}
	for i := range status.Conditions {
		texts = append(texts, &status.Conditions[i].Message)
	}
	for _, text := range texts {
		*text = problem.Legible(*text)
	}
}
