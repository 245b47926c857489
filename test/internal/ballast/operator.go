package ballast

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ballast.sh/ballast/store"
	"ballast.sh/ballast/test/internal/cluster"
	"ballast.sh/ballast/test/internal/controlplane"
	"ballast.sh/ballast/test/internal/fetch"
	"ballast.sh/ballast/test/internal/port"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/remoteclock"
)

const (
	// Namespace is the operator's, by default.
	Namespace = "ballast-system"
	// HistorySecret is where it keeps the token and the address of its history server.
	HistorySecret = "ballast-history"
)

// Options change how the operator runs. The zero value is its default flags, on ports of its own.
type Options struct {
	// Program defaults to OperatorProgram.
	Program string
	// User defaults to an administrator whose name no one else has.
	User controlplane.User
	// DataDir defaults to a new folder.
	DataDir string
	// Args are more flags. Those for the kubeconfig, the data folder and the addresses are replaced by the operator's own.
	Args []string
	// Env holds variables, as NAME=VALUE.
	Env []string
}

// Operator is addon-operator as a process. It keeps its user, data, ports and output from one start to the next.
type Operator struct {
	// Process is the latest run; nil before the first.
	*process.Process
	// Options has its defaults filled in, and may be changed between runs.
	Options
	HistoryAddr, MetricsAddr, HealthAddr string
	// LogFile holds the output of every run.
	LogFile string
	// Clock moves the time of ClockedProgram. Other programs have the real time.
	Clock remoteclock.Control

	cluster *cluster.Cluster
}

// NewOperator prepares an operator, and does not start it.
func NewOperator(c *cluster.Cluster, options Options) (*Operator, error) {
	dir, err := os.MkdirTemp(c.Dir, "operator-")
	if err != nil {
		return nil, err
	}
	o := &Operator{Options: options, LogFile: filepath.Join(dir, "output.log"), cluster: c}
	o.DataDir = cmp.Or(o.DataDir, filepath.Join(dir, "data"))
	if o.User.Config == nil {
		if o.User, err = c.Admin(filepath.Base(dir)); err != nil {
			return nil, err
		}
	}
	for _, address := range []*string{&o.HistoryAddr, &o.MetricsAddr, &o.HealthAddr, &o.Clock.Addr} {
		if *address, err = port.Reserve(); err != nil {
			return nil, err
		}
	}
	return o, nil
}

// StartOperator is NewOperator and Start.
func StartOperator(ctx context.Context, c *cluster.Cluster, options Options) (*Operator, error) {
	o, err := NewOperator(c, options)
	if err != nil {
		return nil, err
	}
	return o, o.Start(ctx)
}

// Start runs the operator, and waits until it is ready. The context bounds only the wait.
func (o *Operator) Start(ctx context.Context) error {
	if err := o.Launch(); err != nil {
		return err
	}
	if err := o.WaitUntil(ctx, func() error { return o.Probe("/readyz") }); err != nil {
		o.Kill()
		return err
	}
	return nil
}

// Restart is Stop and Start.
func (o *Operator) Restart(ctx context.Context) error {
	if err := o.Stop(); err != nil {
		return err
	}
	return o.Start(ctx)
}

// Launch runs the operator, and waits for nothing.
func (o *Operator) Launch() (err error) {
	if o.Program == "" {
		if o.Program, err = OperatorProgram(); err != nil {
			return err
		}
	}
	own := map[string]string{
		"--kubeconfig": o.User.Kubeconfig, "--data-dir": o.DataDir,
		"--history-addr": o.HistoryAddr, "--metrics-addr": o.MetricsAddr, "--health-addr": o.HealthAddr,
	}
	args := slices.DeleteFunc(slices.Clone(o.Args), func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return own[flag] != ""
	})
	for flag, value := range own {
		args = append(args, flag+"="+value)
	}
	cmd := o.cluster.Command(context.Background(), o.User.Kubeconfig, o.Program, args...)
	cmd.Env = slices.Concat(cmd.Env, o.Clock.Env(), o.Env)
	o.Process, err = process.Start(cmd, o.LogFile)
	return err
}

// HistoryURL is what addonctl's --history-url takes.
func (o *Operator) HistoryURL() string { return "http://" + o.HistoryAddr }

// History returns a client for the operator's log, with the token from Namespace.
func (o *Operator) History(ctx context.Context) (store.Client, error) {
	secret, err := o.cluster.Clientset.CoreV1().Secrets(Namespace).Get(ctx, HistorySecret, metav1.GetOptions{})
	if err != nil {
		return store.Client{}, err
	}
	return store.Client{URL: o.HistoryURL(), Token: string(secret.Data["token"])}, nil
}

// Probe returns an error unless /healthz or /readyz answers 200.
func (o *Operator) Probe(path string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	_, err := fetch.Get(ctx, "http://"+o.HealthAddr+path)
	return err
}
