import type { V1Node } from '@kubernetes/client-node';
import { KubeClient } from '../clients/kubernetes.ts';
import { until } from '../clients/waiting.ts';
import { timeoutsOf } from '../config/defaults.ts';
import type { Timeouts } from '../config/types.ts';
import { diagnoseNode } from '../diagnose/doctor.ts';
import { failure, KeelsonError } from '../findings/errors.ts';
import { asStep, type Operation } from '../findings/progress.ts';
import { servesDns, untilDnsAnswers } from '../fleet/working.ts';
import type { Host } from '../hosts/host.ts';
import { mustRun } from '../hosts/run.ts';
import { administratorAccess, isReady } from '../workflows/node/api-server.ts';
import { isNodeReady } from '../workflows/node/registration.ts';
import { readStoredCluster } from '../workflows/stored-cluster.ts';
import { bootHosts, runningHosts } from './hosts.ts';
import { chosenNodes, type RunningNode } from './running.ts';
import type { LocalCluster } from './state.ts';
import { objectOf } from './status.ts';

interface Lease {
  readonly metadata: { readonly name: string };
  readonly spec: { readonly renewTime?: string };
}

interface Expected {
  readonly hasPodNetwork: boolean;
  /** When the nodes that were down began to boot, by this process's clock. */
  readonly bootedAt?: number;
  /** No control plane was running, so whoever holds a lease from before is dead. */
  readonly isLeaderless?: boolean;
  /** Those of the config. */
  readonly timeouts?: Timeouts;
}

type BootedNode = Pick<RunningNode, 'name' | 'role' | 'address' | 'ipv6Address' | 'host'>;

const leasesIn = (namespace: string): string => `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
const isRenewed = ({ spec }: Lease, since: number): boolean => Date.parse(spec.renewTime ?? '') > since;
const pollMs = 100;

/** An engine's virtual machine has a clock of its own. */
async function onClockOf(host: Host, moment: number): Promise<number> {
  return Number(await mustRun(host, ['date', '+%s%3N'])) - (performance.now() - moment);
}

/** Otherwise nobody leads for 15 s. A lease that was taken meanwhile has a new version, and is left alone. */
async function releaseDeadLeases(api: KubeClient, since: number): Promise<void> {
  const leases = await api.list<Lease>(leasesIn('kube-system'));
  for (const lease of leases.filter((it) => /^kube-(controller-manager|scheduler)$/.test(it.metadata.name))) {
    const released = { ...lease, spec: { ...lease.spec, holderIdentity: '' } };
    if (!isRenewed(lease, since)) await api.send('PUT', `${leasesIn('kube-system')}/${lease.metadata.name}`, released);
  }
}

async function watchRecovery(
  nodes: readonly BootedNode[],
  api: KubeClient,
  expected: Expected,
  signal: AbortSignal,
): Promise<void> {
  const { hasPodNetwork, bootedAt, isLeaderless } = expected;
  const since = bootedAt && nodes[0] ? await onClockOf(nodes[0].host, bootedAt) : 0;
  await until(() => isReady(api), signal, pollMs);
  if (isLeaderless) await releaseDeadLeases(api, since);
  // A Node says Ready from before the stop, so it takes a new heartbeat to believe it.
  const areBack = async (): Promise<boolean> => {
    const [registered, leases] = await Promise.all([
      api.list<V1Node>('/api/v1/nodes'),
      api.list<Lease>(leasesIn('kube-node-lease')),
    ]);
    return nodes.every((node) => {
      const object = objectOf(node, registered);
      const isAlive = leases.some((it) => it.metadata.name === object?.metadata?.name && isRenewed(it, since));
      return isAlive && (!hasPodNetwork || isNodeReady(object));
    });
  };
  await until(areBack, signal, pollMs);
  if (!hasPodNetwork || !(await servesDns(api))) return;
  const { cluster } = await readStoredCluster(api);
  await Promise.all(nodes.map(({ host }) => untilDnsAnswers({ host, cluster }, api, signal)));
}

async function whyNotWorking(name: string, nodes: readonly BootedNode[], signal: AbortSignal): Promise<Error> {
  const diagnoses = await Promise.all(nodes.map(({ host }) => diagnoseNode(host, signal)));
  const hint = `Its nodes and data are kept. See "keelson logs --name ${name}".`;
  return new KeelsonError([
    ...failure('not-working', `The cluster ${name} did not come to work in time.`, hint).findings,
    ...diagnoses.flatMap(({ node, findings }) => findings.map((finding) => ({ ...finding, node }))),
  ]);
}

/** Resolves when every node is back and, where the cluster has them, Services and DNS answer on each. */
export async function untilNodesWork(
  name: string,
  nodes: readonly BootedNode[],
  expected: Expected,
  outer: Operation,
  checkAlive?: () => Promise<unknown>,
): Promise<void> {
  const plane = nodes.find(({ role }) => role === 'control-plane');
  if (!plane) return;
  const { controlPlaneComponentHealthCheck: patienceMs } = timeoutsOf(expected.timeouts);
  const [deadline, ended] = [AbortSignal.timeout(patienceMs), new AbortController()];
  const signal = AbortSignal.any([outer.signal, deadline, ended.signal]);
  const api = new KubeClient(plane.host, await administratorAccess(plane.host), { ...outer, signal }, patienceMs);
  // It throws once a node has died.
  const watchNodes = until(() => Promise.resolve(checkAlive?.()).then(() => false), signal, 2000);
  try {
    await asStep(outer.report, { step: 'working', title: 'Wait for nodes, Services and DNS' }, () =>
      Promise.race([watchRecovery(nodes, api, expected, signal), watchNodes]),
    );
  } catch (error) {
    throw deadline.aborted ? await whyNotWorking(name, nodes, outer.signal) : error;
  } finally {
    ended.abort();
    api.close();
  }
}

export async function untilWorking(cluster: LocalCluster, expected: Expected, outer: Operation): Promise<void> {
  await untilNodesWork(cluster.name, await chosenNodes(cluster), expected, outer, () => chosenNodes(cluster));
}

/** Boots whatever is down, and waits until the cluster works. Resolves to whether anything was down. */
export async function restart(
  cluster: LocalCluster,
  given: Pick<Expected, 'hasPodNetwork' | 'timeouts'>,
  operation: Operation,
): Promise<boolean> {
  const [running, bootedAt] = [await runningHosts(cluster), performance.now()];
  const wasDown = cluster.nodes.some(({ name }) => !running.has(name));
  const isLeaderless = !cluster.nodes.some(({ name, role }) => role === 'control-plane' && running.has(name));
  const hosts = (await bootHosts(cluster, operation)).map(({ host }) => host);
  await Promise.allSettled(hosts);
  await Promise.all(hosts);
  await untilWorking(cluster, { ...given, isLeaderless, bootedAt: wasDown ? bootedAt : undefined }, operation);
  return wasDown;
}
