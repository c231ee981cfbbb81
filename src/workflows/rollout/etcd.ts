import { membersInSnapshot, type StoredMember } from '../../clients/etcd-database.ts';
import { saveSnapshot } from '../../clients/etcd-snapshot.ts';
import type { EtcdMember, EtcdStatus } from '../../clients/etcd.ts';
import type { TlsSettings } from '../../clients/http.ts';
import { readEtcdCredentials } from '../../clients/stacked-etcd.ts';
import { fullDisks } from '../../diagnose/disk.ts';
import { withIgnored } from '../../diagnose/preflight/ignored.ts';
import { KeelsonError } from '../../findings/errors.ts';
import type { Finding } from '../../findings/finding.ts';
import type { Operation } from '../../findings/progress.ts';
import type { NodePath } from '../../platform/dialect.ts';
import { isAtLeast, minorOf } from '../../releases/version.ts';
import { findSource } from '../backup/source.ts';
import { etcdAccessOf, readApiServerPod, withEtcd } from '../etcd/access.ts';
import { judge } from '../judge.ts';
import { warn } from '../warn.ts';
import type { PlannedRun } from './plan.ts';
import { imageTagOf } from './set-up.ts';
import { etcdStepFaults } from './skew.ts';

/** For etcd's next logs, where it shares the disk. */
const spareMiB = 128;

interface Stacked {
  readonly url: string;
  readonly tls: TlsSettings;
  /** This node's member's. */
  readonly version: string;
  readonly members: readonly (EtcdMember & { readonly status?: EtcdStatus })[];
}

async function readStacked(run: PlannedRun, { signal }: Operation): Promise<Stacked | undefined> {
  const url = run.setUp.pods.etcd?.flag('advertise-client-urls')?.split(',')[0];
  if (!url || run.cluster.etcd.external) return undefined;
  const tls = await readEtcdCredentials(run.host, run.cluster.certificatesDir);
  return withEtcd(run.host, { urls: [url], tls }, signal, async (client) => {
    // The first try's short limit covers the dial too, which over SSH starts a program on a node that may be busy.
    const statusAt = (at: string): Promise<EtcdStatus> => client.status(at).catch(() => client.status(at));
    const [{ version }, listed] = await Promise.all([statusAt(url), client.members()]);
    const members = listed.map(async (member) => {
      const [own] = member.clientURLs ?? [];
      return { ...member, status: own ? await statusAt(own).catch(() => undefined) : undefined };
    });
    return { url, tls, version, members: await Promise.all(members) };
  });
}

function newEtcdTag({ manifests }: PlannedRun): string | undefined {
  return imageTagOf(manifests.find(({ component, write }) => component === 'etcd' && write)?.container?.image);
}

function healthFaults({ members }: Stacked): Finding[] {
  return members.flatMap(({ ID, name = ID, status }) => {
    const trouble = status ? (status.leader ? status.errors?.join(', ') : 'it has no leader') : 'it does not answer';
    const message = `etcd's member ${name} is unwell: ${trouble}. A restart here could cost the cluster its quorum.`;
    const hint = 'Run "keelson doctor" on that node, or take a dead member out with "keelson etcd remove".';
    return trouble ? { rule: 'EtcdHealth', severity: 'error', message, hint } : [];
  });
}

/** These cannot be ignored: they would leave etcd unable to start, with no way back. */
function versionFaults(run: PlannedRun, { version, members }: Stacked): Finding[] {
  const running = members.flatMap(({ ID, name = ID, status }) => (status ? { node: name, ...status } : []));
  return etcdStepFaults(version, newEtcdTag(run) ?? version, running);
}

export async function checkEtcd(run: PlannedRun, operation: Operation): Promise<Finding[]> {
  const etcd = run.replaced.includes('kube-apiserver') ? await readStacked(run, operation) : undefined;
  return etcd ? [...withIgnored(healthFaults(etcd), run.node.ignorePreflightErrors), ...versionFaults(run, etcd)] : [];
}

/** Before 3.5.26, etcd's database may list members that are long gone. 3.6 would count them towards quorum. */
export function staleMemberFaults(stored: readonly StoredMember[], live: readonly StoredMember[]): Finding[] {
  const without = (some: readonly StoredMember[], others: readonly StoredMember[]): StoredMember[] =>
    some.filter(({ ID, isLearner }) => !others.some((it) => it.ID === ID && !it.isLearner === !isLearner));
  const names = [...without(stored, live), ...without(live, stored)].map(({ ID, name }) => name || ID);
  if (names.length === 0) return [];
  const message = `etcd's database is wrong about the members ${[...new Set(names)].join(', ')}, and etcd 3.6 would believe it.`;
  const hint = 'Set etcd.local.imageTag to 3.5.26-0 or later with "keelson reconfigure" first: that release mends it.';
  return [{ rule: 'EtcdStaleMembers', severity: 'error', message, hint }];
}

/** A snapshot that filled the disk would stop etcd. */
async function saveIfItFits(
  { host, node }: PlannedRun,
  { url, tls }: Pick<Stacked, 'url' | 'tls'>,
  path: NodePath,
  operation: Operation,
): Promise<void> {
  const { signal } = operation;
  const { dbSize } = await withEtcd(host, { urls: [url], tls }, signal, (etcd) => etcd.status(url));
  const needs = { [path]: Math.ceil(Number(dbSize) / 2 ** 20) + spareMiB };
  judge(withIgnored(await fullDisks(host, needs, signal), node.ignorePreflightErrors), operation);
  await saveSnapshot(host, url, tls, path, signal);
}

/** Whoever runs an external etcd may allow its clients no snapshot, and a rollout does not touch it. */
async function saveExternal(run: PlannedRun, path: NodePath, operation: Operation): Promise<void> {
  try {
    const access = await etcdAccessOf(run.host, await readApiServerPod(run.host));
    await saveIfItFits(run, { ...access, ...(await findSource(run.host, access, false, operation)) }, path, operation);
  } catch (error) {
    if (!(error instanceof KeelsonError)) throw error;
    const message = `No snapshot of the external etcd was saved: ${error.message}`;
    warn(operation, 'etcd-snapshot', message, 'Keep one of your own.');
  }
}

async function saveBackup(run: PlannedRun, folder: NodePath, operation: Operation): Promise<void> {
  const { host, manifests } = run;
  const etcd = await readStacked(run, operation);
  // Again, since preflight may have been skipped.
  if (etcd) judge(versionFaults(run, etcd), operation);
  await host.makeDirectory(folder, 0o700);
  await host.write(
    manifests.map(({ path, onDisk = '' }) => {
      return { path: host.dialect.path(folder, host.dialect.baseName(path)), content: onDisk, mode: 0o600 };
    }),
  );
  const snapshot = host.dialect.path(folder, 'etcd-snapshot.db');
  if (!etcd) return saveExternal(run, snapshot, operation);
  await saveIfItFits(run, etcd, snapshot, operation);
  if (minorOf(newEtcdTag(run) ?? '') === 6 && !isAtLeast(etcd.version, '3.5.26'))
    judge(staleMemberFaults(await membersInSnapshot(host, snapshot), etcd.members), operation);
}

/** Resolves to the folder. */
export async function backUp(run: PlannedRun, operation: Operation): Promise<NodePath> {
  const { host, layout, changes } = run;
  const stamp = new Date().toISOString().slice(0, 19).replace(/[T:]/g, '-');
  const folder = host.dialect.path(layout.kubernetesDir, 'tmp', `keelson-backup-${stamp}`);
  await changes.act(`save the manifests and a snapshot of etcd in ${folder}`, () => saveBackup(run, folder, operation));
  return folder;
}
