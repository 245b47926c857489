package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"ballast.sh/ballast/addons"
	v1 "ballast.sh/ballast/addons/api/v1"
	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/poll"
	"ballast.sh/ballast/test/internal/process"
)

const (
	namespace = "corpus"
	// calm is how long the operator must be silent to count as settled.
	calm = 3 * time.Second
)

// trial is one chart in its cluster.
type trial struct {
	sample
	options
	row      row
	cluster  *cluster.Cluster
	operator *ballast.Operator
	// first and next are the chart as it is and as its next version, both in the repository.
	first, next addons.Archive
	repository  string
}

func try(ctx context.Context, s sample, o options) row {
	t := &trial{sample: s, options: o, row: row{chart: s.name}}
	if t.row.problem = ctx.Err(); t.row.problem == nil {
		t.row.problem = t.run(ctx)
	}
	return t.row
}

func (t *trial) run(ctx context.Context) (err error) {
	if t.cluster, err = cluster.Start(ctx, cluster.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.cluster.Stop()) }()
	if err := t.publish(ctx); err != nil {
		return err
	}
	if t.compareOnly {
		return t.compare(ctx)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(t.file("repository"))))
	defer server.Close()
	t.repository = server.URL
	if t.operator, err = ballast.StartOperator(ctx, t.cluster, ballast.Options{}); err != nil {
		return err
	}
	defer func() { t.operator.Kill() }() // the restart replaces its process
	// The comparison follows the install, so that Helm too sees the APIs of crds/.
	for _, step := range []func(context.Context) error{t.install, t.compare, t.upgrade, t.rest, t.restart} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%w\nthe operator's last output:\n%s", err, process.Tail(t.operator.Output(), t.operatorLines))
		}
	}
	return nil
}

func (t *trial) file(name string) string { return filepath.Join(t.cluster.Dir, name) }

func (t *trial) addon() *v1.Addon {
	return &v1.Addon{ObjectMeta: metav1.ObjectMeta{Name: t.releaseName()}, Spec: v1.AddonSpec{
		Namespace:  namespace,
		Chart:      v1.Chart{Name: t.first.Name, Version: t.first.Version, Repository: t.repository},
		ValuesYAML: t.values,
		// An addon that waits for good must not be rolled back while it is measured.
		Timeout: &metav1.Duration{Duration: 24 * time.Hour},
	}}
}

func (t *trial) install(ctx context.Context) (err error) {
	if err := t.cluster.Client.Create(ctx, t.addon()); err != nil {
		return err
	}
	t.row.install, err = t.await(ctx, t.first.Version)
	return err
}

func (t *trial) upgrade(ctx context.Context) (err error) {
	patch := fmt.Appendf(nil, `{"spec":{"chart":{"version":%q}}}`, t.next.Version)
	if err := t.cluster.Client.Patch(ctx, t.addon(), client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	t.row.upgrade, err = t.await(ctx, t.next.Version)
	return err
}

func (t *trial) rest(ctx context.Context) error {
	if err := t.settle(ctx); err != nil {
		return err
	}
	requests, err := t.listen(ctx, t.idle)
	if err != nil {
		return err
	}
	if t.row.idle = strconv.Itoa(len(requests)); len(requests) > 0 {
		return fmt.Errorf("the idle operator sent:\n%v", requests)
	}
	return nil
}

func (t *trial) restart(ctx context.Context) error {
	requests, err := t.cluster.Audit.WorkDuring(t.operator.User.Name, func() error {
		if err := t.operator.Restart(ctx); err != nil {
			return err
		}
		return errors.Join(t.settle(ctx), poll.Sleep(ctx, t.idle))
	})
	if err != nil {
		return err
	}
	if len(requests) == 0 {
		return errors.New("the audit log shows nothing of the operator's restart, so it cannot show its writes")
	}
	if t.row.restart = strconv.Itoa(len(requests.Writes())); len(requests.Writes()) > 0 {
		return fmt.Errorf("the restarted operator wrote:\n%v", requests.Writes())
	}
	return nil
}

func (t *trial) settle(ctx context.Context) error {
	return poll.Until(ctx, t.patience, func() error {
		requests, err := t.listen(ctx, calm)
		if err == nil && len(requests) > 0 {
			return fmt.Errorf("the operator still sends:\n%v", requests)
		}
		return err
	})
}

// listen returns what the operator sends in this time.
func (t *trial) listen(ctx context.Context, d time.Duration) (audit.Requests, error) {
	return t.cluster.Audit.WorkDuring(t.operator.User.Name, func() error { return poll.Sleep(ctx, d) })
}
