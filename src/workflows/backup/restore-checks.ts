import type { EtcdClient } from '../../clients/etcd.ts';
import { ConnectionError } from '../../clients/http.ts';
import { error, runChecks, type Check } from '../../diagnose/check.ts';
import { fullDisks, nodeFolderNeeds } from '../../diagnose/disk.ts';
import { withIgnored } from '../../diagnose/preflight/ignored.ts';
import { kubeletService, kubeletVersion } from '../../diagnose/preflight/kubelet.ts';
import type { Finding } from '../../findings/finding.ts';
import type { Operation } from '../../findings/progress.ts';
import { linux } from '../../platform/linux.ts';
import { etcdAccessOf, readApiServerPod, withEtcd } from '../etcd/access.ts';
import { judge } from '../judge.ts';
import { rehearsalHost } from '../rehearsal-host.ts';
import { layout } from './places.ts';
import type { RestoreRun } from './restore-run.ts';

/** etcd's first log file, and the one that it keeps ready. */
const walMiB = 128;

function* address({ backup, options, facts }: RestoreRun): Iterable<Finding> {
  const wanted = options.advertiseAddress ?? backup.node.address;
  if (wanted === undefined || facts.addresses.includes(wanted)) return;
  const other = 'If nodes reach the cluster through a name or a load balancer, --apiserver-advertise-address moves it.';
  const hint = options.advertiseAddress ? `It has ${facts.addresses.join(', ')}.` : `Give it that address. ${other}`;
  yield error('AdvertiseAddress', `This host does not have the control plane's address, ${wanted}.`, hint);
}

async function* space({ host, backup, etcd }: RestoreRun, signal: AbortSignal): AsyncIterable<Finding> {
  // The snapshot, and the database that is made from it.
  const data = etcd && { [etcd.dataDir]: Math.ceil((2 * backup.etcd.snapshotSize) / 2 ** 20) + walMiB };
  yield* await fullDisks(host, { ...data, ...nodeFolderNeeds }, signal);
}

async function* blank({ host, options, etcd }: RestoreRun): AsyncIterable<Finding> {
  const signs = [layout.manifest('kube-apiserver'), layout.kubeconfig('kubelet')];
  if (etcd) signs.push(linux.path(etcd.dataDir, 'member'));
  const found = await host.stat(signs);
  const sign = signs.find((_, index) => found[index]);
  if (!sign || options.force) return;
  const hint = 'To take it back to the time of the backup, pass --force. What it has now is set aside, not deleted.';
  yield error('restore-in-use', `${sign} exists, so this node is part of a cluster.`, hint);
}

/** A backup's certificates may have expired, and a member that turns them away runs all the same. */
function isOursAt(etcd: EtcdClient, url: string): Promise<boolean> {
  return etcd.status(url).then(
    () => true,
    (cause: unknown) => cause instanceof ConnectionError && /CERT_HAS_EXPIRED|ALERT_\w*CERTIFICATE/.test(cause.code),
  );
}

/** A restored etcd is a new cluster of one. Beside an old member, two clusters would answer as one. */
async function* survivors(run: RestoreRun, signal: AbortSignal): AsyncIterable<Finding> {
  if (!run.etcd) return;
  const restored = rehearsalHost(run.host);
  await restored.write(run.files);
  const access = await etcdAccessOf(restored, await readApiServerPod(restored));
  const isElsewhere = (url: string): boolean =>
    URL.canParse(url) && !run.facts.addresses.includes(new URL(url).hostname.replace(/^\[|\]$/g, ''));
  const ask = async (etcd: EtcdClient): Promise<string[]> => {
    // A member that still runs here knows of those that joined after the backup.
    const current = await etcd.members().catch(() => []);
    const urls = new Set([
      ...run.backup.etcd.members.flatMap((it) => it.clientUrls),
      ...current.flatMap((it) => it.clientURLs ?? []),
    ]);
    const others = [...urls].filter(isElsewhere);
    const answers = await Promise.all(others.map((url) => isOursAt(etcd, url)));
    return others.filter((_, index) => answers[index]);
  };
  const running = await withEtcd(run.host, access, signal, ask);
  if (running.length === 0) return;
  yield error(
    'restore-survivors',
    `This cluster's etcd still runs at ${running.join(', ')}. A restore beside it would split the cluster in two.`,
    `To replace one control plane, use "keelson etcd remove" and "keelson join". To go back to the backup, first move the files out of ${layout.manifestsDir} on the other control planes.`,
  );
}

/** The checks that keep data safe cannot be ignored. */
export async function checkRestore(run: RestoreRun, operation: Operation): Promise<void> {
  const { signal } = operation;
  const input = { ...run, role: 'init', resuming: true } as const;
  const ofHost: Check<typeof input>[] = [kubeletVersion, kubeletService, address, space];
  const [fitness, safety] = await Promise.all([
    runChecks(ofHost, input, signal),
    runChecks([blank, survivors], run, signal),
  ]);
  const findings = [...withIgnored(fitness, run.node.ignorePreflightErrors), ...safety];
  judge(findings, operation);
}
