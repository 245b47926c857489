package preview

import (
	"fmt"
	"regexp"
	"strconv"

	"ballast.sh/ballast/operator/internal/core/object"
)

// versionRule is what a program's makers publish about the versions of Kubernetes that it runs on. None may be newer than the API server.
type versionRule struct {
	program, reason string
	// lag is by how many minor versions a release may be older than the API server.
	lag func(minor int) int
	// mustOverlap is set if the release that runs before an upgrade of Kubernetes has to fit the new version too.
	mustOverlap bool
	image       *regexp.Regexp
}

var (
	// kubeProxy follows Kubernetes's version skew policy.
	kubeProxy = versionRule{program: "kube-proxy", reason: "KubeProxySkew", lag: kubeProxyLag, mustOverlap: true, image: imageOf("kube-proxy")}
	// nodeAutoscaler has the scheduler's code built in, and each of its releases is tested only on the minor version of the same number.
	nodeAutoscaler = versionRule{
		program: "cluster-autoscaler", reason: "AutoscalerSkew", lag: func(int) int { return 0 }, image: imageOf("cluster-autoscaler"),
	}
)

func kubeProxyLag(minor int) int {
	if minor < 25 {
		return 2
	}
	return 3
}

// imageOf matches a program's image from any registry, in an object's JSON, and captures the minor version in its tag.
func imageOf(program string) *regexp.Regexp {
	return regexp.MustCompile(`"image":"(?:[^"]*/)?` + program + `(?:-(?:amd64|arm64|arm|ppc64le|s390x))?:v?1\.(\d{1,3})\b`)
}

// minorIn returns the minor version of the program that a workload runs, if it does.
func (r versionRule) minorIn(m object.Manifest) (minor int, runs bool) {
	image := r.image.FindSubmatch(m.JSON)
	if image == nil || !m.IsWorkload() {
		return 0, false
	}
	minor, _ = strconv.Atoi(string(image[1])) // It has only digits.
	return minor, true
}

func (r versionRule) fits(minor, server int) bool {
	return minor <= server && server-minor <= r.lag(minor)
}

// needed names the releases that fit a server.
func (r versionRule) needed(server int) string {
	oldest := server
	for r.fits(oldest-1, server) {
		oldest--
	}
	if oldest == server {
		return fmt.Sprintf("1.%d", server)
	}
	return fmt.Sprintf("1.%d to 1.%d", oldest, server)
}

// checkImages holds each workload to the rule of its program. If any keeps to one, that is evidence for the addon.
func (u upgrade) checkImages() (findings []Finding, evidence string) {
	for _, rule := range []versionRule{kubeProxy, nodeAutoscaler} {
		for _, workload := range u.after {
			if _, runs := rule.minorIn(workload); !runs {
				continue
			}
			findings = append(findings, u.checkImage(rule, workload)...)
			evidence = fmt.Sprintf("its %s is one for Kubernetes 1.%d", rule.program, u.to)
		}
	}
	return findings, evidence
}

func (u upgrade) checkImage(rule versionRule, workload object.Manifest) []Finding {
	after, _ := rule.minorIn(workload)
	before := after
	if i := object.Index(u.before, workload.ObjectRef); i >= 0 {
		if minor, runs := rule.minorIn(u.before[i]); runs {
			before = minor
		}
	}
	isBehind := before < u.from && u.from <= u.to && !rule.fits(before, u.to)
	unfit := after
	if rule.fits(after, u.to) {
		if !rule.mustOverlap || !isBehind {
			return nil
		}
		unfit = before
	}
	runs := fmt.Sprintf("%s 1.%d", rule.program, unfit)
	if u.masked {
		runs = rule.program // The tag may come from a secret value.
	}
	f := finding(Blocker, rule.reason, workload.ObjectRef, "%s runs %s, and Kubernetes 1.%d needs %s", workload, runs, u.to, rule.needed(u.to))
	addEntry := fmt.Sprintf("give it 1.%d in an entry of spec.kubernetes for that version", u.to)
	if u.held != "" {
		f.Message += "; it stays as it is while " + u.held
		return []Finding{f}
	}
	if !isBehind {
		f.Message += "; " + addEntry
		return []Finding{f}
	}
	f.UpgradeTo = fmt.Sprintf("%s 1.%d", rule.program, u.from)
	f.Message += fmt.Sprintf("; upgrade it to 1.%d first", u.from)
	if !rule.fits(u.from, u.to) {
		f.Message += ", and " + addEntry
	}
	return []Finding{f}
}
