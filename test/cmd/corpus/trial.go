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
	// nodes is enough for a DaemonSet to get a canary.
	nodes = 3
	// calm is how long the operator must be silent to count as settled.
	calm = 3 * time.Second
)

// trial is one chart in its cluster.
type trial struct {
	sample
	options
	row      *row
	cluster  *cluster.Cluster
	operator *ballast.Operator
	// first is the chart that is installed, and next the one that it is upgraded to. Both are in the repository.
	first, next addons.Archive
	nextValues  string
	repository  string
}

// step is a part of a trial. It fills in its column of the row.
type step func(context.Context) error

func try(ctx context.Context, s sample, o options) row {
	r := row{chart: s.name}
	t := &trial{sample: s, options: o, row: &r}
	// The comparison follows the install, so that Helm too sees the APIs of crds/.
	r.problem = t.run(ctx, s, t.install(&r.install), t.compare, t.upgrade(&r.upgrade), t.rest, t.restart)
	if r.problem != nil || s.earlier == nil || o.compareOnly {
		return r
	}
	t = &trial{sample: *s.earlier, options: o, row: &r}
	r.problem = t.run(ctx, s, t.install(&r.earlier), t.upgrade(&r.fromEarlier), t.rollBack, t.settle)
	return r
}

// run takes the steps in a new cluster. next is the chart to upgrade to.
func (t *trial) run(ctx context.Context, next sample, steps ...step) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if t.cluster, err = cluster.Start(ctx, cluster.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.cluster.Stop()) }()
	if err := t.cluster.Nodes.Resize(ctx, nodes); err != nil {
		return err
	}
	if err := t.publish(ctx, next); err != nil {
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
	for _, step := range steps {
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

func (t *trial) install(column *string) step {
	return func(ctx context.Context) (err error) {
		if err := t.cluster.Client.Create(ctx, t.addon()); err != nil {
			return err
		}
		*column, err = t.await(ctx, t.judgeAt(t.first.Version))
		return err
	}
}

func (t *trial) upgrade(column *string) step {
	return func(ctx context.Context) (err error) {
		upgraded := t.addon()
		upgraded.Spec.Chart.Version, upgraded.Spec.ValuesYAML = t.next.Version, t.nextValues
		if err := t.cluster.Client.Patch(ctx, upgraded, client.MergeFrom(t.addon())); err != nil {
			return err
		}
		*column, err = t.await(ctx, t.judgeAt(t.next.Version))
		return err
	}
}

// rollBack goes back to the earlier version, unless that has stalled as its notes expect.
func (t *trial) rollBack(ctx context.Context) error {
	if len(t.stalls) > 0 {
		return nil
	}
	addonctl, err := ballast.Addonctl()
	if err != nil {
		return err
	}
	request := t.cluster.Command(ctx, t.cluster.Kubeconfig, addonctl, "rollback", t.releaseName(), "--to=1", "--timeout=0")
	if _, err := process.Output(request); err != nil {
		return err
	}
	t.row.rollback, err = t.await(ctx, t.judgeRollback)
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
	if requests = requests.Managing(); len(requests) == 0 {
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

// listen returns what the operator sends in this time, but for the copy of earlier events.
func (t *trial) listen(ctx context.Context, d time.Duration) (audit.Requests, error) {
	requests, err := t.cluster.Audit.WorkDuring(t.operator.User.Name, func() error { return poll.Sleep(ctx, d) })
	return requests.Managing(), err
}
