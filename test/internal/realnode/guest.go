package realnode

import (
	"context"
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ballast.sh/ballast/test/internal/archive"
	"ballast.sh/ballast/test/internal/controlplane"
	"ballast.sh/ballast/test/internal/process"
)

// guestFiles are the same in every node's /etc/node.
//
//go:embed guest
var guestFiles embed.FS

const cniConfig = `{"cniVersion": "1.0.0", "name": "pods", "plugins": [{
  "type": "bridge", "isDefaultGateway": true, "hairpinMode": true, "ipam": {"type": "host-local", "subnet": %q}}]}`

// boot starts a guest, whose console goes to NAME.log in the control plane's folder. Its disk starts clean every time.
func boot(ctx context.Context, plane *controlplane.ControlPlane, number int, kind Kind) (*process.Process, error) {
	dir, err := guestFolder(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := settingsDisk(plane, number, kind)
	if err != nil {
		return nil, err
	}
	base := filepath.Join(plane.Dir, nodeName(number))
	if err := os.WriteFile(base+".tar", settings, 0o600); err != nil {
		return nil, err
	}
	processors, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		return nil, err
	}
	// With two emulated processors, a guest now and then locks up as it boots: before 8.1, qemu lets one run code that the other rewrites.
	// The empty second socket keeps the guest's memory barriers, which those versions drop otherwise. Without them a disk read can be lost.
	cmd := exec.Command(qemu, append(accelerators(string(processors)),
		"-smp", "1,maxcpus=2", "-m", "3G", "-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio",
		"-kernel", "kernel", "-append", "root=/dev/nvme0n1 rw init=/init console=ttyS0 quiet panic=-1 mitigations=off",
		"-drive", "id=root,if=none,format=raw,snapshot=on,file=disk",
		"-drive", "id=settings,if=none,format=raw,file="+base+".tar",
		"-device", "nvme,serial=node", "-device", "nvme-ns,drive=root", "-device", "nvme-ns,drive=settings",
		"-netdev", "tap,id=net,script=no,downscript=no,ifname="+tapName(number),
		"-device", fmt.Sprintf("virtio-net-pci,netdev=net,romfile=,mac=52:54:00:00:00:%02x", number),
	)...)
	cmd.Dir = dir
	return process.Start(cmd, base+".log")
}

// accelerators lists those for qemu to try, in order. Some cloud machines have a /dev/kvm with no hardware support behind it,
// which opens but never boots an ordinary kernel.
func accelerators(cpuinfo string) []string {
	emulation := []string{"-accel", "tcg"}
	if flags := strings.Fields(cpuinfo); slices.Contains(flags, "vmx") || slices.Contains(flags, "svm") {
		return append([]string{"-accel", "kvm"}, emulation...)
	}
	return emulation
}

// settingsDisk is the tar that a guest unpacks as it boots.
func settingsDisk(plane *controlplane.ControlPlane, number int, kind Kind) ([]byte, error) {
	kubelet, err := plane.User("system:node:"+nodeName(number), "system:nodes")
	if err != nil {
		return nil, err
	}
	proxy, err := plane.User("system:kube-proxy")
	if err != nil {
		return nil, err
	}
	cert, key, err := plane.ServingCertificate(nodeAddress(number))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{
		"ca.crt": kubelet.Config.CAData, "kubelet.crt": cert, "kubelet.key": key,
		"cni/pods.conflist": fmt.Appendf(nil, cniConfig, nodePodRange(number)),
		"environment": fmt.Appendf(nil, "NAME=%s ADDRESS=%s/24 HOST=%s PODS=%s SERVICES=%s\n",
			nodeName(number), nodeAddress(number), Host, podRange, controlplane.ServiceRange),
	}
	// With Registry as the server and not as a mirror, containerd has no other registry to fall back on.
	hosts := fmt.Appendf(nil, "server = %[1]q\n[host.%[1]q]\n", "http://"+Registry)
	files["registries/"+Registry+"/hosts.toml"] = hosts
	for _, image := range images(false) {
		registry, _, _ := strings.Cut(image.reference, "/")
		files["registries/"+registry+"/hosts.toml"] = hosts
	}
	for name, user := range map[string]controlplane.User{"kubelet.kubeconfig": kubelet, "kube-proxy.kubeconfig": proxy} {
		if files[name], err = os.ReadFile(user.Kubeconfig); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{"init.sh", "containerd.toml", "kubelet.yaml"} {
		if files[name], err = guestFiles.ReadFile("guest/" + name); err != nil {
			return nil, err
		}
	}
	if kind == Bare {
		delete(files, "cni/pods.conflist")
		delete(files, "kube-proxy.kubeconfig")
	}
	var entries []archive.File
	for name, data := range files {
		entries = append(entries, archive.File{Name: "etc/node/" + name, Mode: 0o700, Data: data})
	}
	return archive.Tar(entries)
}
