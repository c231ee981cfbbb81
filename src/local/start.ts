import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { failure } from '../findings/errors.ts';
import type { Operation } from '../findings/progress.ts';
import { matchesVersion } from '../releases/version.ts';
import { create } from './create.ts';
import { removeCluster } from './delete.ts';
import { chooseDriver } from './drivers.ts';
import { apiServerUrl } from './endpoints.ts';
import { checkContext } from './kubeconfig/context.ts';
import { putContext } from './kubeconfig/export.ts';
import { kubeconfigFiles } from './kubeconfig/file.ts';
import { contextNameOf, storedContextName } from './names.ts';
import { blueprintOf, type Blueprint } from './plan/blueprint.ts';
import type { ClusterRequest, ClusterSettings } from './plan/request.ts';
import { warnIfUnreachable } from './reach.ts';
import { recall } from './remembered.ts';
import { isOverSsh } from './ssh/profile.ts';
import { clusterDirectory, loadCluster, withClusterLock, type LocalCluster } from './state.ts';

export interface Started {
  readonly cluster: LocalCluster;
  readonly context: string;
  readonly kubeconfig: string;
  readonly outcome: 'created' | 'restarted' | 'running';
}

const settingNames = {
  image: 'image',
  cpus: '--cpus',
  memoryBytes: '--memory',
  mounts: '--mount-string',
  ports: '--ports',
  featureGates: '--feature-gates',
  overrides: '--extra-config',
} as const satisfies Partial<Record<keyof ClusterSettings, string>>;

/** How an existing cluster is not what was asked for. */
export function differenceFrom(
  cluster: LocalCluster,
  made: ClusterSettings,
  { settings: asked, unlimited = [] }: ClusterRequest,
): string | undefined {
  const { nodes, kubernetesVersion, isolated, driver, highlyAvailable, config } = asked;
  if (kubernetesVersion && !matchesVersion(cluster.kubernetesVersion, kubernetesVersion))
    return `Kubernetes ${cluster.kubernetesVersion}`;
  if (nodes !== undefined && nodes !== cluster.nodes.length) return `--nodes ${cluster.nodes.length}`;
  if (isolated !== undefined && isolated !== cluster.isolated) return `--isolated=${cluster.isolated}`;
  if (driver && driver !== cluster.driver) return `--driver ${cluster.driver}`;
  if (highlyAvailable === !cluster.loadBalancer) return `--ha=${!highlyAvailable}`;
  if (config && config.text !== made.config?.text) return 'another --config';
  const limit = unlimited.find((key) => made[key] !== undefined);
  if (limit) return `a limit of ${settingNames[limit]}`;
  const differs = (key: keyof ClusterSettings): boolean =>
    asked[key] !== undefined && !isDeepStrictEqual(JSON.parse(JSON.stringify(asked[key])), made[key]);
  const [, name] = Object.entries(settingNames).find(([key]) => differs(key as keyof ClusterSettings)) ?? [];
  return name && `another ${name}`;
}

async function reuse(cluster: LocalCluster, request: ClusterRequest, operation: Operation): Promise<Started> {
  const { name } = cluster;
  const hint = `Choose another --name, or run "keelson delete --name ${name}" first, which discards its data.`;
  if (request.asKind) {
    const startHint = `"keelson start --name ${name}" starts it if it is stopped. ${hint}`;
    throw failure('cluster-exists', `The cluster ${name} exists.`, startHint);
  }
  const { settings, podNetwork, timeouts } = await recall(name);
  const difference = differenceFrom(cluster, settings, request);
  if (difference) throw failure('cluster-exists', `The cluster ${name} exists, with ${difference}.`, hint);
  const [context, files] = [storedContextName(cluster), kubeconfigFiles(request.kubeconfig)];
  await checkContext(files, context);
  const { restart } = await import('./restart.ts');
  const wasDown = await restart(cluster, { hasPodNetwork: podNetwork !== 'none', timeouts }, operation);
  const exported = await putContext(cluster, files.target, {}, operation);
  return { cluster: exported, context, kubeconfig: files.target, outcome: wasDown ? 'restarted' : 'running' };
}

/** The request with its defaults in its settings. A default release gives way to the file's, and both to an image. */
export function forNewCluster(request: ClusterRequest, { nodes, minorInFile }: Blueprint): ClusterRequest {
  const release = minorInFile ?? request.defaults?.kubernetesVersion;
  const defaults = { ...request.defaults, kubernetesVersion: nodes.some(({ image }) => image) ? undefined : release };
  const given = Object.entries(request.settings).filter(([, value]) => value !== undefined);
  return { ...request, settings: { ...defaults, ...Object.fromEntries(given) } };
}

/**
 * Makes a cluster, or starts whatever is down of one that exists. Resolves when it works and its context is current.
 * If making one fails or is interrupted, nothing new remains.
 */
export async function startCluster(request: ClusterRequest, operation: Operation): Promise<Started> {
  const blueprint = blueprintOf(request);
  const { name, nodes } = blueprint;
  const filled = forNewCluster(request, blueprint);
  // Someone who can use no driver hears of that first, and not of a lock that they cannot take.
  const usable = existsSync(clusterDirectory(name)) ? undefined : await chooseDriver(filled.settings.driver);
  const started = await withClusterLock(name, async (): Promise<Started> => {
    if (isOverSsh(name))
      throw failure('cluster-exists', `The cluster ${name} exists, with --driver ssh.`, 'Choose another --name.');
    const existing = await loadCluster(name);
    if (existing?.phase === 'created') return reuse(existing, request, operation);
    const driver = usable ?? (await chooseDriver(filled.settings.driver));
    const [context, files] = [contextNameOf(name, request.asKind), kubeconfigFiles(request.kubeconfig)];
    await checkContext(files, context);
    // With the lock free, an unfinished cluster is what a killed start left.
    await removeCluster(name, operation.report);
    const cluster = await create(filled, { driver, nodes, context, kubeconfig: files.target }, operation);
    return { cluster, context, kubeconfig: files.target, outcome: 'created' };
  });
  if (started.cluster.apiServer) await warnIfUnreachable(apiServerUrl(started.cluster), operation);
  return started;
}
