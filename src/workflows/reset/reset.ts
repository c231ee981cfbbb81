import { timeoutsOf } from '../../config/defaults.ts';
import type { ResetConfiguration } from '../../config/types.ts';
import { observeNode } from '../../diagnose/facts.ts';
import { privilegeFaults } from '../../diagnose/advice.ts';
import { withIgnored } from '../../diagnose/preflight/ignored.ts';
import { KeelsonError } from '../../findings/errors.ts';
import type { Operation } from '../../findings/progress.ts';
import type { Host } from '../../hosts/host.ts';
import { controlService } from '../../hosts/run.ts';
import type { NodePath } from '../../platform/dialect.ts';
import { layoutOf } from '../../platform/layout.ts';
import { resetPhases } from '../../releases/phases.ts';
import { certificatesDirOf } from '../certs/settings.ts';
import { Changes } from '../changes.ts';
import { judge } from '../judge.ts';
import { withNodeLock } from '../node-lock.ts';
import { removeOwnService } from '../node/windows-kubelet.ts';
import { runtimeEndpointOf } from '../runtime-endpoint.ts';
import { readStaticPod, type StaticPod } from '../static-pod.ts';
import { checkSelection, isSelected, runSteps, type Selection, type Step } from '../steps.ts';
import { warn } from '../warn.ts';
import { leaveEtcd, QUORUM_CHECK } from './etcd-member.ts';
import { certificateFilesIn, checkEmptiable, etcdDataIn, removeFiles, warnOfCopies } from './files.ts';
import { cleanFirewall } from './firewall.ts';
import { removePods, stopKubelet } from './pods.ts';
import { unmountOptions, unmountVolumes } from './volumes.ts';

export interface ResetOptions {
  readonly config?: ResetConfiguration;
  /** Run only this phase. */
  readonly phase?: string;
  /** For finding etcd's other members when this node's is down. */
  readonly kubeconfig?: NodePath;
}

interface Reset {
  readonly changes: Changes;
  readonly config: ResetConfiguration;
  readonly selection: Selection;
  readonly kubeconfig: NodePath;
  readonly certificatesDir: NodePath;
  readonly unmountOptions: readonly string[];
  readonly criSocket: string;
  readonly etcd?: { readonly pod: StaticPod; readonly dataDir?: NodePath; readonly walDir?: NodePath };
}

const kubeconfigs = ['admin', 'super-admin', 'kubelet', 'bootstrap-kubelet', 'controller-manager', 'scheduler'];
// Enough for an election, and for etcd's five seconds of caution after a member connects.
const etcdPatienceMs = 10_000;

const isLinux = ({ changes }: Reset): boolean => changes.host.dialect.os === 'linux';

async function checkPrivileges(host: Host, config: ResetConfiguration, operation: Operation): Promise<void> {
  const faults = privilegeFaults(host, await observeNode(host, operation.signal), 'Resetting a node');
  judge(withIgnored(faults, config.ignorePreflightErrors ?? []), operation);
}

async function leave({ changes, config, etcd, kubeconfig }: Reset, operation: Operation): Promise<void> {
  if (!etcd) return;
  const patienceMs = config.timeouts?.etcdAPICall ? timeoutsOf(config.timeouts).etcdAPICall : etcdPatienceMs;
  // "all" does not count: scripts pass it from habit.
  const isOverridden = config.ignorePreflightErrors?.some((it) => it.toLowerCase() === QUORUM_CHECK.toLowerCase());
  await leaveEtcd(changes, { pod: etcd.pod, kubeconfig, patienceMs }, operation).catch((error: unknown) => {
    if (!isOverridden || !(error instanceof KeelsonError)) throw error;
    warn(operation, QUORUM_CHECK, error.message, 'This member is destroyed all the same, and etcd still lists it.');
  });
}

/** An etcd that was started again on an empty folder would found a new cluster, so its pod goes first. */
async function removeEtcdData({ changes, etcd, selection, criSocket }: Reset, operation: Operation): Promise<void> {
  if (!etcd) return;
  const { host } = changes;
  const nodeStays = !isSelected('cleanup-node', selection);
  const wasRunning = nodeStays && (await stopKubelet(changes, operation));
  if (nodeStays)
    await removePods(
      changes,
      criSocket,
      operation,
      (it) => it.namespace === 'kube-system' && it.name.startsWith('etcd-'),
    );
  const data = [...(etcd.dataDir ? await etcdDataIn(host, etcd.dataDir) : []), ...(etcd.walDir ? [etcd.walDir] : [])];
  // The manifest goes last: it is how a second run finds the data.
  await removeFiles(changes, [], [...data, layoutOf(host.dialect).manifest('etcd')]);
  if (wasRunning) await changes.act('start the kubelet', () => controlService(host, 'start', 'kubelet'));
}

/** A folder that nobody named to reset is not touched, but whoever hands the machine on has to know of it. */
async function warnOfOtherKeys(host: Host, certificatesDir: NodePath, operation: Operation): Promise<void> {
  const apiServer = await readStaticPod(host, 'kube-apiserver').catch(() => undefined);
  const used = certificatesDirOf(host.dialect, apiServer);
  if (!apiServer || used === certificatesDir) return;
  const hint = `To delete them, run reset again with --cert-dir ${used}.`;
  warn(operation, 'keys-left', `The cluster's certificates and keys stay in ${used}.`, hint);
}

async function removeNodeFiles({ changes, config, certificatesDir }: Reset, operation: Operation): Promise<void> {
  const { host } = changes;
  const layout = layoutOf(host.dialect);
  const temporary = config.cleanupTmpDir ? [host.dialect.path(layout.kubernetesDir, 'tmp')] : [];
  const isUsual = certificatesDir === layout.defaultCertificatesDir;
  const directories = [layout.manifestsDir, layout.kubeletDir, ...(isUsual ? [certificatesDir] : []), ...temporary];
  const files = [
    ...(isUsual ? [] : certificateFilesIn(host.dialect, certificatesDir)),
    ...kubeconfigs.map((it) => layout.kubeconfig(it)),
    layout.record,
  ];
  await warnOfOtherKeys(host, certificatesDir, operation);
  await removeFiles(changes, directories, files);
  if (!changes.dryRun) await warnOfCopies(host, operation);
}

/** Each step needs the one before. Nothing stops before etcd can spare the node, and nothing is deleted before its volumes are off. */
const steps: Step<Reset>[] = [
  {
    name: 'remove-etcd-member/leave',
    title: resetPhases['remove-etcd-member'],
    when: ({ etcd }) => !!etcd,
    run: leave,
  },
  {
    name: 'cleanup-node/kubelet',
    title: 'Stop the kubelet',
    run: ({ changes }, operation) => stopKubelet(changes, operation),
  },
  {
    name: 'cleanup-node/service',
    title: 'Remove the kubelet service, if keelson made it',
    when: (it) => !isLinux(it),
    run: ({ changes }) => removeOwnService(changes),
  },
  {
    name: 'cleanup-node/pods',
    title: 'Remove the pods',
    run: (it, operation) => removePods(it.changes, it.criSocket, operation),
  },
  {
    name: 'cleanup-node/volumes',
    title: 'Unmount the volumes',
    when: isLinux,
    run: (it, operation) => unmountVolumes(it.changes, it.unmountOptions, operation),
  },
  { name: 'remove-etcd-member/data', title: "Delete etcd's data", when: ({ etcd }) => !!etcd, run: removeEtcdData },
  { name: 'cleanup-node/files', title: "Delete the node's files", run: removeNodeFiles },
  {
    name: 'cleanup-node/firewall',
    title: "Remove Kubernetes' firewall rules",
    when: isLinux,
    run: (it, operation) => cleanFirewall(it.changes, operation),
  },
];

async function observeEtcd(host: Host, selection: Selection): Promise<Reset['etcd']> {
  const pod = isSelected('remove-etcd-member', selection) ? await readStaticPod(host, 'etcd') : undefined;
  const [dataDir, walDir] = ['data-dir', 'wal-dir'].map((flag) => pod?.onNode(pod.flag(flag)));
  return pod && { pod, dataDir, walDir: walDir && checkEmptiable(host.dialect, walDir, "etcd's wal-dir") };
}

/** Undoes init or join on a node. Asking the user is the caller's business. */
export async function resetNode(host: Host, options: ResetOptions, operation: Operation): Promise<void> {
  const { config = {} } = options;
  const layout = layoutOf(host.dialect);
  const selection = { only: options.phase, skip: config.skipPhases };
  checkSelection(resetPhases, selection);
  const settings = {
    config,
    selection,
    changes: new Changes(host, operation.report, config.dryRun),
    kubeconfig: options.kubeconfig ?? layout.kubeconfig('admin'),
    certificatesDir: checkEmptiable(
      host.dialect,
      config.certificatesDir || layout.defaultCertificatesDir,
      'The certificates folder',
    ),
    unmountOptions: unmountOptions(config.unmountFlags ?? []),
  };
  // Outside the lock, which only root can take.
  const preflight = { name: 'preflight', run: () => checkPrivileges(host, config, operation) };
  await runSteps({ phases: resetPhases, steps: [preflight] }, undefined, selection, operation);
  if (options.phase === 'preflight') return;
  await withNodeLock(settings.changes.host, async () => {
    const criSocket = host.dialect.endpoint(config.criSocket || (await runtimeEndpointOf(host, operation.signal)));
    const reset = { ...settings, criSocket, etcd: await observeEtcd(host, selection) };
    const inOrder = steps.map((step, index) => ({ ...step, needs: steps.slice(0, index).map((it) => it.name) }));
    await runSteps({ phases: resetPhases, steps: inOrder }, reset, selection, operation);
  });
}
