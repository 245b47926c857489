// Package trust runs the program addon-trust, which verifies signatures and logs in to clouds. The Sigstore and cloud libraries take
// about 12 MiB just by being linked, so they are in a process that lives for one request. Package trustcmd is that program.
package trust

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/limit"
)

const program = "addon-trust"

// SignPredicate marks cosign's signature. Any other is an attestation, such as a scan's result, which approves nothing.
const SignPredicate = "https://sigstore.dev/cosign/sign/v1"

// Request goes to the program's standard input as JSON, with one field set.
type Request struct {
	Check *Check
	Login *Login
}

// Response comes from its standard output. Reason is set if Error is the fault of a signature or of the policy.
type Response struct {
	Signer        string
	Credential    Credential
	Reason, Error string
}

// Check asks whether any of some signatures passes a policy.
type Check struct {
	Policy v1.Verification
	// Keys is the data of the policy's Secret.
	Keys map[string][]byte
	// File is the name that Helm has given Archive.
	Archive    []byte
	File       string
	Signatures []Signature
}

// Signature is a .prov file, a Sigstore bundle, or the payload of cosign's older format with the annotations that sign it.
type Signature struct {
	Data []byte
	// Subject is the digest that it must be about: the archive's, or that of a manifest which leads to the archive.
	Subject     string
	IsPayload   bool
	Annotations map[string]string
}

// Login asks for the credential of a cloud's registry. Only AWS needs a Region.
type Login struct {
	Provider     v1.CloudProvider
	Host, Region string
}

// Credential is for a registry.
type Credential struct{ Username, Password string }

// Run verifies the signatures, and returns the signer of the first that passes.
func (c Check) Run(ctx context.Context) (string, error) {
	response, err := run(ctx, Request{Check: &c})
	return response.Signer, err
}

// Run logs in.
func (l Login) Run(ctx context.Context) (Credential, error) {
	response, err := run(ctx, Request{Login: &l})
	return response.Credential, err
}

// semaphore limits how many of the program's processes run at once, to bound their memory.
var semaphore = make(chan struct{}, 2)

func run(ctx context.Context, request Request) (response Response, err error) {
	select {
	case semaphore <- struct{}{}:
		defer func() { <-semaphore }()
	case <-ctx.Done():
		return response, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, limit.AnswerTime)
	defer cancel()
	self, _ := os.Executable() // Without it, only PATH is searched.
	path, err := exec.LookPath(filepath.Join(filepath.Dir(self), program))
	if err != nil {
		path = program
	}
	input, _ := json.Marshal(request) // It is only text and bytes.
	cmd := exec.CommandContext(ctx, path)
	cmd.Stdin = bytes.NewReader(input)
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, &response)
	}
	switch {
	case err != nil:
		return response, fault.Temporary(fault.ChartUnavailable,
			"running %s, which must be in this program's folder or on PATH: %w", program, cmp.Or(ctx.Err(), err))
	case response.Error != "":
		return response, &fault.Error{
			Reason: cmp.Or(response.Reason, fault.ChartUnavailable), Temporary: response.Reason == "", Err: errors.New(response.Error),
		}
	}
	return response, nil
}
