import type { V1Node } from '@kubernetes/client-node';
import pLimit from 'p-limit';
import { loadConfig } from '../check/load.ts';
import { readKubeconfigText } from '../clients/api-access.ts';
import { KubeClient } from '../clients/kubernetes.ts';
import { clusterSpecOf, timeoutsOf } from '../config/defaults.ts';
import type { Documents, EncryptionAlgorithm } from '../config/types.ts';
import { failure } from '../findings/errors.ts';
import type { Operation } from '../findings/progress.ts';
import type { Host } from '../hosts/host.ts';
import { untilAborted } from '../hosts/programs.ts';
import { keyMaker, type KeyMaker } from '../pki/keys.ts';
import { layoutOf } from '../platform/layout.ts';
import { init } from '../workflows/init/init.ts';
import type { JoinDetails } from '../workflows/init/run.ts';
import { join } from '../workflows/join/join.ts';
import { administratorAccess, LazyClients } from '../workflows/node/api-server.ts';
import { URGENT_KEYS } from '../workflows/node/credentials.ts';
import type { NodeRequest, NodeRun } from '../workflows/node/run.ts';
import type { Step } from '../workflows/steps.ts';
import { initDocumentOf, joinDocumentOf } from './documents.ts';
import { isPlane, onMember, onMembers, type Member, type Pace } from './member.ts';
import { podNetworkSteps, routePods } from './pod-network.ts';
import { servesDns, waitUntilWorking } from './working.ts';

export interface Fleet extends Pace {
  /** Unless the cluster is `running`, the first control plane among them founds it. */
  readonly hosts: readonly Member[];
  /** `cluster` names a full Kubernetes version, and for `routed` a pod subnet. */
  readonly documents: Documents;
  readonly locate?: NodeRequest['locate'];
  /** With `none`, nodes are not Ready until the user installs a CNI plugin, and nothing waits for that. */
  readonly podNetwork: 'routed' | 'none';
  /** They join each member's `init` or `join`. `api` resolves once nodes can join. */
  readonly moreSteps?: (member: Member, api: () => Promise<KubeClient>) => readonly Step<NodeRun>[];
  /** From `foundingKeys`, for a caller that had time to spare. */
  readonly keys?: KeyMaker;
  /** The cluster that `hosts` are added to. */
  readonly running?: { readonly members: readonly Member[]; readonly invitation: JoinDetails };
}

/** Starts on the keys that a new cluster waits for. The caller discards the rest. */
export function foundingKeys(algorithm: EncryptionAlgorithm): KeyMaker {
  const keys = keyMaker(algorithm);
  keys.prepare(URGENT_KEYS);
  return keys;
}

/** Brings hosts to a cluster, on the steps of `init` and `join`, and resolves when it works. */
export async function bringUp(fleet: Fleet, outer: Operation): Promise<{ adminKubeconfig: string }> {
  const { hosts, documents, locate, running } = fleet;
  const members = [...(running?.members ?? []), ...hosts];
  const [first, ...otherPlanes] = members.filter(isPlane);
  if (!first) throw failure('fleet', 'A cluster needs a control plane.', 'Give one host the role control-plane.');
  const founding = { ...documents, join: undefined, fleet: undefined, init: initDocumentOf(first, members, documents) };
  if (!running) loadConfig(undefined, { reader: 'init', overrides: founding });
  const cluster = clusterSpecOf(documents.cluster, documents.cluster?.kubernetesVersion ?? '');
  const keys = running ? undefined : (fleet.keys ?? foundingKeys(cluster.encryptionAlgorithm));
  const { promise: invitation, resolve: onJoinable } = Promise.withResolvers<JoinDetails>();
  if (running) onJoinable(running.invitation);
  const firstHost = (): Promise<Host> => onMember(first, outer, (host) => Promise.resolve(host));
  const clients = new LazyClients();
  const openApi = clients.add(async () => {
    const host = await firstHost();
    const { kubernetesAPICall } = timeoutsOf(founding.init.timeouts);
    return new KubeClient(host, await administratorAccess(host), outer, kubernetesAPICall);
  });
  const api = (): Promise<KubeClient> => invitation.then(openApi);
  const runs = new Map<Member, NodeRun>();
  // etcd takes one new member at a time, and a kubelet that has waited long for its API server backs off for seconds more.
  const inTurn = pLimit(1);

  async function setUp(member: Member, host: Host, operation: Operation): Promise<unknown> {
    const network =
      fleet.podNetwork === 'routed'
        ? podNetworkSteps(member, api, member === first, (run) => runs.set(member, run))
        : [];
    const moreSteps = [...network, ...(fleet.moreSteps?.(member, api) ?? [])];
    const request = { locate, patches: member.patches, moreSteps };
    const uploadCerts = otherPlanes.length > 0;
    if (member === first)
      return init(host, { ...request, documents: founding, keys, uploadCerts, onJoinable }, operation);
    const details = await untilAborted(invitation, operation.signal);
    const own = { ...request, documents: { join: joinDocumentOf(member, members, documents, details) } };
    if (!isPlane(member)) return join(host, own, operation);
    return inTurn(() => {
      operation.signal.throwIfAborted();
      return join(host, own, operation);
    });
  }

  try {
    await onMembers(hosts, fleet, outer, setUp);
    if (fleet.podNetwork === 'routed') {
      const client = await api();
      const expectsDns = await servesDns(client);
      if (members.length > 1)
        await routePods(members, cluster, await client.list<V1Node>('/api/v1/nodes'), fleet, outer);
      await onMembers(hosts, fleet, outer, async (member, host, operation) => {
        const run = runs.get(member);
        if (run) await waitUntilWorking({ ...run, host }, client, expectsDns, operation);
      });
    }
  } finally {
    keys?.discard();
    await clients.close();
  }
  const host = await firstHost();
  return { adminKubeconfig: await readKubeconfigText(host, layoutOf(host.dialect).kubeconfig('admin')) };
}
