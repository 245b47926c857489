package mask

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/excerpt"
)

const (
	longestCause   = 200
	longestMessage = 1000
)

// harmless matches the parts of the server's messages that name a cause and quote no value.
var harmless = regexp.MustCompile(`admission webhook "[^"]*" denied the request|failed calling webhook "[^"]*"` +
	`|ValidatingAdmissionPolicy '[^']*'( with binding '[^']*')? denied request|field is immutable|is already allocated` +
	`|\.[\w.]+: (field not declared in schema|expected \w+)|exceeded quota: [\w.-]+|namespaces "[^"]*" not found` +
	`|violates PodSecurity "[^"]*"`)

// Error describes a failed API request in a message that is stable and free of secrets. The API server quotes the values that it
// refuses, and a broken connection's error differs each time.
func (m Masker) Error(object v1.ObjectRef, err error) string {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return "the API server did not answer"
	}
	status := answer.Status()
	hide := m.Secrets != nil || isSecret(object)
	var causes []string
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			if cause.Field != "" {
				causes = append(causes, cause.Field+": "+causeText(cause, hide))
			}
		}
	}
	slices.Sort(causes)
	message := cmp.Or(strings.Join(slices.Compact(causes), "; "), status.Message)
	if hide && causes == nil {
		message = cmp.Or(harmless.FindString(message), http.StatusText(int(status.Code))) + " (the rest may quote a secret)"
	}
	return excerpt.Of(message, longestMessage)
}

func causeText(cause metav1.StatusCause, hide bool) string {
	switch {
	case hide:
		return cmp.Or(harmless.FindString(cause.Message), strings.ToLower(strings.TrimPrefix(string(cause.Type), "FieldValue")))
	case len(cause.Message) > longestCause && strings.Contains(cause.Message, "}: "):
		return cause.Message[strings.LastIndex(cause.Message, "}: ")+len("}: "):] // a dump of the value comes first
	}
	return cause.Message
}
