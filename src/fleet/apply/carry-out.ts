import type { V1Node } from '@kubernetes/client-node';
import type { KubeClient } from '../../clients/kubernetes.ts';
import { asStep, type Operation } from '../../findings/progress.ts';
import { joinPhases } from '../../releases/phases.ts';
import { CNI_CONFIG, cniConfigFile } from '../../render/pod-network.ts';
import type { JoinDetails } from '../../workflows/init/run.ts';
import { isNodeReady } from '../../workflows/node/registration.ts';
import { bringUp } from '../bring-up.ts';
import { isPlane, onMembers, type Member } from '../member.ts';
import { routePods } from '../pod-network.ts';
import { setUpBalancers } from './balancer.ts';
import { reachCluster } from './find-cluster.ts';
import { linkOf } from './host-checks.ts';
import { copyFiles } from './host-files.ts';
import { whileInviting } from '../invite.ts';
import { applyManifests } from './manifests.ts';
import { isCordonedByUs, marking, patchNode, uncordoning } from '../node-object.ts';
import type { Plan } from './plan.ts';
import { prune } from './prune.ts';
import { rollControlPlanes, rollKubelets } from './roll.ts';
import type { ApplyRun, Running } from './run.ts';
import { writeStamp } from './stamp.ts';
import { survey } from './survey.ts';
import type { Task } from './tasks.ts';

/** What disturbs nothing that runs: a new host's files and software, and the next release's images on the others. */
async function prepareHosts({ installer, pace }: ApplyRun, tasks: readonly Task[], outer: Operation): Promise<void> {
  const wanting = tasks.filter((it) => it.installs || (it.joins && it.newFiles.length > 0));
  await installer?.fetch(
    wanting.filter((it) => it.installs),
    outer,
  );
  await onMembers(wanting, pace, outer, async (task, host, operation) => {
    if (task.joins) await copyFiles(host, task.newFiles, operation);
    if (task.installs) await installer?.stage(task, host, operation);
    if (task.installs && task.joins) await installer?.placeKubelet(host, operation);
  });
}

function joinHosts(
  run: ApplyRun,
  tasks: readonly Task[],
  operation: Operation,
  invitation?: JoinDetails,
): Promise<unknown> {
  // A first control plane that was replaced joins like any other, with the settings that are its own.
  const asJoining = (task: Task): Member => {
    const { nodeRegistration, localAPIEndpoint, timeouts, skipPhases: skipped } = task.documents?.init ?? {};
    const skipPhases = skipped?.filter((phase) => Object.hasOwn(joinPhases, phase));
    const join = { nodeRegistration, timeouts, skipPhases, controlPlane: { localAPIEndpoint } };
    return invitation && task.isFirst ? { ...task, documents: { join } } : task;
  };
  const fleet = {
    ...run.pace,
    hosts: tasks.filter((it) => it.joins).map(asJoining),
    running: invitation && { members: tasks.filter((it) => !it.joins), invitation },
    documents: run.documents,
    keys: run.keys,
    locate: run.file.locate,
    podNetwork: run.isRouted ? ('routed' as const) : ('none' as const),
  };
  return bringUp(fleet, operation);
}

async function found(run: ApplyRun, tasks: readonly Task[], operation: Operation): Promise<Running> {
  await joinHosts(run, tasks, operation);
  const founders = await onMembers(tasks.slice(0, 1), run.pace, operation, async (task, host, { signal }) => ({
    ...task,
    seen: await survey(host, [], signal),
  }));
  return reachCluster(run.file, founders, operation);
}

/** Control planes change before nodes join, so that these meet the new version, and workers after, when there is room. */
async function converge(run: ApplyRun, running: Running, tasks: readonly Task[], operation: Operation): Promise<void> {
  const changing = tasks.filter((it) => !it.joins && (it.isStale || it.newFiles.length > 0));
  const joining = tasks.filter((it) => it.joins && !run.pace.failures.has(it.address));
  await rollControlPlanes(run, running, changing.filter(isPlane), operation);
  if (joining.length > 0) {
    await whileInviting(running, run.cluster, joining.some(isPlane), operation, (invitation) =>
      joinHosts(run, tasks, operation, invitation),
    );
  }
  await rollKubelets(run, running, changing, operation);
}

async function mendNetwork(run: ApplyRun, api: KubeClient, tasks: readonly Task[], outer: Operation): Promise<void> {
  if (!run.isRouted || tasks.length === 0) return;
  const nodes = await api.list<V1Node>('/api/v1/nodes');
  await routePods(tasks, run.cluster, nodes, run.pace, outer);
  const unconfigured = tasks.filter(({ joins, seen }) => !joins && !seen.files.has(CNI_CONFIG));
  await onMembers(unconfigured, run.pace, outer, async (task, host) => {
    const podSubnets = nodes.find(({ metadata }) => metadata?.name === task.name)?.spec?.podCIDRs;
    if (podSubnets) await host.write([cniConfigFile(podSubnets, linkOf(task)?.mtu)]);
  });
}

async function finishHosts(
  run: ApplyRun,
  { api, nodes, host }: Running,
  tasks: readonly Task[],
  outer: Operation,
): Promise<void> {
  const touched = tasks.filter((it) => it.isStale || it.changes.length > 0);
  // Only the API server is asked, so there is no need to log in to the node.
  const viaPlane = touched.map((task) => ({ ...task, host }));
  await onMembers(viaPlane, run.pace, outer, async ({ name, settings }, _, { signal }) => {
    const before = nodes.get(name);
    if (before && isCordonedByUs(before)) await patchNode(api, name, uncordoning, signal);
    await patchNode(api, name, (node) => marking(settings, node), signal);
  });
  const changed = touched.filter((it) => it.isStale || it.newFiles.length > 0);
  await onMembers(changed, run.pace, outer, async ({ digest, files }, host, { signal }) => {
    const digests = Object.fromEntries(files.map((file) => [file.path, file.digest]));
    await writeStamp(host, { settings: digest, version: run.cluster.kubernetesVersion, files: digests }, signal);
  });
}

/** Resolves to the cluster. Each part finds what is already done, so a run that was cut short is finished by the next. */
export async function carryOut(run: ApplyRun, plan: Plan, operation: Operation): Promise<Running> {
  const { tasks, unlisted, pruned } = plan;
  // A dead member of etcd would keep the others from changing. The living go last, when their pods have somewhere to go.
  const [dead, living] = [pruned.filter((it) => !isNodeReady(it)), pruned.filter(isNodeReady)];
  if (run.running) await prune(run, run.running, dead, operation);
  await prepareHosts(run, tasks, operation);
  await setUpBalancers(run, pruned.length > 0 ? living : unlisted, operation);
  const running = run.running ?? (await found(run, tasks, operation));
  try {
    await mendNetwork(
      run,
      running.api,
      tasks.filter((it) => it.needsRoutes),
      operation,
    );
    if (run.running) await converge(run, running, tasks, operation);
    await finishHosts(run, running, tasks, operation);
    const step = { step: 'manifests', title: 'Apply the manifests' };
    if (plan.appliesManifests)
      await asStep(operation.report, step, () => applyManifests(running.api, run.inputs.manifests, operation));
    await prune(run, running, living, operation);
    if (pruned.length > 0) {
      await setUpBalancers(run, [], operation);
      await mendNetwork(run, running.api, tasks, operation);
    }
    return running;
  } finally {
    running.api.close();
  }
}
