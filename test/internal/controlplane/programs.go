package controlplane

import (
	"context"
	"net"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"ballast.sh/ballast/test/internal/port"
)

const (
	// ServiceRange holds every cluster IP.
	ServiceRange = "10.96.0.0/16"
	// ServiceAddress is that of the Service default/kubernetes.
	ServiceAddress = "10.96.0.1"

	// apiServerUser is who the API server is to a kubelet and to an aggregated API server.
	apiServerUser = "kube-apiserver"
)

// The files in Dir, which is the programs' working directory.
const (
	caFile     = "ca.crt"
	certFile   = "apiserver.crt"
	keyFile    = "apiserver.key"
	policyFile = "audit-policy.yaml"
	auditFile  = "audit.log"

	etcdFolder     = "etcd"
	snapshotFolder = "etcd-snapshot"
)

func (c *ControlPlane) startEtcd(ctx context.Context) error {
	peer, err := port.Reserve()
	if err != nil {
		return err
	}
	c.etcd, err = c.launch(ctx, "etcd", []string{
		"--data-dir=" + etcdFolder,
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
	c.apiServer, err = c.launch(ctx, "kube-apiserver", slices.Concat([]string{
		"--etcd-servers=http://" + c.etcdAddress,
		"--bind-address=" + host,
		"--secure-port=" + securePort,
		"--tls-cert-file=" + certFile,
		"--tls-private-key-file=" + keyFile,
		"--client-ca-file=" + caFile,
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + certFile,
		"--service-account-signing-key-file=" + keyFile,
		"--service-cluster-ip-range=" + ServiceRange,
		"--allow-privileged=true",
		"--audit-policy-file=" + policyFile,
		"--audit-log-path=" + auditFile,
		"--audit-log-maxsize=100000", // Never rotate under the reader.
		"--kubelet-preferred-address-types=InternalIP",
		"--advertise-address=" + host,
		// The server dials a webhook or an APIService at a pod's IP, never a cluster IP. Stand-in nodes give pods none.
		"--enable-aggregator-routing=true",
	}, c.nodeArgs(), c.options.APIServerArgs))
	if err != nil {
		return err
	}
	return c.apiServer.WaitUntil(ctx, func() error {
		return c.client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

// nodeArgs are the API server's arguments that depend on whether the nodes are real.
func (c *ControlPlane) nodeArgs() []string {
	if !c.hasRealNodes() {
		return []string{
			"--authorization-mode=RBAC",
			// No controller is running that would lift a new node's not-ready taint.
			"--disable-admission-plugins=TaintNodesByCondition",
			// An endpoint cannot have a loopback address.
			"--endpoint-reconciler-type=none",
		}
	}
	return []string{
		"--authorization-mode=Node,RBAC",
		"--enable-admission-plugins=NodeRestriction",
		"--kubelet-certificate-authority=" + caFile,
		"--kubelet-client-certificate=" + certFile,
		"--kubelet-client-key=" + keyFile,
		"--proxy-client-cert-file=" + certFile,
		"--proxy-client-key-file=" + keyFile,
		"--requestheader-client-ca-file=" + caFile,
		"--requestheader-allowed-names=" + apiServerUser,
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
	}
}

func (c *ControlPlane) startControllers(ctx context.Context) error {
	release, err := version.ParseGeneric(c.options.KubeVersion)
	if err != nil {
		return err
	}
	controllers := "*"
	if !c.hasRealNodes() {
		// The stand-in nodes do the work of these, when a test says so and not after a delay.
		// Their old names work in every release.
		controllers += ",-nodelifecycle,-podgc"
		if release.AtLeast(version.MajorMinor(1, 29)) {
			controllers += ",-taint-eviction-controller"
		}
	}
	c.controllers, err = c.launch(ctx, "kube-controller-manager", []string{
		"--kubeconfig=" + c.system.Kubeconfig,
		"--controllers=" + controllers,
		"--node-monitor-grace-period=3m", // An emulated node stalls when many containers start at once.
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

// StopScheduler undoes StartScheduler.
func (c *ControlPlane) StopScheduler() {
	c.schedules = false
	c.scheduler.Kill()
}

// StartScheduler runs a kube-scheduler, which a control plane for real nodes has from its start.
func (c *ControlPlane) StartScheduler(ctx context.Context) (err error) {
	c.schedules = true
	c.scheduler, err = c.launch(ctx, "kube-scheduler", []string{"--kubeconfig=" + c.system.Kubeconfig, "--leader-elect=false", "--secure-port=0"})
	return err
}
