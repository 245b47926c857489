package e2e

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"ballast.sh/ballast/test/internal/node"
	"ballast.sh/ballast/test/internal/proxy"
)

// killAfterWrite lets the operator's n-th write to a resource in the namespace take effect, and kills it before it has the answer.
func (c *agentCluster) killAfterWrite(resource string, n int32) proxy.Interceptor {
	process := c.operator.Process
	var writes atomic.Int32
	return func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		counts := r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && strings.Contains(r.URL.Path, "/"+c.namespace+"/"+resource)
		if counts && writes.Add(1) == n {
			defer process.Kill()
			w = httptest.NewRecorder()
		}
		apiServer.ServeHTTP(w, r)
	}
}

// The simulation crashes the operator at every write of a canary. This does so at a few, under the real DaemonSet controller.
func TestACanarySurvivesTheOperator(t *testing.T) {
	c := newAgentCluster(exclusive(t), 3)
	operator, front := c.newProxiedOperator(withProbes)
	operator.start()
	c.install(agentChart(), withName("agent"), withSpec("{soak: 1s, canary: {duration: 1s}}"))

	// crash starts an upgrade, and returns once the operator is dead.
	crash := func(c *agentCluster, version, resource string, write int32) {
		front.Intercept(c.killAfterWrite(resource, write))
		defer front.Intercept(nil)
		operator.release()
		c.addon("agent").update(agentValues(version))
		c.hurry(func() {
			c.eventually("the kill", func() error {
				if operator.Running() {
					return errors.New("the operator is running")
				}
				return nil
			})
		})
	}
	loseLog := func(c *agentCluster) { c.check(errors.Join(os.RemoveAll(operator.DataDir), c.removeCopy(c.ctx))) }

	for _, kill := range []struct {
		version, resource string
		write             int32
		losesLog          bool
	}{
		{version: "after-the-hold", resource: "daemonsets", write: 1, losesLog: true},
		{version: "after-the-deletion", resource: "pods", write: 1},
		{version: "after-the-release", resource: "daemonsets", write: 3},
	} {
		c.step(kill.version, func(c *agentCluster) {
			crash(c, kill.version, kill.resource, kill.write)
			if kill.losesLog {
				loseLog(c)
			}
			operator.start()
			c.wantUpgraded("agent")
			c.waitRuns("agent", kill.version)
		})
	}

	c.step("a bad agent is still stopped", func(c *agentCluster) {
		crash(c, node.BreaksNode, "daemonsets", 2)
		loseLog(c)
		operator.start()
		c.wantFailure("agent", 5, func() []string { return c.pods.reached(node.BreaksNode) })
		c.hurry(c.addon("agent").waitRolledBack)
		c.waitRuns("agent", "after-the-release")
		wantSame(c.harness, "how many nodes it reached", len(c.pods.reached(node.BreaksNode)), 1)
	})

	c.step("Ballast is uninstalled", func(c *agentCluster) {
		crash(c, "abandoned", "pods", 1)
		c.waitCanary("abandoned")
		c.addonctl("uninstall").wantCode(0).wantOutput("canary")
		c.waitRuns("agent", "after-the-release")
		wantSame(c.harness, "how many nodes it reached", len(c.pods.reached("abandoned")), 1)
	})
}
