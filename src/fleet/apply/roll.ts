import type { V1Node } from '@kubernetes/client-node';
import { nodePath } from '../../clients/api-paths.ts';
import type { Operation } from '../../findings/progress.ts';
import type { Host } from '../../hosts/host.ts';
import { versionOfImage } from '../../workflows/rollout/prepare.ts';
import type { RolloutRequest, UpgradeOptions } from '../../workflows/rollout/request.ts';
import { rollOut } from '../../workflows/rollout/rollout.ts';
import { isSelected } from '../../workflows/steps.ts';
import { isPlane, onMembers } from '../member.ts';
import { drain } from '../drain.ts';
import { withNewFiles } from './host-files.ts';
import { nodeDocumentsOf } from './node-documents.ts';
import { patchNode, uncordoning } from '../node-object.ts';
import type { ApplyRun, Running, Site } from './run.ts';
import { putStamp } from './stamp.ts';
import type { Task } from './tasks.ts';

export function batchSizeOf({ file: { fleet } }: ApplyRun): number {
  const tenth = Math.floor(fleet.hosts.filter((host) => !isPlane(host)).length / 10);
  return fleet.rollout?.batchSize ?? Math.min(Math.max(tenth, 1), 32);
}

export const kubeletOf = (node: V1Node | undefined): string | undefined => node?.status?.nodeInfo?.kubeletVersion;

/** A node that an interrupted upgrade has moved goes through it again for what is left, but keeps its certificates. */
function upgradeOf({ cluster }: ApplyRun, { stored }: Running, { seen }: Site): UpgradeOptions | undefined {
  const [version, before] = [cluster.kubernetesVersion, stored.cluster.kubernetesVersion];
  if (seen.apiServer && versionOfImage(seen.apiServer.container?.image, before) !== version) return {};
  return before !== version || (seen.stamp?.version ?? version) !== version ? { renewCertificates: false } : undefined;
}

export function rolloutRequestOf(run: ApplyRun, running: Running, site: Site, movesKubelet: boolean): RolloutRequest {
  const { cluster, kubelet, kubeProxy, init } = run.documents;
  // What runs under the name of a skipped add-on is the user's own.
  const skip = ['addon/coredns', 'addon/kube-proxy'].filter((it) => !isSelected(it, { skip: init?.skipPhases }));
  return {
    documents: { cluster, kubelet, kubeProxy, ...nodeDocumentsOf(run, site) },
    patches: site.patches,
    selection: { skip },
    upgrade: upgradeOf(run, running, site) ?? (movesKubelet ? { renewCertificates: false } : undefined),
    storesConfig: site.address === run.sites.find(({ seen }) => seen.state === 'member')?.address,
    // TLS ends on this machine, so the administrator's key never reaches the worker.
    access: isPlane(site) ? undefined : running.access,
    overwriteEdits: run.overwriteEdits,
    locate: run.file.locate,
  };
}

async function whileDrained(
  run: ApplyRun,
  { api, nodes }: Running,
  name: string,
  operation: Operation,
  work: () => Promise<unknown>,
): Promise<void> {
  try {
    // The pods of an only node have nowhere to go.
    if (nodes.size > 1)
      await drain({ api, name, timeout: run.file.fleet.rollout?.drainTimeout, stays: true }, operation);
    await work();
  } finally {
    if (!operation.signal.aborted) await patchNode(api, name, uncordoning, operation.signal);
  }
}

async function update(run: ApplyRun, running: Running, task: Task, host: Host, operation: Operation): Promise<void> {
  const request = rolloutRequestOf(run, running, task, task.kubelet !== undefined);
  // The fingerprint misses a change to the cluster's objects, so going back to the earlier file would find nothing to do.
  const { stamp } = task.seen;
  if (stamp && task.isStale && isPlane(task)) await putStamp(host, { ...stamp, settings: '' });
  await withNewFiles(host, task.newFiles, operation, async () =>
    task.isStale ? (await rollOut(host, request, operation)).restarts : [],
  );
}

/** A kubelet's version is asked once for each Host, so the new kubelet is met through a copy. */
async function withNewKubelet(run: ApplyRun, task: Task, host: Host, operation: Operation): Promise<Host> {
  if (task.installs) await run.installer?.placeKubelet(host, operation);
  return { ...host };
}

/** One at a time, and the first failure stops the rest. Kubelets move later, once every API server has. */
export async function rollControlPlanes(
  run: ApplyRun,
  running: Running,
  tasks: readonly Task[],
  outer: Operation,
): Promise<void> {
  for (const task of tasks)
    await onMembers([task], run.pace, outer, (_, host, operation) => update(run, running, task, host, operation));
}

export async function rollKubelets(
  run: ApplyRun,
  running: Running,
  tasks: readonly Task[],
  outer: Operation,
): Promise<void> {
  for (const task of tasks.filter((it) => isPlane(it) && it.kubelet)) {
    await onMembers([task], run.pace, outer, async (_, host, operation) => {
      if (!task.installs && kubeletOf(await running.api.get<V1Node>(nodePath(task.name))) === task.kubelet) return;
      const request = { ...rolloutRequestOf(run, running, task, true), upgrade: { renewCertificates: false } };
      await whileDrained(run, running, task.name, operation, async () =>
        rollOut(await withNewKubelet(run, task, host, operation), request, operation),
      );
    });
  }
  const workers = tasks.filter((it) => !isPlane(it));
  const [drained, others] = [workers.filter((it) => it.drains), workers.filter((it) => !it.drains)];
  await onMembers(others, run.pace, outer, (task, host, operation) => update(run, running, task, host, operation));
  await onMembers(drained, { ...run.pace, concurrency: batchSizeOf(run) }, outer, (task, host, operation) =>
    whileDrained(run, running, task.name, operation, async () =>
      update(run, running, task, await withNewKubelet(run, task, host, operation), operation),
    ),
  );
}
