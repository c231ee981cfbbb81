import { familyOf, splitSubnets } from '../../config/network.ts';
import type { Finding } from '../../findings/finding.ts';
import { privilegeFaults } from '../advice.ts';
import { fullDisks, nodeFolderNeeds } from '../disk.ts';
import { error, warning } from '../check.ts';
import { isControlPlane, localEtcdOf, pathRule, type PreflightInput } from './input.ts';

const smallestControlPlane = { cpus: 2, memoryMiB: 1700 };
const neededControllers = ['cpu', 'cpuset', 'memory', 'pids'];
/** etcd's first start reserves two write-ahead logs of 64 MB. */
const newEtcdMiB = 130;

export function* machine(input: PreflightInput): Iterable<Finding> {
  const { facts } = input;
  yield* privilegeFaults(input.host, facts, 'This command changes the node, so it');
  const { cpus, memoryMiB } = smallestControlPlane;
  if (isControlPlane(input) && facts.cpus < cpus) {
    const hint = 'Add one. With NumCPU among the ignored preflight errors, the cluster is only slow.';
    yield error('NumCPU', `A control plane needs ${cpus} CPUs, and this node has ${facts.cpus}.`, hint);
  }
  if (isControlPlane(input) && facts.memoryMiB < memoryMiB) {
    const message = `A control plane needs ${memoryMiB} MiB of memory, and this node has ${facts.memoryMiB}.`;
    yield error('Mem', message, 'Add memory. With Mem among the ignored preflight errors, keelson tries anyway.');
  }
  for (const program of facts.missingPrograms) {
    const isOurs = program === 'ip';
    const message = `The node has no "${program}", which ${isOurs ? 'keelson reads its addresses with' : 'the kubelet runs'}.`;
    yield (isOurs ? warning : error)(
      `FileExisting-${program}`,
      message,
      `Install ${isOurs ? 'iproute2' : 'util-linux and coreutils'}.`,
    );
  }
  if (parseInt(facts.kernel) < 4) {
    yield error('SystemVerification', `Linux ${facts.kernel} is too old for Kubernetes.`, 'Upgrade to 5.4 or later.');
  }
  const missing = neededControllers.filter((name) => !facts.cgroupControllers.includes(name));
  if (missing.length > 0) {
    const hint = `Add ${missing.map((name) => `cgroup_enable=${name}`).join(' ')} to the kernel's command line.`;
    yield error('SystemVerification', `The kubelet needs these cgroup controllers: ${missing.join(', ')}.`, hint);
  }
}

export function* forwarding({ facts, cluster, endpoint }: PreflightInput): Iterable<Finding> {
  const subnets = splitSubnets(cluster.networking.serviceSubnet).map((it) => it.replace(/\/.*/, ''));
  const families = [...subnets, endpoint?.advertiseAddress ?? ''].flatMap((address) => familyOf(address) ?? []);
  const settings = [
    { name: 'net.ipv4.ip_forward', isOff: !facts.forwarding.ipv4 && families.includes(4) },
    { name: 'net.ipv6.conf.default.forwarding', isOff: !facts.forwarding.ipv6 && families.includes(6) },
  ];
  for (const { name } of settings.filter((it) => it.isOff)) {
    yield error(
      pathRule('FileContent', `/proc/sys/${name.replaceAll('.', '/')}`),
      `${name} is off, so the node would not pass on its pods' traffic.`,
      `Run "sysctl -w ${name}=1", and keep the setting in /etc/sysctl.d/.`,
    );
  }
}

export async function* diskSpace(input: PreflightInput, signal: AbortSignal): AsyncIterable<Finding> {
  const etcdFolder = input.resuming ? undefined : localEtcdOf(input)?.dataDir;
  yield* await fullDisks(input.host, { ...(etcdFolder && { [etcdFolder]: newEtcdMiB }), ...nodeFolderNeeds }, signal);
}
