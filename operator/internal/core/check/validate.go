package check

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/operator/internal/core/field"
	"ballast.sh/ballast/operator/internal/core/object"
)

// most bounds the checks of a spec, those of a chart, and the names in one check. The status lists each check.
const most = 32

var (
	checkName   = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)
	dnsName     = regexp.MustCompile(`^(\.|[\w-]+(\.[\w-]+)*\.?)$`)
	recordTypes = []string{"A", "AAAA", "CNAME", "MX", "NS", "PTR", "SOA", "SRV", "TXT"}
)

// Validate finds the faults that a list of checks has by itself.
func Validate(checks []v1.Check) error {
	if len(checks) > most {
		return fmt.Errorf("there are %d checks, and the limit is %d", len(checks), most)
	}
	for i, c := range checks {
		if named(checks[:i], c.Name) {
			return fmt.Errorf("there are two checks named %q", c.Name)
		}
		if err := validate(c); err != nil {
			return fmt.Errorf("check %q: %w", c.Name, err)
		}
	}
	return nil
}

func validate(c v1.Check) error {
	kinds := 0
	for _, isSet := range []bool{c.DNS != nil, c.HTTP != nil, c.API != nil, c.Lease != nil, c.Job != nil, c.HelmTests != nil} {
		if isSet {
			kinds++
		}
	}
	switch {
	case !checkName.MatchString(c.Name) || len(c.Name) > 300:
		return errors.New("a name is made of up to 300 letters, digits, dots, dashes and underscores")
	case c.Skip:
		return nil
	case kinds != 1:
		return errors.New("it needs exactly one of dns, http, api, lease, job and helmTests, or skip")
	case c.Required && c.Optional:
		return errors.New("it cannot be both required and optional")
	case c.Every != nil && c.DNS == nil && c.HTTP == nil:
		return errors.New("only a dns or http check can have every")
	case c.Every != nil && c.Every.Duration < time.Second:
		return errors.New("every must be 1s or more")
	case c.DNS != nil:
		return validateDNS(c.DNS)
	case c.HTTP != nil:
		return validateHTTP(c.HTTP)
	case c.API != nil && len(validation.IsDNS1123Label(c.API.Resource)) > 0:
		return errors.New("api.resource must be a plural in lower case, such as nodes")
	case c.Lease != nil && len(validation.IsDNS1123Subdomain(c.Lease.Name)) > 0:
		return errors.New("lease.name is not the name of an object")
	case c.Job != nil && c.Job.Image == "":
		return errors.New("job.image is empty")
	}
	return nil
}

func validateDNS(c *v1.DNSCheck) error {
	invalid := func(name string) bool {
		longLabel := slices.ContainsFunc(strings.Split(name, "."), func(label string) bool { return len(label) > 63 })
		return len(name) > 253 || longLabel || !dnsName.MatchString(name)
	}
	switch bad := slices.IndexFunc(c.Names, invalid); {
	case len(c.Names) == 0 || len(c.Names) > most:
		return fmt.Errorf("dns.names must have 1 to %d names", most)
	case bad >= 0:
		return fmt.Errorf("%q is not a DNS name", c.Names[bad])
	case !slices.Contains(recordTypes, cmp.Or(c.Type, "A")):
		return fmt.Errorf("dns.type must be one of %s", strings.Join(recordTypes, ", "))
	}
	return nil
}

func validateHTTP(c *v1.HTTPCheck) error {
	path := cmp.Or(c.Path, "/")
	switch _, err := url.ParseRequestURI(path); {
	case err != nil || path[0] != '/':
		return fmt.Errorf("http.path must be a path that starts with /, and is %q", path)
	case !slices.Contains([]string{"", "HTTP", "HTTPS"}, c.Scheme):
		return errors.New("http.scheme must be HTTP or HTTPS")
	case c.Status != 0 && c.Status < 200, c.Status > 599:
		return errors.New("http.status must be from 200 to 599")
	}
	return nil
}

// Fits fails if the set refers to a Service, an APIService or a workload that the render lacks, or asks for a trial that is not safe.
func (s Set) Fits(objects []object.Manifest, namespace string) error {
	for _, c := range s.Checks {
		if err := fits(c, objects, namespace); err != nil {
			return fmt.Errorf("check %q: %w", c.Name, err)
		}
	}
	for i, target := range s.Trial {
		if !slices.ContainsFunc(objects, func(m object.Manifest) bool { return m.IsWorkload() && target.Matches(m.ObjectRef) }) {
			return fmt.Errorf("spec.trial[%d] matches none of the addon's workloads", i)
		}
	}
	for _, manifest := range objects {
		if !s.Tries(manifest.ID) {
			continue
		}
		if what := sharesNode(manifest); what != "" {
			return fmt.Errorf("%s cannot have a trial: %s, so the trial pod could harm a live one. Leave it out of spec.trial", manifest.ID, what)
		}
	}
	return nil
}

// sharesNode says what a workload's pod would have in common with another on its node, if anything.
func sharesNode(workload object.Manifest) string {
	spec := field.At[field.Tree](workload.PodTemplate(), "spec")
	if field.At[bool](spec, "hostNetwork") {
		return "it is on the host's network"
	}
	for _, container := range slices.Concat(field.At[[]any](spec, "initContainers"), field.At[[]any](spec, "containers")) {
		for _, mount := range field.At[[]any](container, "volumeMounts") {
			isHostPath := func(volume any) bool {
				return field.At[string](volume, "name") == field.At[string](mount, "name") && field.At[any](volume, "hostPath") != nil
			}
			if !field.At[bool](mount, "readOnly") && slices.ContainsFunc(field.At[[]any](spec, "volumes"), isHostPath) {
				return "it can write to a hostPath"
			}
		}
	}
	return ""
}

func fits(c v1.Check, objects []object.Manifest, namespace string) error {
	if c.API != nil {
		if !slices.ContainsFunc(objects, func(m object.Manifest) bool { return m.IsAPIServiceOf(c.API.APIVersion) }) {
			return fmt.Errorf("the addon has no APIService for %q", c.API.APIVersion)
		}
	}
	p := Probe{Check: c}
	if !p.Direct() {
		return nil
	}
	manifest, found := p.Service(objects, namespace)
	if !found {
		return fmt.Errorf("the addon has no Service %q, and a check can use only the addon's own Services", p.serviceName())
	}
	_, err := p.ports(DecodeService(manifest.JSON))
	return err
}
