package history

import (
	"context"
	"fmt"
	"net/netip"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"ballast.sh/ballast/operator/ctl/internal/cluster"
	"ballast.sh/ballast/operator/ctl/internal/cluster/view"
	"ballast.sh/ballast/operator/internal/core/names"
)

// access is what the history Secret holds.
type access struct {
	token, address string
}

func readAccess(ctx context.Context, conn *cluster.Conn) (access, error) {
	name := conn.Namespace + "/" + names.HistorySecret
	secret, err := conn.Kube.CoreV1().Secrets(conn.Namespace).Get(ctx, names.HistorySecret, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return access{}, fmt.Errorf("there is no Secret %s, so no operator has run in that namespace\n"+
			"If it runs in another, give --operator-namespace. `addonctl install` installs it", name)
	case apierrors.IsForbidden(err):
		return access{}, fmt.Errorf("%w\nThe operator serves history to those who may read Secret %s", err, name)
	case err != nil:
		return access{}, fmt.Errorf("reading Secret %s: %w", name, err)
	}
	return access{token: string(secret.Data[names.TokenKey]), address: string(secret.Data[names.AddressKey])}, nil
}

// listener returns the history server's address. The token goes there, so it must be a loopback one.
func (a access) listener() (netip.AddrPort, error) {
	if a.address == "" {
		return netip.AddrPort{}, fmt.Errorf("Secret %s names no address: no operator has been leader yet, or its --history-addr is 0",
			names.HistorySecret)
	}
	address, err := netip.ParseAddrPort(a.address)
	if err != nil || !address.Addr().IsLoopback() {
		return netip.AddrPort{}, fmt.Errorf("Secret %s names %q, which is not a loopback address and port", names.HistorySecret, a.address)
	}
	return address, nil
}

// openLeader port-forwards to the leader. An operator that is in no pod is looked for on this machine.
func openLeader(ctx context.Context, conn *cluster.Conn, access access) (*Source, error) {
	down := func(err error) error { return operatorDown(conn, err) }
	address, err := access.listener()
	if err != nil {
		return nil, down(err)
	}
	pod, err := leaderPod(ctx, conn)
	switch {
	case err != nil:
		return nil, err
	case pod == nil:
		return served("http://"+address.String(), access.token, func(err error) error {
			return down(fmt.Errorf("the operator has no pod, and does not answer on this machine: %w", err))
		}), nil
	case pod.Status.Phase != corev1.PodRunning:
		return nil, down(fmt.Errorf("the operator's pod %s is %s", pod.Name, pod.Status.Phase))
	}
	local, stop, err := forward(ctx, conn, pod.Name, address.Port())
	if err != nil {
		return nil, down(fmt.Errorf("port-forwarding to pod %s: %w", pod.Name, err))
	}
	source := served("http://"+local, access.token, func(err error) error { return down(fmt.Errorf("asking pod %s: %w", pod.Name, err)) })
	source.close = stop
	return source, nil
}

// leaderPod returns nil if the operator runs outside the cluster.
func leaderPod(ctx context.Context, conn *cluster.Conn) (*corev1.Pod, error) {
	lease, err := conn.Lease(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding the leader: %w", err)
	}
	if lease == nil {
		return onlyPod(ctx, conn), nil
	}
	// A pod's name has no underscore.
	if name, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_"); name != "" {
		pod, err := conn.Kube.CoreV1().Pods(conn.Namespace).Get(ctx, name, metav1.GetOptions{})
		switch {
		case err == nil:
			return pod, nil
		case !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("finding the leader's pod: %w", err)
		case view.Lapsed(lease, time.Now()) == "":
			return nil, nil
		}
	}
	if deployment, err := conn.Operator(ctx); deployment == nil && err == nil {
		return nil, nil
	}
	return nil, operatorDown(conn, fmt.Errorf("no running operator holds Lease %s/%s", conn.Namespace, names.Lease))
}

// onlyPod finds an operator that runs in the cluster without election.
func onlyPod(ctx context.Context, conn *cluster.Conn) *corev1.Pod {
	if pods, err := conn.OperatorPods(ctx); err == nil && len(pods) == 1 {
		return &pods[0]
	}
	return nil
}

func operatorDown(conn *cluster.Conn, cause error) error {
	return fmt.Errorf(`%w
The operator serves history, and seems to be down. Addons keep running without it.
  See why:        kubectl -n %s get pods -l %s
  Last status:    addonctl status
  Read a backup:  addonctl history --log-file FILE (or a copy of events.db from its data folder)`, cause, conn.Namespace, names.Pods)
}
