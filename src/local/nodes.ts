import type { V1Node, V1PersistentVolume } from '@kubernetes/client-node';
import { nodePath } from '../clients/api-paths.ts';
import type { KubeClient } from '../clients/kubernetes.ts';
import { timeoutsOf } from '../config/defaults.ts';
import { joinHostPort } from '../config/network.ts';
import { failure } from '../findings/errors.ts';
import type { Operation } from '../findings/progress.ts';
import { bringUp } from '../fleet/bring-up.ts';
import { drain } from '../fleet/drain.ts';
import { whileInviting } from '../fleet/invite.ts';
import { isPlane, onMember } from '../fleet/member.ts';
import { routePods } from '../fleet/pod-network.ts';
import { resetNode } from '../workflows/reset/reset.ts';
import { readStoredCluster } from '../workflows/stored-cluster.ts';
import { warn } from '../workflows/warn.ts';
import { addOnSteps } from './add-ons.ts';
import { membersOf, siteOf } from './create.ts';
import { addHosts, removeHost } from './hosts.ts';
import { freeNodeName } from './names.ts';
import { kindMarker } from './node-boot.ts';
import { blueprintOf, founderOf, plainNode } from './plan/blueprint.ts';
import { planNode } from './plan/documents.ts';
import { rehearseAdded } from './plan/rehearsal.ts';
import { recall } from './remembered.ts';
import { untilWorking } from './restart.ts';
import { chosenNodes, existingCluster, nodeNamed, runningNodes, withApi, type RunningNode } from './running.ts';
import { containerdConfigPath, runtimeFiles } from './runtime-files.ts';
import { withClusterLock, type LocalCluster, type LocalNode } from './state.ts';
import { objectOf } from './status.ts';

const { kubernetesAPICall: patienceMs } = timeoutsOf(undefined);
const listNodes = (api: KubeClient): Promise<V1Node[]> => api.list<V1Node>('/api/v1/nodes');

/** Takes a node out of etcd and of the API, removes it, and takes the others' routes to it away. */
async function expel(cluster: LocalCluster, node: LocalNode, api: KubeClient, operation: Operation): Promise<void> {
  const running = await runningNodes(cluster);
  const leaving = running.find(({ name }) => name === node.name);
  const registered = objectOf(node, await listNodes(api))?.metadata?.name;
  if (leaving && isPlane(leaving))
    await onMember(leaving, operation, (host, own) => resetNode(host, { phase: 'remove-etcd-member' }, own));
  await removeHost(cluster, node.name, operation);
  if (registered) await api.delete(nodePath(registered));
  if ((await recall(cluster.name)).podNetwork !== 'routed') return;
  const others = running.filter((it) => it !== leaving);
  await routePods(others, (await readStoredCluster(api)).cluster, await listNodes(api), {}, operation);
}

async function grow(
  cluster: LocalCluster,
  members: readonly RunningNode[],
  role: LocalNode['role'],
  api: KubeClient,
  operation: Operation,
): Promise<LocalNode> {
  const { host } = founderOf(members);
  const [remembered, stored, registered, [containerdConfig, kindVersion]] = await Promise.all([
    recall(cluster.name),
    readStoredCluster(api),
    listNodes(api),
    host.read([containerdConfigPath, kindMarker].map((it) => host.dialect.path(it))),
  ]);
  const { kubernetesVersion } = stored.cluster;
  const blueprint = blueprintOf({ ...remembered, name: cluster.name }, kubernetesVersion);
  const wanted = plainNode(freeNodeName(cluster.name, role, members), role, remembered.settings);
  // Patches apply to the kubelet's document again, and that depends on the image.
  const image = { flavour: kindVersion ? 'kind' : 'keelson', kubernetesVersion } as const;
  const taken = registered.map(({ metadata }) => metadata?.name);
  rehearseAdded(blueprint, wanted, siteOf(cluster, image), taken);
  const files = runtimeFiles(containerdConfig?.toString(), cluster.isolated);
  const made = await addHosts(cluster, [{ ...wanted, image: founderOf(members).image, files }], operation);
  const node = nodeNamed(made.cluster, wanted.name);
  try {
    const plan = planNode(blueprint, wanted, siteOf(made.cluster, image), false);
    const fleet = {
      hosts: membersOf([plan], made.nodes, operation),
      documents: { cluster: stored.cluster },
      podNetwork: remembered.podNetwork === 'routed' ? 'routed' : 'none',
      moreSteps: addOnSteps(remembered),
    } as const;
    // The load balancer starts anew for a control plane, and would cut a request off from its answer.
    if (role === 'control-plane') await Promise.all(made.nodes.map((it) => it.host));
    await whileInviting({ api, host }, stored.cluster, role === 'control-plane', operation, (invitation) =>
      bringUp({ ...fleet, running: { members, invitation } }, operation),
    );
    const expected = { hasPodNetwork: true, timeouts: plan.documents.join?.timeouts };
    if (remembered.podNetwork === 'image') await untilWorking(made.cluster, expected, operation);
    return node;
  } catch (error) {
    await Promise.allSettled(made.nodes.map((it) => it.host));
    const cleanUp = { ...operation, signal: AbortSignal.timeout(patienceMs) };
    // What cannot be taken out stays in the list, for "node delete".
    await withApi(host, cleanUp, (own) => expel(made.cluster, node, own, cleanUp)).catch(() => undefined);
    throw error;
  }
}

/** Adds a node with what the cluster's request gave to every node. If it fails, the node goes again. */
export function addNode(name: string, role: LocalNode['role'], operation: Operation): Promise<LocalNode> {
  return withClusterLock(name, async () => {
    const cluster = await existingCluster(name);
    if (role === 'control-plane' && !cluster.loadBalancer) {
      const message = `The cluster ${name} has no load balancer, so nothing would reach a second control plane.`;
      throw failure('no-load-balancer', message, 'Make a cluster with "keelson start --ha".');
    }
    const members = await chosenNodes(cluster);
    return withApi(
      founderOf(members).host,
      operation,
      (api) => grow(cluster, members, role, api, operation),
      patienceMs,
    );
  });
}

async function refuseDataLoss(api: KubeClient, node: string): Promise<void> {
  const volumes = await api.list<V1PersistentVolume>('/api/v1/persistentvolumes');
  const evidence = volumes.flatMap(({ metadata, spec }) => {
    const terms = spec?.nodeAffinity?.required?.nodeSelectorTerms ?? [];
    const isThere = terms.some((term) => term.matchExpressions?.some(({ values }) => values?.includes(node)));
    return isThere && spec?.claimRef ? `${metadata?.name}, of ${spec.claimRef.namespace}/${spec.claimRef.name}` : [];
  });
  if (evidence.length === 0) return;
  const hint = 'Delete their claims first, or pass --force to lose them.';
  throw failure('volumes', `The data of these volumes is on ${node}, and would go with it.`, hint, { evidence });
}

/** Moves a node's pods away and removes it. With `force`, its pods and volumes are simply lost. */
export function deleteNode(
  request: { readonly name: string; readonly node: string; readonly force?: boolean },
  operation: Operation,
): Promise<LocalNode> {
  return withClusterLock(request.name, async () => {
    const cluster = await existingCluster(request.name);
    const node = nodeNamed(cluster, request.node);
    const others = cluster.nodes.filter((it) => it !== node);
    if (!others.some(({ role }) => role === 'control-plane')) {
      const hint = `To remove the whole cluster, run "keelson delete --name ${cluster.name}".`;
      throw failure('last-control-plane', `${node.name} is the cluster's only control plane.`, hint);
    }
    // The others must lose their routes to it, and a control plane must run to leave etcd.
    const needed = (node.role === 'worker' ? others : [...others, node]).map(({ name }) => name);
    const { host } = founderOf(await chosenNodes(cluster, needed));
    const remove = async (api: KubeClient): Promise<void> => {
      const name = objectOf(node, await listNodes(api))?.metadata?.name;
      if (name && !request.force) {
        await refuseDataLoss(api, name);
        await drain({ api, name, stays: false }, operation);
      }
      await expel(cluster, node, api, operation);
    };
    await withApi(host, operation, remove, patienceMs);
    if (node.ports.length > 0) {
      const closed = node.ports.map((it) => joinHostPort(it.listenAddress, it.hostPort)).join(', ');
      const hint = 'Use "kubectl port-forward", or make the cluster again.';
      warn(operation, 'ports', `These ports led to ${node.name}, and have closed with it: ${closed}.`, hint);
    }
    return node;
  });
}
