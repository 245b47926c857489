package flux

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
)

// Chart returns the chart of a HelmRelease, whose version may be a range, and what it lacks of the source's settings.
// With an error, the chart has at most a name and a version.
func (o *Objects) Chart(release HelmRelease) (v1.Chart, Notes, error) {
	var notes Notes
	wanted := release.Spec.Chart.Spec
	namespace := release.Metadata.Namespace
	ref := cmp.Or(release.Spec.ChartRef, &wanted.SourceRef)
	if ref.Kind == helmChart {
		found, err := o.find(*ref, namespace)
		if err != nil {
			return v1.Chart{}, nil, err
		}
		wanted = found.spec
		namespace = found.Namespace
		ref = &wanted.SourceRef
	}
	if len(wanted.ValuesFiles) > 0 {
		notes.add("valuesFiles has no equivalent: copy what you need of %s from the chart into values", strings.Join(wanted.ValuesFiles, ", "))
	}
	chart := v1.Chart{Name: path.Base(wanted.Chart), Version: cmp.Or(wanted.Version, "*")}
	from, err := o.find(*ref, namespace)
	if err != nil {
		return chart, notes, err
	}
	address, err := url.Parse(strings.TrimRight(from.spec.URL, "/"))
	chart.Repository = strings.TrimRight(from.spec.URL, "/") // It does not parse if it has a variable for Flux to fill in.
	if err == nil && address.User != nil {
		address.User = nil
		chart.Repository = address.String()
		notes.add("the credentials in the URL of %s are not printed: put them in a Secret, and name it in chart.secretRef", from)
	}
	verify := wanted.Verify
	if from.Kind == ociRepository {
		verify = from.spec.Verify
		wanted.Chart = path.Base(chart.Repository)
		chart.Name = wanted.Chart
		chart.Repository = strings.TrimSuffix(chart.Repository, "/"+chart.Name)
		chart.Version = from.version(&notes)
	}
	if strings.HasPrefix(chart.Repository, "oci://") {
		chart.Repository += strings.TrimSuffix("/"+wanted.Chart, "/"+chart.Name) // In a registry, a chart's name may have a path.
		chart.PlainHTTP = from.spec.Insecure
		chart.Verify = verify.convert(from.Namespace, &notes)
		if from.spec.Provider != "generic" {
			chart.Provider = v1.CloudProvider(from.spec.Provider)
		}
	}
	from.addAccess(&chart, &notes)
	if len(release.Status.History) > 0 {
		chart.Version = release.Status.History[0].ChartVersion
	}
	return chart, notes, nil
}

// find returns the source that a reference names. A file need not name its object's namespace.
func (o *Objects) find(ref reference, namespace string) (source, error) {
	ref.Namespace = cmp.Or(ref.Namespace, namespace)
	if !slices.Contains([]string{helmRepository, ociRepository, helmChart}, ref.Kind) {
		return source{}, fmt.Errorf("its chart comes from %s, which Ballast cannot read: publish the chart, and give --repository", ref)
	}
	for _, namespace := range []string{ref.Namespace, ""} {
		wanted := reference{Kind: ref.Kind, Namespace: namespace, Name: ref.Name}
		found := slices.DeleteFunc(slices.Clone(o.sources), func(s source) bool { return s.reference != wanted })
		if len(found) == 0 {
			continue
		}
		if slices.ContainsFunc(found, func(s source) bool { return !reflect.DeepEqual(s, found[0]) }) {
			return source{}, fmt.Errorf("the files have different versions of %s: give only one cluster's, or its kustomization with -k", ref)
		}
		return source{ref, found[0].spec}, nil
	}
	return source{}, fmt.Errorf("its source, %s, was not found: supply it, or give --repository", ref)
}

// version reads an OCIRepository's ref, in which a digest comes before a range, and a range before a tag.
func (s source) version(notes *Notes) string {
	ref := s.spec.Ref
	if ref.Digest != "" {
		notes.add("ref.digest of %s has no equivalent: chart.digest takes the digest of the chart's archive, and not of its manifest", s)
		return cmp.Or(ref.Tag, ref.Digest)
	}
	if ref.SemverFilter != "" {
		notes.add("ref.semverFilter of %s has no equivalent", s)
	}
	return cmp.Or(ref.SemVer, strings.ReplaceAll(ref.Tag, "_", "+"), "latest")
}

func (s source) addAccess(chart *v1.Chart, notes *Notes) {
	spec := s.spec
	chart.PassCredentials = spec.PassCredentials
	if secret := cmp.Or(spec.SecretRef, spec.CertSecretRef); secret != nil {
		chart.SecretRef = &v1.SecretRef{Namespace: s.Namespace, Name: secret.Name}
		if spec.CertSecretRef != nil && spec.CertSecretRef.Name != secret.Name {
			notes.add("an Addon has one chart.secretRef: copy the keys of Secret %s/%s into %s", s.Namespace, spec.CertSecretRef.Name, secret.Name)
		}
	}
	if chart.Provider != "" {
		notes.add("chart.provider logs in as Ballast's operator, which needs the access to the registry that Flux has")
	}
	if spec.ServiceAccountName != "" {
		notes.add("serviceAccountName of %s has no equivalent: name its pull secret in chart.secretRef", s)
	}
	if spec.ProxySecretRef != nil {
		notes.add("proxySecretRef of %s has no equivalent: the operator has one proxy, which is set when it is installed", s)
	}
}

func (v *verification) convert(namespace string, notes *Notes) *v1.Verification {
	switch {
	case v == nil:
		return nil
	case cmp.Or(v.Provider, "cosign") != "cosign":
		notes.add("verify.provider %s has no equivalent, so the chart's signature is not verified", v.Provider)
		return nil
	case v.SecretRef != nil:
		return &v1.Verification{Provider: v1.SignatureCosign, SecretRef: &v1.SecretRef{Namespace: namespace, Name: v.SecretRef.Name}}
	}
	identities := v.MatchOIDCIdentity
	if len(identities) == 0 {
		identities = []v1.OIDCIdentity{{}}
		notes.add("chart.verify accepts any signer, as Flux did: name yours in matchOIDCIdentity")
	}
	verify := &v1.Verification{Provider: v1.SignatureCosign}
	for _, identity := range identities {
		verify.MatchOIDCIdentity = append(verify.MatchOIDCIdentity, v1.OIDCIdentity{Issuer: whole(identity.Issuer), Subject: whole(identity.Subject)})
	}
	return verify
}

// whole turns a pattern that may match any part of a text, as Flux's do, into one that matches the whole of the same texts.
func whole(pattern string) string {
	switch {
	case pattern == "":
		return ".*"
	case strings.HasPrefix(pattern, "^") && strings.HasSuffix(pattern, "$"):
		return pattern
	}
	return ".*(?:" + pattern + ").*"
}
