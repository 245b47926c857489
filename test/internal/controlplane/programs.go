package controlplane

import (
	"context"
	"net"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"ballast.sh/ballast/test/internal/port"
)

// The files in Dir, which is the programs' working directory.
const (
	caFile     = "ca.crt"
	certFile   = "apiserver.crt"
	keyFile    = "apiserver.key"
	policyFile = "audit-policy.yaml"
	auditFile  = "audit.log"
)

func (c *ControlPlane) startEtcd(ctx context.Context) error {
	peer, err := port.Reserve()
	if err != nil {
		return err
	}
	c.etcd, err = c.launch(ctx, "etcd", []string{
		"--data-dir=etcd",
		"--listen-client-urls=http://" + c.etcdAddress,
		"--advertise-client-urls=http://" + c.etcdAddress,
		"--listen-peer-urls=http://" + peer,
		"--initial-advertise-peer-urls=http://" + peer,
		"--initial-cluster=default=http://" + peer,
		"--unsafe-no-fsync=" + strconv.FormatBool(!c.options.Durable),
		"--log-level=warn",
	})
	if err != nil {
		return err
	}
	return c.etcd.WaitUntil(ctx, func() error { return port.Listening(c.etcdAddress) })
}

func (c *ControlPlane) startAPIServer(ctx context.Context) error {
	host, securePort, err := net.SplitHostPort(c.address)
	if err != nil {
		return err
	}
	c.apiServer, err = c.launch(ctx, "kube-apiserver", append([]string{
		"--etcd-servers=http://" + c.etcdAddress,
		"--bind-address=" + host,
		"--secure-port=" + securePort,
		"--tls-cert-file=" + certFile,
		"--tls-private-key-file=" + keyFile,
		"--client-ca-file=" + caFile,
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + certFile,
		"--service-account-signing-key-file=" + keyFile,
		"--service-cluster-ip-range=10.96.0.0/16",
		"--allow-privileged=true",
		"--audit-policy-file=" + policyFile,
		"--audit-log-path=" + auditFile,
		"--audit-log-maxsize=100000", // Never rotate under the reader.
		"--kubelet-preferred-address-types=InternalIP",
		// No controller is running that would lift a new node's not-ready taint.
		"--disable-admission-plugins=TaintNodesByCondition",
		// With these, and pods that have no IP, the server never dials a cluster IP for a webhook or an APIService.
		"--advertise-address=" + host,
		"--endpoint-reconciler-type=none",
		"--enable-aggregator-routing=true",
	}, c.options.APIServerArgs...))
	if err != nil {
		return err
	}
	return c.apiServer.WaitUntil(ctx, func() error {
		return c.client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

func (c *ControlPlane) startControllers(ctx context.Context) error {
	release, err := version.ParseGeneric(c.options.KubeVersion)
	if err != nil {
		return err
	}
	// These would evict the pods of nodes that send no heartbeat. Their old names work in every release.
	controllers := "*,-nodelifecycle,-podgc"
	if release.AtLeast(version.MajorMinor(1, 29)) {
		controllers += ",-taint-eviction-controller"
	}
	c.controllers, err = c.launch(ctx, "kube-controller-manager", []string{
		"--kubeconfig=" + c.system.Kubeconfig,
		"--controllers=" + controllers,
		"--leader-elect=false",
		"--secure-port=0",
		"--root-ca-file=" + caFile,
		"--service-account-private-key-file=" + keyFile,
		"--flex-volume-plugin-dir=volume-plugins",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
	})
	if err != nil {
		return err
	}
	return c.controllers.WaitUntil(ctx, func() error {
		_, err := c.client.CoreV1().ServiceAccounts(metav1.NamespaceSystem).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}
