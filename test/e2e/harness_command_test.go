package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ballast.sh/ballast/test/internal/ballast"
	"ballast.sh/ballast/test/internal/process"
	"ballast.sh/ballast/test/internal/tools"
)

// concurrentAddonctl is the name that program knows ballast.ConcurrentAddonctl by.
const concurrentAddonctl = "concurrent addonctl"

// concurrentArgument marks a run of addonctl that goes under the race detector: it serves the page, follows changes or has a fleet.
var concurrentArgument = regexp.MustCompile(`^(ui|watch|-w|--watch|--follow|--contexts|--all-contexts|--parallel)(=|$)`)

// commandResult has Stdout, Stderr and Code.
type commandResult struct {
	process.Result
	h *harness
}

// addonctl runs the real program, whatever its exit code. It reaches h.operator's history without a port-forward.
func (h *harness) addonctl(args ...string) commandResult {
	h.t.Helper()
	return h.run(h.command("addonctl", args...))
}

// kubectl runs the real program in the namespace (a later -n wins), and fails the test if it fails.
func (h *harness) kubectl(args ...string) commandResult {
	h.t.Helper()
	return h.run(h.command("kubectl", args...)).wantCode(0)
}

// kubectlApply pipes a manifest into kubectl apply.
func (h *harness) kubectlApply(manifest string, flags ...string) {
	h.t.Helper()
	h.pipe(manifest, h.command("kubectl", append([]string{"apply", "-f-"}, flags...)...)).wantCode(0)
}

// helm runs the real program in the namespace (a later -n wins), and fails the test if it fails.
func (h *harness) helm(args ...string) commandResult {
	h.t.Helper()
	return h.run(h.command("helm", args...)).wantCode(0)
}

// command prepares addonctl, kubectl, helm, kubeadm, coredns or the program at a path, pointed at the cluster.
// Set its Stdin or add to its Env, then pass it to run or background.
func (h *harness) command(program string, args ...string) *exec.Cmd {
	h.t.Helper()
	if program == "kubectl" || program == "helm" {
		args = append([]string{"--namespace=" + h.namespace}, args...)
	}
	if program == "addonctl" && slices.ContainsFunc(args, concurrentArgument.MatchString) {
		program = concurrentAddonctl
	}
	path := h.program(program)
	ctx, cancel := context.WithTimeout(h.ctx, 5*patience)
	h.t.Cleanup(cancel)
	cmd := h.cluster.Command(ctx, h.Kubeconfig, path, args...)
	if h.operator != nil {
		cmd.Env = append(cmd.Env, "ADDONCTL_HISTORY_URL="+h.operator.HistoryURL())
	}
	return cmd
}

// program returns the path of one of Ballast's programs or of a tool, which it builds or installs if it must.
func (h *harness) program(name string) string {
	h.t.Helper()
	var path string
	var err error
	switch {
	case filepath.IsAbs(name):
		path = name
	case name == "addonctl":
		path, err = ballast.Addonctl()
	case name == concurrentAddonctl:
		path, err = ballast.ConcurrentAddonctl()
	case name == "addon-operator":
		path, err = ballast.ClockedProgram()
	case name == "addon-trust":
		path, err = ballast.TrustProgram()
	default:
		path, err = tools.Find(h.ctx, name)
	}
	h.check(err)
	return path
}

// run waits for a command, whatever its exit code.
func (h *harness) run(cmd *exec.Cmd) commandResult {
	h.t.Helper()
	result, err := process.Run(cmd)
	h.check(err)
	return commandResult{Result: result, h: h}
}

// pipe is run with a text as the standard input.
func (h *harness) pipe(stdin string, cmd *exec.Cmd) commandResult {
	h.t.Helper()
	cmd.Stdin = strings.NewReader(stdin)
	return h.run(cmd)
}

// background starts a command that is killed when the test ends. Its Output has both streams.
func (h *harness) background(cmd *exec.Cmd) *process.Process {
	h.t.Helper()
	p, err := process.Start(cmd, filepath.Join(h.t.TempDir(), "output"))
	h.check(err)
	h.t.Cleanup(p.Kill)
	return p
}

// waitPrinted waits until a background command has printed a text.
func (h *harness) waitPrinted(p *process.Process, text string) {
	h.t.Helper()
	h.eventually(fmt.Sprintf("%q to be printed", text), func() error {
		if !strings.Contains(p.Output(), text) {
			return fmt.Errorf("the output is:\n%s", p.Output())
		}
		return nil
	})
}

// writeFiles writes texts, by their names, into a new folder, and returns its path.
func (h *harness) writeFiles(files map[string]string) string {
	h.t.Helper()
	dir := h.t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		h.check(os.MkdirAll(filepath.Dir(path), 0o755))
		h.check(os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

func (r commandResult) wantCode(code int) commandResult {
	r.h.t.Helper()
	if r.Code != code {
		r.h.fail("want exit code %d, but %v", code, r.Result)
	}
	return r
}

// wantOutput fails the test unless each text is in the standard output or the standard error.
func (r commandResult) wantOutput(texts ...string) commandResult {
	r.h.t.Helper()
	if missing := missingFrom(r.Stdout+r.Stderr, texts); len(missing) > 0 {
		r.h.fail("want %q in the output, but %v", missing, r.Result)
	}
	return r
}

// decode reads the standard output as JSON.
func (r commandResult) decode(into any) {
	r.h.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), into); err != nil {
		r.h.fail("want JSON (%v), but %v", err, r.Result)
	}
}
