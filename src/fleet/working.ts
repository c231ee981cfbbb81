import type { V1Deployment, V1Node, V1Pod, V1ServiceAccount } from '@kubernetes/client-node';
import { selecting, systemPath } from '../clients/api-paths.ts';
import type { KubeClient } from '../clients/kubernetes.ts';
import { until } from '../clients/waiting.ts';
import { dnsAddressOf } from '../config/endpoints.ts';
import { hasRecord } from '../diagnose/doctor/dns.ts';
import { asStep, type Operation } from '../findings/progress.ts';
import { isNodeReady, watchNode } from '../workflows/node/registration.ts';
import type { NodeRun } from '../workflows/node/run.ts';
import { waitFor } from '../workflows/node/waits.ts';

const questionMs = 500;

function takesPods(node: V1Node): boolean {
  return isNodeReady(node) && !node.spec?.taints?.some(({ key }) => key === 'node.kubernetes.io/not-ready');
}

function isPodReady({ status }: V1Pod): boolean {
  return status?.conditions?.some((condition) => condition.type === 'Ready' && condition.status === 'True') ?? false;
}

/** A stored config does not tell of an add-on that was skipped or removed. */
export async function servesDns(api: KubeClient): Promise<boolean> {
  const [coreDns, proxy] = await Promise.all([
    api.get<V1Deployment>(systemPath('Deployment', 'coredns', 'apps/v1')),
    api.get(systemPath('DaemonSet', 'kube-proxy', 'apps/v1')),
  ]);
  return Boolean(coreDns?.spec?.replicas && proxy);
}

/** The question goes through the node's kube-proxy rules and over the pod network to CoreDNS, so it proves all three. */
export async function untilDnsAnswers(
  { host, cluster }: Pick<NodeRun, 'host' | 'cluster'>,
  api: KubeClient,
  signal: AbortSignal,
): Promise<void> {
  const servers = selecting(systemPath('Pod'), { labelSelector: 'k8s-app=kube-dns' });
  await api.watchUntil(servers, (pods: V1Pod[]) => pods.some(isPodReady), signal);
  const name = `kubernetes.default.svc.${cluster.networking.dnsDomain}`;
  await until(
    () => hasRecord(host, dnsAddressOf(cluster), name, AbortSignal.timeout(questionMs)).catch(() => false),
    signal,
  );
}

/** The last step of each member. */
export function waitUntilWorking(
  run: NodeRun,
  api: KubeClient,
  expectsDns: boolean,
  operation: Operation,
): Promise<void> {
  const title = expectsDns ? 'Wait for pods, Services and DNS' : 'Wait for the node to be Ready';
  const wait = {
    what: expectsDns ? 'DNS to answer on this node' : 'this node to be Ready',
    components: expectsDns ? ['kube-proxy', 'coredns'] : [],
    timeoutMs: run.timeouts.controlPlaneComponentHealthCheck,
  };
  const untilWorking = async (signal: AbortSignal): Promise<void> => {
    await watchNode(api, run.node.name, takesPods, signal);
    // A pod is refused until its namespace has an account.
    const accounts = '/api/v1/namespaces/default/serviceaccounts';
    await api.watchUntil(accounts, (all: V1ServiceAccount[]) => all.length > 0, signal);
    if (expectsDns) await untilDnsAnswers(run, api, signal);
  };
  const step = { step: 'working', title, after: ['pod-network/cni', 'pod-network/routes'] };
  return asStep(operation.report, step, () => waitFor(run, wait, operation, untilWorking));
}
