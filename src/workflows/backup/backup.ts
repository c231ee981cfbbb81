import { readApiAccess } from '../../clients/api-access.ts';
import { snapshotOf } from '../../clients/etcd-snapshot.ts';
import { KubeClient } from '../../clients/kubernetes.ts';
import { certifiedNodeName } from '../../clients/node-name.ts';
import { toYaml } from '../../config/yaml-writer.ts';
import { privilegeFaults } from '../../diagnose/advice.ts';
import { observeNode, type NodeFacts } from '../../diagnose/facts.ts';
import { KeelsonError, refuseErrors } from '../../findings/errors.ts';
import { asStep, type Operation } from '../../findings/progress.ts';
import type { Host } from '../../hosts/host.ts';
import type { NodePath } from '../../platform/dialect.ts';
import { etcdAccessOf, readApiServerPod } from '../etcd/access.ts';
import { withNodeLock } from '../node-lock.ts';
import { readStaticPod, type StaticPod } from '../static-pod.ts';
import { readStoredDocument } from '../stored-cluster.ts';
import { warn } from '../warn.ts';
import { archivePathFor, createArchiveFile } from './archive-file.ts';
import { collectFiles, placesOf } from './collect.ts';
import { stampOf, type Backup } from './format.ts';
import { layout } from './places.ts';
import { readArchive } from './read-archive.ts';
import { findSource } from './source.ts';
import { writeArchive } from './write-archive.ts';

export interface BackupOptions {
  /** A new file or a folder, on the machine that keelson runs on. */
  readonly destination: string;
  /** A folder on the node. kubeadm keeps no note of its patches, whereas keelson's are in the node's record. */
  readonly patches?: NodePath;
  /** Take a snapshot even from a member that has no quorum. */
  readonly allowStale?: boolean;
}

export interface BackupSummary extends Pick<Backup, 'createdAt' | 'kubernetesVersion' | 'node' | 'etcd'> {
  readonly file: string;
  readonly files: readonly string[];
}

export function summaryOf(file: string, { createdAt, kubernetesVersion, node, etcd, files }: Backup): BackupSummary {
  return { file, createdAt, kubernetesVersion, node, etcd, files: files.map(({ path }) => path) };
}

export async function observeAsRoot(host: Host, signal: AbortSignal): Promise<NodeFacts> {
  const facts = await observeNode(host, signal);
  refuseErrors(privilegeFaults(host, facts, "Work on a control plane's files"));
  return facts;
}

async function storedConfig(host: Host, operation: Operation): Promise<Buffer | undefined> {
  let api: KubeClient | undefined;
  try {
    const client = (api = new KubeClient(host, await readApiAccess(host, layout.kubeconfig('admin')), operation));
    const names = ['cluster', 'kubelet', 'kubeProxy'] as const;
    const documents = await Promise.all(names.map((name) => readStoredDocument(client, name)));
    return Buffer.from(documents.flatMap((it) => (it ? toYaml(it) : [])).join('---\n'));
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    const message = `The backup has no readable copy of the cluster's config: ${error.message}`;
    warn(operation, 'stored-config', message, 'A restore does not need it, because the snapshot has it too.');
    return undefined;
  } finally {
    api?.close();
  }
}

function warnOfWhatIsElsewhere(apiServer: StaticPod, { files }: Pick<Backup, 'files'>, operation: Operation): void {
  const overrides = apiServer.flag('etcd-servers-overrides');
  if (overrides)
    warn(operation, 'backup-scope', `Resources kept in another etcd are left out: ${overrides}.`, 'Back it up too.');
  const encryption = apiServer.onNode(apiServer.flag('encryption-provider-config'));
  if (/\bkms"?:/.test(files.find(({ path }) => path === encryption)?.content.toString() ?? '')) {
    const message = 'Data is encrypted through a KMS plugin, whose keys are not in the backup.';
    warn(operation, 'backup-scope', message, 'A restored control plane needs that plugin, with the same keys.');
  }
}

/** Writes one archive of a control plane, and reads it back. Nothing on the node is changed. */
export async function backUpControlPlane(
  host: Host,
  options: BackupOptions,
  operation: Operation,
): Promise<BackupSummary & { size: number }> {
  const { signal, report } = operation;
  const facts = await observeAsRoot(host, signal);
  // An upgrade or a renewal at the same time would leave files that do not belong together.
  return withNodeLock(host, async () => {
    const [apiServer, etcdPod] = await Promise.all([readApiServerPod(host), readStaticPod(host, 'etcd')]);
    const node = {
      name: (await certifiedNodeName(host)) ?? facts.hostname,
      address: apiServer.flag('advertise-address'),
    };
    const now = new Date();
    const file = await archivePathFor(options.destination, `keelson-backup-${node.name}-${stampOf(now)}.tar.gz`);
    const dataDir = etcdPod?.onNode(etcdPod.flag('data-dir'));
    const access = await etcdAccessOf(host, apiServer);
    const [{ url, ...source }, collected, config, [data]] = await asStep(
      report,
      { step: 'files', title: "Gather the control plane's files" },
      () =>
        Promise.all([
          findSource(host, access, options.allowStale ?? false, operation),
          collectFiles(host, apiServer, options.patches),
          storedConfig(host, operation),
          placesOf(host, dataDir ? [dataDir] : []),
        ]),
    );
    warnOfWhatIsElsewhere(apiServer, collected, operation);
    const snapshot = await snapshotOf(host, url, access.tls, signal);
    const backup: Backup = {
      createdAt: now.toISOString(),
      kubernetesVersion: /:(v\d+\.\d+\.\d+[^@]*)/.exec(apiServer.container?.image ?? '')?.[1]?.replace('_', '+'),
      node,
      etcd: { external: !etcdPod, ...source, snapshotSize: snapshot.size, dataOwner: data?.owner },
      config,
      ...collected,
    };
    const size = await createArchiveFile(
      file,
      (stream) =>
        asStep(report, { step: 'write', title: "Write the archive, with etcd's snapshot" }, () =>
          writeArchive(backup, snapshot.bytes, stream, operation),
        ),
      (partial) => asStep(report, { step: 'verify', title: 'Read it back' }, () => readArchive(partial, signal)),
    ).finally(() => snapshot.bytes.destroy());
    return { ...summaryOf(file, backup), size };
  });
}

/** Makes every check of an archive that a restore would. It needs no node. */
export async function verifyBackup(file: string, { signal }: Operation): Promise<BackupSummary> {
  return summaryOf(file, await readArchive(file, signal));
}
