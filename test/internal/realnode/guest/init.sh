#!/bin/sh
# The guest's first process. It sets up what systemd would, and runs the node's programs.
set -eu
export PATH=/usr/local/bin:/usr/sbin:/usr/bin
cd /etc/node
. ./environment

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs tmpfs /run
mkdir -p /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /dev/shm
mount --make-rshared /
modprobe -a virtio_pci virtio_net overlay br_netfilter veth nf_conntrack

hostname "$NAME"
echo "127.0.0.1 localhost" >/etc/hosts
echo "nameserver $HOST" >/etc/resolv.conf
echo 1 >/proc/sys/net/ipv4/ip_forward
ip link set lo up
ip address add "$ADDRESS" dev eth0
ip link set eth0 up
# There is no default route. The host knows which node has which pods.
ip route add "$PODS" via "$HOST"
ip route add "$SERVICES" dev eth0

containerd --config containerd.toml --log-level warn &
# The kubelet exits if the socket is missing.
until [ -S /run/containerd/containerd.sock ]; do sleep 0.2; done
kubelet --config kubelet.yaml --kubeconfig kubelet.kubeconfig --node-ip "${ADDRESS%/*}" &
# A bare node has no such file, and waits for a DaemonSet to run kube-proxy.
if [ -e kube-proxy.kubeconfig ]; then
	kube-proxy --kubeconfig kube-proxy.kubeconfig --cluster-cidr "$PODS" --conntrack-max-per-core 0 &
fi
wait
