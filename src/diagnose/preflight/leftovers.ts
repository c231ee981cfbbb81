import { argumentValue } from '../../config/arguments.ts';
import { PORTS } from '../../config/endpoints.ts';
import { isAddress, isUnspecified, normalHost, parseHostPort } from '../../config/network.ts';
import type { Argument } from '../../config/types.ts';
import type { Finding } from '../../findings/finding.ts';
import { layoutOf } from '../../platform/layout.ts';
import { linesOf, probe } from '../probe.ts';
import { pointAt, staticPods } from '../target.ts';
import { error, warning } from '../check.ts';
import { isControlPlane, localEtcdOf, pathRule, type PreflightInput } from './input.ts';
import { kubeletSetting } from './kubelet.ts';

const resetHint = 'If that cluster is no longer wanted, run "keelson reset" first.';

export async function* files(input: PreflightInput): AsyncIterable<Finding> {
  if (input.resuming) return;
  const { host, role } = input;
  const layout = layoutOf(host.dialect);
  const paths = [
    ...(isControlPlane(input) ? staticPods.map((component) => layout.manifest(component)) : []),
    ...(role === 'init' ? [] : [layout.kubeconfig('kubelet'), layout.kubeconfig('bootstrap-kubelet')]),
    ...(role === 'join-worker' ? [host.dialect.path(layout.defaultCertificatesDir, 'ca.crt')] : []),
  ];
  const found = await host.stat(paths).catch(() => []);
  for (const path of paths.filter((_, index) => found[index])) {
    yield error(pathRule('FileAvailable', path), `${path} exists, so this node is part of a cluster.`, resetHint);
  }
}

export async function* etcdData(input: PreflightInput): AsyncIterable<Finding> {
  const folder = localEtcdOf(input)?.dataDir;
  if (folder === undefined || !input.facts.isRoot) return;
  const { host } = input;
  const path = host.dialect.path(folder);
  const rule = pathRule('DirAvailable', folder);
  const pointer = pointAt(input, 'ClusterConfiguration.etcd.local.dataDir');
  const [found] = await host.stat([path]);
  if (found && found.type !== 'directory') {
    yield error(
      rule,
      `etcd's data folder ${folder} is not a folder.`,
      'Move it away, or choose another dataDir.',
      pointer,
    );
  } else if (found && !input.resuming && (await host.list(path))?.includes('member')) {
    const hint = `If that cluster is no longer wanted, run "keelson reset", and delete ${folder}/member if it stays.`;
    yield error(rule, `etcd's data folder ${folder} is not empty; it may hold another cluster.`, hint, pointer);
  }
}

interface Listener {
  readonly owner: string;
  readonly port: number;
  /** Where the user has it listen, if they said. */
  readonly address: string | undefined;
}

export function portsOf(input: PreflightInput): Listener[] {
  const { cluster, endpoint, kubeletConfig } = input;
  const etcd = localEtcdOf(input);
  const ofComponent = (owner: string, args: readonly Argument[] | undefined, port?: number): Listener => ({
    owner,
    port: Number(argumentValue(args, 'secure-port') ?? port),
    address: argumentValue(args, 'bind-address'),
  });
  const ofEtcd = (flag: string, port: number): Listener[] =>
    (argumentValue(etcd?.extraArgs, flag) ?? '').split(',').map((url) => {
      const given = parseHostPort(/^https?:\/\/([^/]+)/.exec(url)?.[1] ?? '');
      return { owner: 'etcd', port: given?.port ?? port, address: given?.host };
    });
  const port = Number(argumentValue(input.node.kubeletExtraArgs, 'port') ?? kubeletConfig?.port ?? PORTS.kubelet);
  const listeners = [{ owner: 'kubelet', port, address: kubeletSetting(input, 'address', kubeletConfig?.address) }];
  if (isControlPlane(input)) {
    listeners.push(
      ofComponent('kube-apiserver', cluster.apiServer.extraArgs, endpoint?.bindPort),
      ofComponent('kube-controller-manager', cluster.controllerManager.extraArgs, PORTS.controllerManager),
      ofComponent('kube-scheduler', cluster.scheduler.extraArgs, PORTS.scheduler),
    );
  }
  if (etcd)
    listeners.push(...ofEtcd('listen-client-urls', PORTS.etcdClient), ...ofEtcd('listen-peer-urls', PORTS.etcdPeer));
  return listeners;
}

/** Two programs can share a port only if each has an address of its own, as a load balancer on a virtual one has. */
function areApart(ours = '', theirs = ''): boolean {
  return [ours, theirs].every((it) => isAddress(it) && !isUnspecified(it)) && normalHost(ours) !== normalHost(theirs);
}

/** The address in a line of `ss`, such as `[::ffff:192.0.2.1]:80` or `192.0.2.1%eth0:80`. */
function addressIn(line: string): string | undefined {
  return /\s\[?(?:::ffff:)?([^\s\]%]+)\S*:\d+ /.exec(line)?.[1];
}

export async function* ports(input: PreflightInput, signal: AbortSignal): AsyncIterable<Finding> {
  const { host, facts, resuming } = input;
  const wanted = portsOf(input);
  if (facts.firewalldActive) {
    const hint = `Open TCP ${[...new Set(wanted.map((it) => it.port))].join(', ')} in it.`;
    yield warning('Firewalld', "firewalld is active, and may keep other nodes from this one's ports.", hint);
  }
  const taken = wanted.filter(({ port }) => facts.listeningPorts.includes(port));
  if (taken.length === 0) return;
  const { listeners } = await probe(host, { listeners: 'ss -Hltnp' }, signal);
  const reported = new Set<number>();
  for (const { port, owner, address } of taken) {
    const lines = linesOf(listeners).filter((line) => line.includes(`:${port} `));
    const rivals = lines.filter((line) => !areApart(address, addressIn(line)));
    if (reported.has(port) || (lines.length > 0 && rivals.length === 0)) continue;
    const [, program, pid] = /\(\("(.+?)",pid=(\d+)/.exec(rivals.join('\n')) ?? [];
    // The kernel keeps only the first 15 characters of a program's name.
    const isOwner = program === owner.slice(0, 15);
    if (resuming && (isOwner || program === undefined)) continue;
    reported.add(port);
    const holder = program === undefined ? 'in use' : `in use by ${program} (process ${pid})`;
    const hint = isOwner ? resetHint : 'Stop that program, or move one of the two to another port.';
    yield error(`Port-${port}`, `${owner} needs port ${port}, which is ${holder}.`, hint);
  }
}
