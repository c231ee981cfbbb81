import { withCri } from '../../clients/cri.ts';
import { failure, KeelsonError } from '../../findings/errors.ts';
import { asStep, type Operation } from '../../findings/progress.ts';
import { resetMember } from '../../fleet/leave.ts';
import { visitFleet, type Visited } from '../../fleet/visit.ts';
import type { Host } from '../../hosts/host.ts';
import { removeTrees } from '../../hosts/local-files.ts';
import { controlService } from '../../hosts/run.ts';
import { Changes } from '../../workflows/changes.ts';
import { readRecord } from '../../workflows/node/record.ts';
import { stopKubelet } from '../../workflows/reset/pods.ts';
import { warn } from '../../workflows/warn.ts';
import { removeContexts } from '../delete.ts';
import { contextNameOf } from '../names.ts';
import { untilNodesWork } from '../restart.ts';
import { isMarked, machineOf, type Machine } from './machine.ts';
import { loadProfile, sshDirectory, type SshProfile } from './profile.ts';

// The callers hold the cluster's lock.

const graceSeconds = 5;

export async function isKubeletActive(host: Host): Promise<boolean> {
  return (await host.run(['systemctl', 'is-active', '--quiet', 'kubelet'])).code === 0;
}

function resultsOf<T>({ results, failures }: Visited<T>): T[] {
  if (failures.length > 0) throw new KeelsonError(failures);
  return results.map(({ result }) => result);
}

/** Starts the kubelets that are stopped, and waits until the cluster works, as it may not yet after a reboot. */
export async function wake(
  profile: SshProfile,
  { file, address }: Machine,
  node: { readonly host: Host; readonly name: string },
  operation: Operation,
): Promise<void> {
  const bootedAt = (await isKubeletActive(node.host)) ? undefined : performance.now();
  // Before a start has finished, what is missing is for `apply` to make.
  if (!profile.kubernetesVersion) return controlService(node.host, 'start', 'kubelet');
  const started = await visitFleet(file, 'all at once', operation, async (host) => {
    if (await isMarked(host, profile)) await controlService(host, 'start', 'kubelet');
  });
  resultsOf(started);
  const [hasPodNetwork, timeouts] = [file.fleet.podNetwork !== 'none', file.documents.init?.timeouts];
  const expected = { hasPodNetwork, timeouts, bootedAt, isLeaderless: bootedAt !== undefined };
  await untilNodesWork(profile.name, [{ ...node, address, role: 'control-plane' }], expected, operation);
}

async function stopNode(host: Host, operation: Operation): Promise<boolean> {
  const wasRunning = await stopKubelet(new Changes(host, operation.report), operation);
  const socket = (await readRecord(host))?.settings.node.criSocket;
  if (!socket) return wasRunning;
  await withCri(host, socket, operation.signal, async (cri) => {
    await Promise.all((await cri.listContainers()).map(({ id }) => cri.stopContainer(id, graceSeconds)));
    await Promise.all((await cri.listSandboxes()).map(({ id }) => cri.stopSandbox(id)));
  });
  return wasRunning;
}

/** Ends the kubelet and its pods, and leaves the machine on. Resolves to whether it was running. */
export async function stopOverSsh(name: string, operation: Operation): Promise<boolean> {
  const [profile, { file }] = await Promise.all([loadProfile(name), machineOf(name)]);
  const stopped = await asStep(operation.report, { step: 'stop', title: `Stop the cluster ${name}` }, () =>
    visitFleet(
      file,
      'workers, then control planes',
      operation,
      async (host, own) => (await isMarked(host, profile)) && stopNode(host, own),
    ),
  );
  return resultsOf(stopped).includes(true);
}

/** Resets the machine. One that is gone, or has become another, is only forgotten. */
export async function deleteOverSsh(
  name: string,
  moreKubeconfigs: readonly string[],
  operation: Operation,
): Promise<true> {
  const [profile, { file }] = await Promise.all([loadProfile(name), machineOf(name)]);
  const visited = await visitFleet(file, 'workers, then control planes', operation, async (host, own) => {
    if (await isMarked(host, profile)) await resetMember(host, {}, own);
  });
  const gone = visited.failures.filter(({ rule }) => rule === 'ssh-unreachable' || rule === 'host-key');
  if (gone.length < visited.failures.length) {
    const hint = `Mend the cause above and run this again. To forget it without a reset, remove ${sshDirectory(name)}.`;
    const kept = failure('ssh-driver', `The cluster ${name} was not deleted.`, hint);
    throw new KeelsonError([...visited.failures, ...kept.findings]);
  }
  for (const { message } of gone)
    warn(operation, 'ssh-driver', `${message} It was not reset.`, 'If it is still there, run "keelson reset" on it.');
  await removeContexts([...profile.kubeconfigs, ...moreKubeconfigs], profile.id, contextNameOf(name), operation.report);
  await removeTrees([sshDirectory(name)]);
  return true;
}
