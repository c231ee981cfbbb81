import { kubeletDropIn, kubeletUnit } from '../render/kubelet/linux.ts';
import type { FileTree } from './file-tree.ts';

export const metadataPath = '/etc/keelson/node-image.json';
export const entrypointPath = '/usr/local/bin/entrypoint';

const units = 'etc/systemd/system';

/** Units that would change the machine that the node shares a kernel with, or only lengthen the boot. */
const maskedUnits = [
  ...['etcd', 'ldconfig', 'kmod-static-nodes', 'getty-static', 'console-getty', 'getty@tty1'].map(
    (it) => `${it}.service`,
  ),
  ...[
    ...['sysctl', 'modules-load', 'binfmt', 'remount-fs', 'pstore', 'random-seed', 'logind', 'firstboot', 'sysusers'],
    ...['journal-catalog-update', 'journal-flush', 'machine-id-commit', 'update-done'],
    ...['tmpfiles-setup-dev', 'tmpfiles-setup-dev-early'],
  ].map((it) => `systemd-${it}.service`),
  ...['apt-daily', 'apt-daily-upgrade', 'fstrim', 'dpkg-db-backup'].map((it) => `${it}.timer`),
  ...['kernel-debug', 'kernel-tracing', 'kernel-config', 'fs-fuse-connections'].map((it) => `sys-${it}.mount`),
  ...['dev-hugepages.mount', 'dev-mqueue.mount', 'proc-sys-fs-binfmt_misc.automount'],
];

/**
 * On cgroup v1, systemd removes a slice's `devices` group until a member has a device policy. If it does so while the kubelet
 * makes a first pod's group there, that pod waits ten seconds. This member is only loaded, and holds no process.
 */
const devicesKeeper = 'kubepods-burstable-devices.slice';

function containerdConfig(pauseImage: string): string {
  return `version = 2
disabled_plugins = [
  "io.containerd.internal.v1.opt",
  "io.containerd.snapshotter.v1.aufs",
  "io.containerd.snapshotter.v1.btrfs",
  "io.containerd.snapshotter.v1.devmapper",
  "io.containerd.snapshotter.v1.zfs",
]

[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "${pauseImage}"
  # A nested node may not lower a score below its own.
  restrict_oom_score_adj = true

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
  SystemdCgroup = true
`;
}

const entrypoint = `#!/bin/bash
# Makes a privileged container with its own cgroup namespace fit to be a node, then starts systemd.
set -eu
mount -o remount,bind,ro /sys
mount --make-rshared /
[[ -e /dev/kmsg ]] || ln -s null /dev/kmsg
# A kubelet sets these for the whole machine, so it gets private files to set.
mkdir -p /run/private-sysctls
for name in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops} kernel/keys/root_max{keys,bytes}; do
  copy=/run/private-sysctls/\${name//\\//.}
  cat "/proc/sys/$name" >"$copy"
  mount --bind "$copy" "/proc/sys/$name"
done
export SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1
exec "$@"
`;

/** What turns the Debian base into a node. */
export function nodeFiles(pauseImage: string): FileTree {
  return {
    'etc/containerd/config.toml': { text: containerdConfig(pauseImage) },
    'etc/systemd/journald.conf.d/node.conf': { text: '[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\n' },
    [`${units}/kubelet.service`]: { text: kubeletUnit },
    [`${units}/kubelet.service.d/10-kubeadm.conf`]: { text: kubeletDropIn },
    [`${units}/multi-user.target.wants/kubelet.service`]: { link: '../kubelet.service' },
    // The packaged unit loads a module into the machine's kernel first.
    [`${units}/containerd.service.d/node.conf`]: { text: '[Service]\nExecStartPre=\n' },
    [`${units}/${devicesKeeper}`]: { text: '[Slice]\nDevicePolicy=strict\n' },
    [`${units}/multi-user.target.d/node.conf`]: { text: `[Unit]\nAfter=${devicesKeeper}\n` },
    [`${units}/default.target`]: { link: '/usr/lib/systemd/system/multi-user.target' },
    ...Object.fromEntries(maskedUnits.map((unit) => [`${units}/${unit}`, { link: '/dev/null' }])),
    [entrypointPath]: { text: entrypoint, mode: 0o755 },
    'opt/cni/bin': { link: '/usr/lib/cni' },
    'etc/cni/net.d': { folder: 0o755 },
    'etc/kubernetes/manifests': { folder: 0o755 },
    'var/lib/containerd': { folder: 0o711 },
  };
}
