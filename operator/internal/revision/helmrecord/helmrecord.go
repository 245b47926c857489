// Package helmrecord reads the Secrets in which Helm keeps the revisions of a release.
package helmrecord

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"ballast.sh/ballast/addons"
)

// Selector picks the records of a release.
func Selector(release string) string { return "owner=helm,name=" + release }

// Number is the revision that a record holds. One without a number sorts first.
func Number(record corev1.Secret) int64 {
	number, _ := strconv.ParseInt(record.Labels["version"], 10, 64)
	return number
}

// Status is Helm's word for how a revision stands, such as "failed".
func Status(record corev1.Secret) string { return record.Labels["status"] }

// Deployed reports whether Helm finished applying a revision, and has finished no other since.
func Deployed(record corev1.Secret) bool { return Status(record) == "deployed" }

// Newest returns the last of some records, of which there must be one.
func Newest(records []corev1.Secret) corev1.Secret {
	return slices.MaxFunc(records, func(a, b corev1.Secret) int { return cmp.Compare(Number(a), Number(b)) })
}

// InEffect picks the deployed revision, since a later one may have failed, and otherwise the newest.
// It finds none if the release has been uninstalled.
func InEffect(records []corev1.Secret) (record corev1.Secret, found bool) {
	if len(records) == 0 || Status(Newest(records)) == "uninstalled" {
		return record, false
	}
	if slices.ContainsFunc(records, Deployed) {
		records = slices.DeleteFunc(slices.Clone(records), func(r corev1.Secret) bool { return !Deployed(r) })
	}
	return Newest(records), true
}

// Read decodes a record.
func Read(record corev1.Secret, cluster addons.Cluster) (addons.Release, error) {
	release, err := addons.ReadRelease(record.Data["release"], cluster)
	if err != nil {
		return release, fmt.Errorf("cannot read Helm's record of the release, Secret %s/%s: %w", record.Namespace, record.Name, err)
	}
	release.Revision = Number(record)
	return release, nil
}
