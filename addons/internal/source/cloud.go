package source

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"oras.land/oras-go/v2/registry/remote/auth"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/addons/internal/fault"
	"ballast.sh/ballast/addons/internal/trust"
)

// cloudHosts matches the registries that each cloud runs itself. Whoever writes an Addon cannot have the operator's token sent elsewhere.
var cloudHosts = map[v1.CloudProvider]*regexp.Regexp{
	v1.ProviderAWS: regexp.MustCompile(`^\d{12}\.(?:dkr\.ecr(?:-fips)?\.([a-z0-9-]+)\.amazonaws\.com(?:\.cn)?` +
		`|dkr-ecr(?:-fips)?\.([a-z0-9-]+)\.on\.aws)$`),
	v1.ProviderAzure: regexp.MustCompile(`^[a-z0-9-]+\.azurecr\.(?:io|cn|us)$`),
	v1.ProviderGCP:   regexp.MustCompile(`^(?:[a-z0-9-]+-docker\.pkg\.dev|(?:[a-z]+\.)?gcr\.io)$`),
}

// logIn replaces the credential with a token for this process's cloud identity.
func (d *download) logIn(ctx context.Context) error {
	provider, host := d.chart.Provider, d.repository.Host
	hosts := cloudHosts[provider]
	if hosts == nil || !hosts.MatchString(host) || d.repository.Scheme != "oci" || d.chart.PlainHTTP {
		return fmt.Errorf("chart.provider is %s, so chart.repository must be an oci:// registry of that cloud, without plainHTTP; %s is not",
			provider, host)
	}
	login := trust.Login{Provider: provider, Host: host, Region: hosts.ReplaceAllString(host, "${1}${2}")}
	credential, err := d.logins.get(ctx, host, time.Time{}, login.Run)
	if err != nil {
		return fault.Temporary(fault.ChartUnavailable, "logging in to %s with the %s identity: %w", host, provider, err)
	}
	d.access.credential = auth.Credential{Username: credential.Username, Password: credential.Password}
	d.access.fromCloud = true
	d.access.identity += " " + string(provider)
	return nil
}
