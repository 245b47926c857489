package page

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/internal/core/problem"
)

// trouble is why something is not known, and what to do about it. Detail is the error as it came.
type trouble struct {
	Summary string `json:"summary"`
	Advice  string `json:"advice,omitempty"`
	Detail  string `json:"detail,omitempty"`
}

// command spells out a command for one context, so that it can be pasted whichever context is current.
func command(context, program, args string) string {
	if context == "" {
		return fmt.Sprintf("`%s %s`", program, args)
	}
	return fmt.Sprintf("`%s --context %s %s`", program, problem.Legible(context), args)
}

// statesTrouble explains a failure to read the Addons.
func statesTrouble(context string, err error) *trouble {
	t := &trouble{Detail: problem.Legible(err.Error())}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	// client-go gives the failure of a credential plugin no type.
	case apierrors.IsUnauthorized(err), strings.Contains(err.Error(), "getting credentials"):
		t.Summary = "Your credentials were refused, or have expired."
		t.Advice = "Log in again, until " + command(context, "kubectl", "auth whoami") + " works, and then run addonctl again."
	case apierrors.IsForbidden(err):
		t.Summary = "You may not list Addons."
		t.Advice = "The ClusterRole ballast-reader allows it. Check with " + command(context, "kubectl", "auth can-i list addons.ballast.sh") + "."
	case errors.Is(err, cluster.ErrNotInstalled):
		return &trouble{Summary: "Ballast is not installed.", Advice: command(context, "addonctl", "install") + " installs it."}
	case untrusted:
		t.Summary = "The API server's certificate is not trusted."
		t.Advice = "Check the address and the authority in " + command(context, "kubectl", "config view --minify") + "."
	case isUnreachable(err):
		t.Summary = "The API server does not answer."
		t.Advice = "Check the network, and try " + command(context, "kubectl", "get --raw /readyz") + "."
	default:
		t.Summary = "Cannot read the addons."
		t.Advice = "Try " + command(context, "addonctl", "status") + "."
	}
	return t
}

func isUnreachable(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, context.DeadlineExceeded) || apierrors.IsServiceUnavailable(err) || apierrors.IsTimeout(err)
}

// historyTrouble explains a failure to read history.
func historyTrouble(context string, err error) *trouble {
	t := &trouble{Summary: "Cannot read history.", Advice: "Try " + command(context, "addonctl", "history") + "."}
	if apierrors.IsForbidden(err) {
		t.Summary = "You may not read history."
		t.Advice = "The ClusterRole ballast-reader allows it. Check with " + command(context, "addonctl", "history") + "."
	}
	t.Detail = problem.Legible(err.Error())
	return t
}

// staleTrouble is for states that the operator is not keeping up to date. It is nil if why is empty.
func staleTrouble(context, namespace, why string) *trouble {
	if why == "" {
		return nil
	}
	return &trouble{
		Summary: problem.Legible("These states may be out of date: " + why + "."),
		Advice:  "See why with " + command(context, "kubectl", "-n "+problem.Legible(namespace)+" get pods") + ".",
	}
}
