package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/audit"
)

// soaking gives the tests named TestSoak... their full counts. Without it they run short.
var soaking = os.Getenv("BALLAST_SOAK") == "1"

func soakCount[T any](short, full T) T {
	if soaking {
		return full
	}
	return short
}

// faultSeed is 1, unless BALLAST_SEED asks for other faults.
func (h *harness) faultSeed() uint64 {
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("BALLAST_SEED"), "1"), 10, 64)
	h.check(err)
	return seed
}

// specimenChart has what a fault could harm: a scaled workload, a generated value, a hook
// that must run once a round, and an object that each round replaces.
var specimenChart = chartOf(
	workload{name: releaseName, image: "web:{{ .Values.round }}", spec: "replicas: 1"}.yaml(),
	"{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }}}, stringData: {password: {{ randAlphaNum 24 | quote }}}}",
	chartConfigMap(releaseName+"-{{ .Values.round }}", " {{ range until 32 }}key{{ . }}: declared, {{ end }}"),
	jobYAML(releaseName, "migrate:{{ .Values.round }}", `annotations: {helm.sh/hook: "pre-install,pre-upgrade"}`, ""),
)

// specimenAutoscaler is the field manager that scales specimens.
const specimenAutoscaler = "autoscaler"

// specimen is an addon that faults are tried on. Its round should always be its revision.
type specimen struct {
	*testAddon
	round, edits int
	web          *testObject
	replicas     *replicaWatch
}

func withRound(round int) addonEdit { return withValues(fmt.Sprintf("round: %d", round)) }

// createSpecimen does not wait.
func (h *harness) createSpecimen(name string, edits ...addonEdit) *specimen {
	h.t.Helper()
	s := &specimen{round: 1, web: h.object("Deployment", name)}
	s.replicas = s.web.watchReplicas()
	s.testAddon = h.createAddon(specimenChart, append(edits, withName(name), withRound(1))...)
	return s
}

// installSpecimen returns once an autoscaler has taken the specimen to 3 replicas.
func (h *harness) installSpecimen(name string, edits ...addonEdit) *specimen {
	h.t.Helper()
	s := h.createSpecimen(name, edits...)
	s.waitReady()
	s.web.scale(specimenAutoscaler, 3)
	s.waitFor("replicas yielded", func(a *v1.Addon) bool { return len(a.Status.Yielded) == 1 })
	s.web.waitField(".status.readyReplicas", "3")
	return s
}

func (s *specimen) settings() *testObject {
	return s.h.object("ConfigMap", fmt.Sprintf("%s-%d", s.name, s.round))
}

// nextRound starts an upgrade.
func (s *specimen) nextRound() {
	s.h.t.Helper()
	s.round++
	s.update(withRound(s.round))
}

// disturb edits a field that it has not edited lately, so that no fight begins.
func (s *specimen) disturb() {
	s.h.t.Helper()
	s.edits++
	s.settings().patch("intruder", fmt.Sprintf("data: {key%d: edited}", s.edits%32))
}

// converged returns nil once the specimen is Ready as declared.
func (s *specimen) converged() error {
	addon, err := s.read()
	if err != nil {
		return err
	}
	if addon.Status.ObservedGeneration != addon.Generation || !addonIsReady(addon) {
		return fmt.Errorf("round %d is not Ready", s.round)
	}
	data, err := s.settings().readField(".data")
	if err == nil && strings.Contains(data, "edited") {
		return fmt.Errorf("%v is not repaired", s.settings())
	}
	return err
}

func (s *specimen) waitConverged() {
	s.h.t.Helper()
	s.h.eventually(s.name+" to converge", s.converged)
}

// wantOnlyARepair makes an edit, and wants its repair to be the only write to a managed object
// since the mark. An operator that was silent only because it was stuck would fail this.
func (s *specimen) wantOnlyARepair(since audit.Mark) {
	s.h.t.Helper()
	s.disturb()
	s.waitConverged()
	s.h.settle()
	if writes := s.h.objectWrites(since); len(writes) != 1 || writes[0].Name != s.settings().name {
		s.h.fail("want one write, to %v, but there were:\n%v", s.settings(), writes)
	}
}

// wantUnharmed checks the specimen's whole life: each round made one revision, ran its hook once,
// and deleted only the object that it replaced; and the replicas never dipped.
func (s *specimen) wantUnharmed() {
	h := s.h
	h.t.Helper()
	if status := s.get().Status; status.Revision != int64(s.round) || status.RolledBackTo != nil || len(status.Contested) > 0 {
		h.fail("%s should be at revision %d, with no rollback and no fight", s.name, s.round)
	}
	s.replicas.wantNoDips(specimenAutoscaler)
	h.operator.waitMetric(fmt.Sprintf("ballast_addon_ready{addon=%q}", s.name), 1)
	done := h.objectWrites(h.began).Accepted()
	hooks := done.Resource("jobs").Named(s.name).Where(func(r audit.Request) bool { return r.Code == http.StatusCreated })
	if len(hooks) != s.round {
		h.fail("the hook of %s ran %d times in %d rounds:\n%v", s.name, len(hooks), s.round, done.Resource("jobs").Named(s.name))
	}
	deletes := done.Verb("delete").Resource("deployments", "secrets", "configmaps")
	h.wantEmpty("deletions of objects in use", append(deletes.Named(s.name), deletes.Named(s.settings().name)...))
	if left := h.list("ConfigMap", v1.AddonLabel+"="+s.name); len(left) != 1 {
		h.fail("%s has %d ConfigMaps, want only that of round %d", s.name, len(left), s.round)
	}
	if bad := s.history(store.Failed, store.RolledBack, store.Contested); len(bad) > 0 {
		h.fail("%s: %s", bad[0].Type, bad[0].Message)
	}
}
