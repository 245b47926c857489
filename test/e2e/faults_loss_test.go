package e2e

import (
	"errors"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/ballast"
)

func TestLostRevisionIsReportedAndChangesNothing(t *testing.T) {
	h := exclusive(t)
	operator := h.startOperator()
	deleted, damaged := h.createSpecimen(h.name+"-deleted"), h.createSpecimen(h.name+"-damaged")
	deleted.waitReady()
	damaged.waitReady()
	operator.stop()
	mark := h.mark()

	secrets := h.Clientset.CoreV1().Secrets(ballast.Namespace)
	for _, s := range []*specimen{deleted, damaged} {
		list, err := secrets.List(h.ctx, metav1.ListOptions{LabelSelector: "ballast.sh/revision-of=" + s.name + ",ballast.sh/revision=1"})
		if err != nil || len(list.Items) != 1 {
			h.fail("want one Secret for the revision of %s (error: %v)", s.name, err)
		}
		secret := &list.Items[0]
		h.check(secrets.Delete(h.ctx, secret.Name, metav1.DeleteOptions{}))
		if s == damaged {
			// The Secret is immutable, so damage comes by way of a bad restore.
			for _, data := range secret.Data {
				data[len(data)/2] ^= 1
			}
			secret.ResourceVersion = ""
			_, err = secrets.Create(h.ctx, secret, metav1.CreateOptions{})
			h.check(err)
		}
	}
	operator.start()

	deleted.waitStalled("RevisionLost")
	damaged.waitStalled("RevisionLost")
	h.wantNoObjectWrites(mark)

	for _, s := range []*specimen{deleted, damaged} {
		secret := h.object("Secret", s.name)
		password := secret.field(".data.password")
		h.addonctl("retry", s.name).wantCode(0)
		s.waitRevision(2)
		secret.wantField(".data.password", password)
	}
	h.wantEmpty("prunes", h.objectWrites(mark).Verb("delete").Resource("deployments", "secrets", "configmaps"))
}

func TestAddonsOutliveTheOperatorsNamespaceAndCRD(t *testing.T) {
	h := isolated(t)
	h.startOperator("--leader-elect", "--lease-duration=5s")
	s := h.installSpecimen(h.name, withSpec("deletionPolicy: Delete"))
	mark, token := h.settle(), h.historySecret("token")

	namespace := h.object("Namespace", ballast.Namespace)
	old := namespace.field(".metadata.uid")
	namespace.delete()
	h.eventually("the operator to make its namespace again", func() error {
		uid, err := namespace.readField(".metadata.uid")
		if uid == old {
			return errors.New("the old one is still there")
		}
		return err
	})
	h.in(ballast.Namespace).object("Secret", ballast.HistorySecret).waitExists()
	h.in(ballast.Namespace).object("Lease", "ballast").waitExists()
	h.operator.waitMetric("ballast_leader", 1)
	if h.historySecret("token") == token {
		t.Error("the token outlived its Secret")
	}
	h.wantNoObjectWrites(mark)

	crd := h.object("CustomResourceDefinition", "addons."+v1.GroupVersion.Group)
	crd.delete()
	crd.waitGone()
	h.wantNoObjectWrites(mark)
	h.check(h.operator.Probe("/healthz"))
	s.web.wantField(".status.readyReplicas", "3")
	s.replicas.wantNoDips(specimenAutoscaler)
}
