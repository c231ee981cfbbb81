import { withCri } from '../../clients/cri.ts';
import { until } from '../../clients/waiting.ts';
import { timeoutsOf } from '../../config/defaults.ts';
import { readStoredConfig } from '../../config/read.ts';
import { kubeletVersionOf } from '../../diagnose/facts.ts';
import { staticPods } from '../../diagnose/target.ts';
import { failure } from '../../findings/errors.ts';
import { asStep, type Operation } from '../../findings/progress.ts';
import type { Host } from '../../hosts/host.ts';
import { controlService } from '../../hosts/run.ts';
import { passesProbe } from '../probes.ts';
import { renewExpired } from '../certs/renew.ts';
import { certificateSpecOf } from '../certs/settings.ts';
import { Changes } from '../changes.ts';
import { withNodeLock } from '../node-lock.ts';
import { nodeSpecOf } from '../node/observe.ts';
import { waitFor } from '../node/waits.ts';
import { pullImages } from '../pull-images.ts';
import { rehearsalHost } from '../rehearsal-host.ts';
import { stopKubelet } from '../reset/pods.ts';
import { runtimeEndpointOf } from '../runtime-endpoint.ts';
import { readStaticPod, type StaticPod } from '../static-pod.ts';
import { observeAsRoot, summaryOf, type BackupSummary } from './backup.ts';
import { CONFIG_ENTRY, stampOf } from './format.ts';
import { certificatesDirAmong, isUnder, layout } from './places.ts';
import { readArchive, type OpenedBackup } from './read-archive.ts';
import { relocated } from './relocate.ts';
import { checkRestore } from './restore-checks.ts';
import { buildData, copySnapshot, stagingDirOf, swapData } from './restore-data.ts';
import { setFilesAside, writeFiles } from './restore-files.ts';
import type { RestoreOptions, RestoreRun, StackedEtcd } from './restore-run.ts';

export interface Restored extends BackupSummary {
  /** The folders that hold what the node had before. */
  readonly setAside: readonly string[];
  /** etcd's other members at the time of the backup. Their nodes must join again. */
  readonly formerMembers: readonly string[];
}

function stackedEtcdOf(pod: StaticPod): StackedEtcd {
  const dataDir = pod.onNode(pod.flag('data-dir'));
  const walDir = pod.onNode(pod.flag('wal-dir'));
  if (dataDir) return { pod, dataDir, walDir: walDir && !isUnder(walDir, `${dataDir}/member`) ? walDir : undefined };
  const hint = 'Unpack the archive with tar, and restore etcd/snapshot.db with etcdutl.';
  throw failure('restore-etcd', "The backup's etcd manifest has no --data-dir on a hostPath volume.", hint);
}

async function prepare(
  changes: Changes,
  backup: OpenedBackup,
  options: RestoreOptions,
  facts: RestoreRun['facts'],
  signal: AbortSignal,
): Promise<RestoreRun> {
  const { host } = changes;
  const files = await relocated(backup, { hostname: facts.hostname, address: options.advertiseAddress });
  const restored = rehearsalHost(host);
  await restored.remove([...staticPods.map((it) => layout.manifest(it)), layout.kubeletInstanceConfig]);
  await restored.write(files);
  const pods = (await Promise.all(staticPods.map((it) => readStaticPod(restored, it)))).flatMap((it) => it ?? []);
  const etcdPod = pods.find(({ component }) => component === 'etcd');
  const registration = {
    name: backup.node.name,
    criSocket: await runtimeEndpointOf(restored, signal),
    ignorePreflightErrors: [...(options.ignorePreflightErrors ?? [])],
  };
  // Nothing is rendered, so a release that keelson no longer sets up can still be restored.
  const defaults = certificateSpecOf(undefined);
  const kubernetesVersion = backup.kubernetesVersion ?? (await kubeletVersionOf(host)) ?? defaults.kubernetesVersion;
  return {
    ...{ host, changes, layout, options, facts, backup, files, pods },
    etcd: etcdPod && stackedEtcdOf(etcdPod),
    node: nodeSpecOf(host, facts, registration),
    cluster: { ...defaults, kubernetesVersion },
    kubeletConfig: {},
    locate: undefined,
    timeouts: timeoutsOf(undefined),
    evidence: { since: new Date() },
    asideName: `before-restore-${stampOf(new Date())}`,
    setAside: [],
  };
}

async function getImages({ host, changes, node, pods }: RestoreRun, operation: Operation): Promise<void> {
  const images = pods.flatMap(({ container }) => container?.image ?? []);
  const how = { policy: 'IfNotPresent', serial: false, step: 'images', ignored: node.ignorePreflightErrors } as const;
  await changes.act('pull the images that are missing', () => pullImages(host, node.criSocket, images, how, operation));
}

/** A failure here leaves the node as it was, and its kubelet running if it ran. */
async function stageData(run: RestoreRun, operation: Operation): Promise<void> {
  const { host, changes, etcd } = run;
  let wasRunning = false;
  try {
    if (etcd) await changes.act(`copy the snapshot to ${stagingDirOf(etcd)}`, () => copySnapshot(run, etcd, operation));
    wasRunning = await stopKubelet(changes, operation);
    if (etcd) await changes.act("make etcd's data from it", () => buildData(run, etcd, operation));
  } catch (error) {
    if (wasRunning) await controlService(host, 'start', 'kubelet');
    if (etcd) await host.remove([stagingDirOf(etcd)]);
    throw error;
  }
}

/** Other pods run on. Unlike a reset, it cannot go on if one stays: that one may hold etcd's data open. */
function removeControlPlanePods({ host, changes, node }: RestoreRun, { signal }: Operation): Promise<void> {
  return withCri(host, node.criSocket, signal, async (cri) => {
    const containers = (await cri.listContainers('kube-system')).filter(({ name }) => staticPods.includes(name));
    const sandboxes = (await cri.listSandboxes()).filter(({ id }) => containers.some((it) => it.sandboxId === id));
    for (const { id, name } of sandboxes) await changes.act(`remove the pod ${name}`, () => cri.removeSandbox(id));
  });
}

async function replace(run: RestoreRun, operation: Operation): Promise<void> {
  await setFilesAside(run);
  await removeControlPlanePods(run, operation);
  if (run.etcd) await swapData(run, run.etcd);
  await writeFiles(run);
  if (run.etcd) await run.host.remove([stagingDirOf(run.etcd)]);
}

/** A backup outlives its certificates, the kubelet's first of all. */
async function renewCertificates({ changes, backup, pods, etcd }: RestoreRun, operation: Operation): Promise<void> {
  // A dry run has put none of them in place.
  if (changes.dryRun) return;
  const settings = {
    cluster: backup.config && readStoredConfig(backup.config.toString(), CONFIG_ENTRY).cluster,
    certificatesDir: certificatesDirAmong(pods),
    externalEtcd: !etcd,
  };
  await renewExpired(changes, settings, operation);
}

async function start(run: RestoreRun, operation: Operation): Promise<void> {
  const { host, changes, pods, timeouts } = run;
  await changes.act('start the kubelet', async () => {
    run.evidence.since = new Date();
    await controlService(host, 'restart', 'kubelet');
    const wait = {
      what: 'the restored control plane to be ready',
      components: pods.map(({ component }) => component),
      timeoutMs: timeouts.controlPlaneComponentHealthCheck,
    };
    await waitFor(run, wait, operation, async (signal) => {
      for (const pod of pods) await until(() => passesProbe(host, pod, signal), signal, 200);
    });
  });
}

const steps = [
  { step: 'preflight', title: 'Check this host', work: checkRestore },
  { step: 'images', title: "Get the control plane's images", work: getImages },
  { step: 'data', title: "Rebuild etcd's data", work: stageData },
  { step: 'files', title: "Put the backup's data and files in place", work: replace },
  { step: 'certificates', title: 'Renew the certificates that have expired', work: renewCertificates },
  { step: 'start', title: 'Start the control plane', work: start },
];

/** Makes a host the control plane that was backed up, with an etcd of one member. External etcd is left alone. */
export async function restoreControlPlane(
  host: Host,
  options: RestoreOptions,
  operation: Operation,
): Promise<Restored> {
  const { signal, report } = operation;
  const backup = await asStep(report, { step: 'verify', title: 'Verify the archive' }, () =>
    readArchive(options.file, signal),
  );
  const facts = await observeAsRoot(host, signal);
  const changes = new Changes(host, report, options.dryRun);
  return withNodeLock(changes.host, async () => {
    const run = await prepare(changes, backup, options, facts, signal);
    for (const { work, ...step } of steps) await asStep(report, step, () => work(run, operation));
    const own = run.etcd?.pod.flag('name');
    const formerMembers = run.etcd ? backup.etcd.members.map(({ name }) => name).filter((it) => it !== own) : [];
    return { ...summaryOf(options.file, backup), setAside: run.setAside, formerMembers };
  });
}
