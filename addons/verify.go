package addons

import (
	"context"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/source"
	"ballast.sh/ballast/addons/internal/trust"
)

// VerifyInput is an archive, and the data of the objects that its chart refers to.
type VerifyInput struct {
	Chart   v1.Chart
	Archive Archive
	// Credentials are those of chart.secretRef, and Keys those of chart.verify.secretRef.
	Credentials, Keys map[string][]byte
	// From is the data of chart.from, whose Key must be set. The signature is under that key plus .prov or .sigstore.json.
	From map[string][]byte
}

// Verify finds a signature of this archive that passes chart.verify, and returns the signer. It needs the program addon-trust.
func (f *Fetcher) Verify(ctx context.Context, in VerifyInput) (signer string, err error) {
	chart := in.Chart
	chart.Version = in.Archive.Version
	chart.Digest = in.Archive.Digest
	signedFile := in.Archive.Name + "-" + strings.TrimSuffix(in.Archive.Version, in.Archive.FluxBuild) + ".tgz"
	check := trust.Check{Policy: *chart.Verify, Keys: in.Keys, Archive: in.Archive.Data, File: signedFile}
	if chart.From == nil {
		check.Signatures, err = f.remote.Signatures(ctx, chart, in.Credentials)
	} else if data, found := in.From[chart.From.Key+source.SignatureSuffix(chart.Verify.Provider)]; found {
		check.Signatures = []trust.Signature{{Data: data, Subject: chart.Digest}}
	}
	if err == nil {
		signer, err = check.Run(ctx)
	}
	if err == nil {
		return signer, nil
	}
	failure := fault.From(fault.ChartUnavailable, err)
	// A chart is often signed a moment after it is published.
	if chart.From == nil && failure.Reason != fault.LimitExceeded {
		failure.Temporary = true
	}
	return "", failure
}
