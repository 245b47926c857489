// Package trustcmd is the program addon-trust. It answers one request on its standard input, and is not for people to run.
package trustcmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/egress"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/trust"
)

// Main returns the exit code.
func Main() int {
	// The clouds' libraries make their own transports.
	if err := egress.ExtendNoProxy(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	var request trust.Request
	if len(os.Args) > 1 || json.NewDecoder(os.Stdin).Decode(&request) != nil || request == (trust.Request{}) {
		fmt.Fprintln(os.Stderr, "addon-operator and addonctl run this program to verify signatures and to log in to clouds. Keep it beside them.")
		return 2
	}
	var response trust.Response
	var err error
	if request.Login != nil {
		response.Credential, err = logIn(context.Background(), *request.Login)
	} else {
		response.Signer, err = verify(*request.Check)
	}
	if err != nil {
		response.Error = err.Error()
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		response.Reason = known.Reason
	}
	if json.NewEncoder(os.Stdout).Encode(response) != nil {
		return 1
	}
	return 0
}

// verifier returns the signer of one signature. The error is errOtherContent if the signer is trusted, but has signed something else.
type verifier func(trust.Signature) (signer string, err error)

var errOtherContent = errors.New("other content")

func verify(check trust.Check) (string, error) {
	newVerifier := newCosignVerifier
	if check.Policy.Provider == v1.SignaturePGP {
		newVerifier = newPGPVerifier
	}
	if len(check.Signatures) == 0 {
		return "", fault.New(fault.SignatureMissing, "the chart has no %s signature, which chart.verify requires", check.Policy.Provider)
	}
	verifyOne, err := newVerifier(check)
	if err != nil {
		return "", err
	}
	var refusal *fault.Error
	for _, signature := range check.Signatures {
		signer, err := verifyOne(signature)
		switch {
		case err == nil:
			return signer, nil
		case errors.Is(err, errOtherContent):
			refusal = fault.New(fault.SignatureMismatch, "the chart is not what was signed: %s has signed other content", signer)
		case refusal == nil:
			refusal = fault.New(fault.SignatureInvalid, "no signature of the chart passes chart.verify: %w", err)
		}
	}
	return "", refusal
}

func badKeys(format string, args ...any) error {
	return fault.New(fault.SignatureInvalid, "the Secret in chart.verify.secretRef: "+format, args...)
}
