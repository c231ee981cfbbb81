import { argumentValue } from '../../config/arguments.ts';
import type { NodeSpec } from '../../config/spec.ts';
import { toYaml } from '../../config/yaml-writer.ts';
import { observeNode, type NodeFacts } from '../../diagnose/facts.ts';
import { failure } from '../../findings/errors.ts';
import type { Operation } from '../../findings/progress.ts';
import type { Host } from '../../hosts/host.ts';
import { layoutOf } from '../../platform/layout.ts';
import { Changes } from '../changes.ts';
import { textDiff } from '../compare.ts';
import { withNodeLock } from '../node-lock.ts';
import { digestOf, readRecord, writeRecord, type NodeRecord, type NodeSettings } from './record.ts';
import type { NodeRun } from './run.ts';

export interface Visit {
  readonly changes: Changes;
  readonly facts: NodeFacts;
  /** Absent for a single phase, which neither resumes a run nor finishes one. */
  readonly record: NodeRecord | undefined;
}

/** Observes a node and holds its lock while `work` runs. Without root there is no lock to have, and preflight says so. */
export async function visitNode<T>(
  host: Host,
  { dryRun, only }: { readonly dryRun?: boolean; readonly only?: string },
  operation: Operation,
  work: (visit: Visit) => Promise<T>,
): Promise<T> {
  const changes = new Changes(host, operation.report, dryRun);
  const facts = await observeNode(host, operation.signal);
  if (!facts.isRoot) return work({ changes, facts, record: undefined });
  return withNodeLock(changes.host, async () => {
    return work({ changes, facts, record: only === undefined ? await liveRecord(host) : undefined });
  });
}

/** A node that was taken apart by hand is no longer what its record says. */
async function liveRecord(host: Host): Promise<NodeRecord | undefined> {
  const [record, [kubeletConf]] = await Promise.all([
    readRecord(host),
    host.stat([layoutOf(host.dialect).kubeconfig('kubelet')]),
  ]);
  return record?.finished && !kubeletConf ? undefined : record;
}

export function recordedNode({ name, criSocket, taints, kubeletExtraArgs }: NodeSpec): NodeSettings['node'] {
  return { name, criSocket, taints, kubeletExtraArgs };
}

/** On a finished node, the same request has nothing to do and another one is refused. */
export async function refuseChangedSettings(
  record: NodeRecord,
  asked: Pick<NodeRecord, 'role' | 'settings'>,
): Promise<void> {
  const { node } = asked.settings;
  const flagged = argumentValue(node.kubeletExtraArgs, 'container-runtime-endpoint');
  // A record may hold a detected socket beside the flag, which is the one that the kubelet uses either way.
  const criSocket = flagged && node.criSocket.endsWith(flagged) ? record.settings.node.criSocket : node.criSocket;
  const before = toYaml({ role: record.role, ...record.settings });
  const after = toYaml({ role: asked.role, ...asked.settings, node: { ...node, criSocket } });
  if (before === after) return;
  const isUpgrade =
    record.role === asked.role &&
    record.settings.cluster?.kubernetesVersion !== asked.settings.cluster?.kubernetesVersion;
  const next = isUpgrade
    ? 'To change the version, use "keelson upgrade".'
    : 'To change its settings, use "keelson reconfigure".';
  throw failure(
    'already-set-up',
    'This node is already set up, with other settings. Nothing was changed.',
    `${next} To run one phase again, use "phase"; to start over, "keelson reset".`,
    { evidence: (await textDiff(before, after)).trimEnd().split('\n') },
  );
}

export async function finishRecord({ host, changes, layout }: NodeRun, record: NodeRecord): Promise<void> {
  const paths = [...changes.wanted.values()]
    .map(({ path }) => path)
    .filter((path) => [layout.manifestsDir, layout.kubeletDir].includes(host.dialect.parent(path)));
  const contents = await host.read(paths);
  const files = Object.fromEntries(paths.map((path, index) => [path, digestOf(contents[index] ?? '')]));
  await writeRecord(host, { ...record, finished: true, files });
}
