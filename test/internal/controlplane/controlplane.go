// Package controlplane runs a real etcd, kube-apiserver and kube-controller-manager, and a kube-scheduler for real nodes or on request.
package controlplane

import (
	"cmp"
	"context"
	"crypto/x509/pkix"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/client-go/kubernetes"

	"ballast.sh/ballast/test/internal/audit"
	"ballast.sh/ballast/test/internal/port"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/tools"
)

// Options change a control plane. The zero value suits most tests.
type Options struct {
	// KubeVersion is a release such as 1.24.3. It defaults to tools.KubeVersion.
	KubeVersion string
	// APIServerArgs come after the usual arguments, and so override them.
	APIServerArgs []string
	// Durable has etcd sync its writes, as in production. Benchmarks need that, and tests do not.
	Durable bool
	// Address is the IP address at which real nodes reach the API server. Without one, it listens on loopback
	// and is set up for stand-in nodes.
	Address string
}

// ControlPlane is the programs, and the folder that holds their data and logs.
type ControlPlane struct {
	// Dir is removed by Stop. Others may keep files in it.
	Dir string
	// Audit holds the requests that the API server has answered.
	Audit *audit.Log

	owner                *os.File
	options              Options
	authority            *authority
	address, etcdAddress string
	system               User
	client               kubernetes.Interface

	etcd, apiServer, controllers, scheduler *process.Process
	// schedules says that the scheduler is to come back after an outage.
	schedules bool
}

// Start returns once pods can be created. The context bounds only the start.
func Start(ctx context.Context, options Options) (*ControlPlane, error) {
	dir, owner, err := newFolder(os.TempDir())
	if err != nil {
		return nil, err
	}
	options.KubeVersion = cmp.Or(options.KubeVersion, tools.KubeVersion())
	c := &ControlPlane{Dir: dir, Audit: audit.Open(filepath.Join(dir, auditFile)), owner: owner, options: options}
	c.schedules = c.hasRealNodes()
	for _, step := range []func(context.Context) error{c.prepare, c.startEtcd, c.StartAPIServer} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, c.Stop())
		}
	}
	return c, nil
}

// Stop ends the programs and removes Dir.
func (c *ControlPlane) Stop() error {
	c.StopAPIServer()
	c.etcd.Kill()
	defer c.owner.Close()
	return os.RemoveAll(c.Dir)
}

// StopAPIServer begins an outage. The controller manager and the scheduler go too: left running, they would
// back off, and sleep through the first half minute after the outage.
func (c *ControlPlane) StopAPIServer() {
	c.scheduler.Kill()
	c.controllers.Kill()
	c.apiServer.Kill()
}

// StartAPIServer ends an outage, on the same port and with the same data.
func (c *ControlPlane) StartAPIServer(ctx context.Context) error {
	if err := c.startAPIServer(ctx); err != nil {
		return err
	}
	if err := c.startControllers(ctx); err != nil || !c.schedules {
		return err
	}
	return c.StartScheduler(ctx)
}

// Upgrade replaces the programs with those of another release, on the same port and the same etcd.
func (c *ControlPlane) Upgrade(ctx context.Context, kubeVersion string) error {
	if _, err := tools.FindFor(ctx, "kube-apiserver", kubeVersion); err != nil { // Installing it is no part of the outage.
		return err
	}
	c.StopAPIServer()
	c.options.KubeVersion = kubeVersion
	return c.StartAPIServer(ctx)
}

func (c *ControlPlane) hasRealNodes() bool {
	return c.options.Address != ""
}

// prepare picks the ports, and writes the files that the programs read.
func (c *ControlPlane) prepare(context.Context) (err error) {
	if c.address, err = port.Reserve(); err != nil {
		return err
	}
	host, securePort, _ := strings.Cut(c.address, ":")
	host = cmp.Or(c.options.Address, host)
	c.address = net.JoinHostPort(host, securePort)
	if c.etcdAddress, err = port.Reserve(); err != nil {
		return err
	}
	if c.authority, err = newAuthority(); err != nil {
		return err
	}
	if c.system, err = c.Admin("system:control-plane"); err != nil {
		return err
	}
	if c.client, err = kubernetes.NewForConfig(c.system.Config); err != nil {
		return err
	}
	serving, err := c.authority.issue(pkix.Name{CommonName: apiServerUser, Organization: []string{"system:masters"}},
		net.ParseIP(host), net.ParseIP(ServiceAddress))
	if err != nil {
		return err
	}
	files := map[string][]byte{caFile: c.authority.pem, certFile: serving.cert, keyFile: serving.key, policyFile: audit.Policy}
	for name, data := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(c.Dir, name), data, 0o600))
	}
	return err
}

func (c *ControlPlane) launch(ctx context.Context, name string, args []string) (*process.Process, error) {
	path, err := tools.FindFor(ctx, name, c.options.KubeVersion)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	// These programs allocate fast and keep little: collecting less often leaves the processor to the tests.
	cmd.Dir, cmd.Env = c.Dir, []string{"GOGC=200"}
	return process.Start(cmd, filepath.Join(c.Dir, name+".log"))
}
