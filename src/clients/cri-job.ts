import { randomUUID } from 'node:crypto';
import type { Host } from '../hosts/host.ts';
import type { NodePath } from '../platform/dialect.ts';
import { CriChannel } from './cri-channel.ts';
import type { RequestFields } from './cri-wire.ts';
import { withCri, type CriClient } from './cri.ts';
import { until } from './waiting.ts';

/** One program of an image, run to its end as root. A running kubelet would stop it, as a pod that it does not know. */
export interface Job {
  readonly name: string;
  readonly image: string;
  readonly command: readonly string[];
  /** The one folder of the node that it sees, at the same path. Its log goes there too. */
  readonly folder: NodePath;
  readonly cgroupDriver: string;
}

const NAMESPACE = 'keelson';
const startMs = 120_000;
// The node's network needs no plugin. With this SELinux type, which the control plane's pods need too, no file is relabelled.
const [namespaces, selinux] = [{ 1: 2, 2: 1 }, { 3: 'spc_t' }];

async function removeJobs(cri: CriClient): Promise<void> {
  for (const { id, namespace } of await cri.listSandboxes()) {
    if (namespace === NAMESPACE) await cri.removeSandbox(id);
  }
}

async function start(channel: CriChannel, job: Job, logName: string): Promise<string> {
  const { name, image, command, folder, cgroupDriver } = job;
  const call = async (method: string, request: RequestFields): Promise<string> =>
    (await channel.call('RuntimeService', method, request, startMs)).text(1);
  const sandbox = {
    1: { 1: name, 2: randomUUID(), 3: NAMESPACE },
    3: folder,
    8: { 1: cgroupDriver === 'systemd' ? '/system.slice' : '/keelson', 2: { 1: namespaces, 2: selinux } },
  };
  const container = {
    1: { 1: name },
    2: { 1: image },
    3: command,
    7: { 1: folder, 2: folder },
    11: logName,
    15: { 2: { 3: namespaces, 4: selinux, 5: { 1: 0 } } },
  };
  const id = await call('CreateContainer', {
    1: await call('RunPodSandbox', { 1: sandbox }),
    2: container,
    3: sandbox,
  });
  await call('StartContainer', { 1: id });
  return id;
}

/** Rejects with a `CriError` when the program cannot be started. */
export async function runJob(
  host: Host,
  endpoint: string,
  job: Job,
  signal: AbortSignal,
): Promise<{ exitCode: number | undefined; log: NodePath }> {
  const logName = `${job.command[0]}.log`;
  const channel = new CriChannel(host, endpoint, signal);
  // Without the signal, so that an interrupted job is still removed.
  return withCri(host, endpoint, undefined, async (cri) => {
    try {
      const id = await start(channel, job, logName);
      const isOver = async (): Promise<boolean> =>
        (await cri.listContainers()).every((it) => it.id !== id || it.state === 'exited');
      await until(isOver, signal, 100);
      return { exitCode: (await cri.containerStatus(id))?.exitCode, log: host.dialect.path(job.folder, logName) };
    } finally {
      channel.close();
      await removeJobs(cri);
    }
  });
}
