package tools

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// KubeVersion is the Kubernetes version that tests run on, unless they ask for another.
func KubeVersion() string {
	return strings.TrimPrefix(cmp.Or(os.Getenv("BALLAST_KUBE_VERSION"), "1.34.3"), "v")
}

// Names lists the programs that Find knows.
func Names() []string {
	return slices.Sorted(maps.Keys(programs("")))
}

// NodePrograms returns the paths of the kubelet and kube-proxy, which only a real node runs.
func NodePrograms(ctx context.Context) ([]string, error) {
	s := source{
		folder:   "kubernetes-node-" + KubeVersion(),
		conda:    []string{"kubernetes-node=" + KubeVersion()},
		fallback: download(kubernetesReleases+"/v"+KubeVersion(), "kubelet", "kube-proxy"),
	}
	dir, err := Cached(ctx, s.folder, s.install)
	return []string{filepath.Join(dir, "bin", "kubelet"), filepath.Join(dir, "bin", "kube-proxy")}, err
}

// program says how to tell whether a copy will do, and where to get one that does.
type program struct {
	versionArgs    []string
	versionPattern string
	source         source
}

func programs(kubeVersion string) map[string]program {
	kubeVersion = cmp.Or(kubeVersion, KubeVersion())
	sameMinor := `\bv` + regexp.QuoteMeta(kubeVersion[:strings.LastIndex(kubeVersion, ".")+1])
	kubernetes := source{
		folder:   "kubernetes-" + kubeVersion,
		conda:    []string{"kubernetes-server=" + kubeVersion, "kubernetes-client=" + kubeVersion},
		fallback: download(kubernetesReleases+"/v"+kubeVersion, "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubeadm", "kubectl"),
	}
	return map[string]program{
		"kube-apiserver":          {[]string{"--version"}, sameMinor, kubernetes},
		"kube-controller-manager": {[]string{"--version"}, sameMinor, kubernetes},
		"kube-scheduler":          {[]string{"--version"}, sameMinor, kubernetes},
		"kubeadm":                 {[]string{"version", "-o", "short"}, sameMinor, kubernetes},
		"kubectl":                 {[]string{"version", "--client"}, `Client Version:.*` + sameMinor, kubernetes},
		// Older releases of etcd do not report a watch's progress when asked, and the API server's watches time out.
		"etcd": {[]string{"--version"}, `etcd Version: 3\.6\.`, source{
			folder: "etcd-3.6.17", fallback: goBuild("etcd", "go.etcd.io/etcd/server/v3"),
		}},
		// The CRD records the generator's version, so only this one leaves it unchanged.
		"controller-gen": {[]string{"--version"}, `v0\.22\.0\b`, source{
			folder: "controller-gen-0.22.0", fallback: goBuild("controller-gen", "sigs.k8s.io/controller-tools/cmd/controller-gen"),
		}},
		"helm": {[]string{"version", "--short"}, `^v3\.(19|2\d)\b`, source{
			folder: "helm-3.19.0", conda: []string{"kubernetes-helm=3.19.0"}, fallback: goInstall("helm.sh/helm/v3/cmd/helm@v3.19.0"),
		}},
		"registry": {[]string{"--version"}, `distribution/v3 v?3\.`, source{
			folder: "registry-3.1.2", fallback: goBuild("registry", "."),
		}},
		"coredns": {[]string{"-version"}, `CoreDNS-1\.([89]|\d\d)\.`, source{
			folder: "coredns", conda: []string{"coredns"}, fallback: goInstall("github.com/coredns/coredns@v1.13.1"),
		}},
		"cosign": {[]string{"version"}, `GitVersion:\s+v?3\.0\.`, source{
			folder: "cosign-3.0.4", conda: []string{"cosign=3.0.4"}, fallback: goInstall("github.com/sigstore/cosign/v3/cmd/cosign@v3.0.4"),
		}},
		"promtool": {[]string{"--version"}, `promtool, version [23]\.`, source{debian: "prometheus"}},
		"chromium": {[]string{"--version"}, `Chrom(e|ium) 1[3-9]\d\.`, source{debian: "chromium"}},
		"tsc": {[]string{"--version"}, `Version 5\.9\.`, source{
			folder: "typescript-5.9.3", fallback: npmInstall("typescript@5.9.3"),
		}},
		"actionlint": {[]string{"--version"}, `^v?1\.7\.`, source{
			folder: "actionlint-1.7.12", conda: []string{"actionlint=1.7.12"},
			fallback: goInstall("github.com/rhysd/actionlint/cmd/actionlint@v1.7.12"),
		}},
		"golangci-lint": {[]string{"version"}, `version v?2\.12\.`, source{
			folder: "golangci-lint-2.12.2", conda: []string{"golangci-lint=2.12.2"},
			fallback: goInstall("github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2"),
		}},
	}
}
