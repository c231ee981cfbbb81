import { clusterSpecOf, CONTROL_PLANE_TAINT } from '../../config/defaults.ts';
import { FLEET_DEFAULTS, virtualEndpointOf } from '../../config/fleet.ts';
import type { Documents, InitConfiguration, JoinConfiguration } from '../../config/types.ts';
import { withDefaults } from '../../config/values.ts';
import { failure, KeelsonError } from '../../findings/errors.ts';
import type { Operation } from '../../findings/progress.ts';
import { kubernetesVersionFor } from '../../workflows/node/version.ts';
import { JOINING_TOKEN } from '../documents.ts';
import type { FleetFile, Listed } from '../fleet-file.ts';
import { isPlane, onMember, onMembers } from '../member.ts';
import { anchorOf, isFounding, reachCluster } from './find-cluster.ts';
import type { ApplyRun, Running, Site } from './run.ts';
import { survey } from './survey.ts';

type Beginning = Pick<ApplyRun, 'file' | 'inputs' | 'connections' | 'pace' | 'installer' | 'overwriteEdits'>;

/** A control plane that cannot be seen may hold the cluster, or a vote that etcd needs. */
export function stopIfPlanesFailed({ file, pace }: Pick<ApplyRun, 'file' | 'pace'>): void {
  if (!file.fleet.hosts.some((host) => isPlane(host) && pace.failures.has(host.address))) return;
  const hint = 'Mend the cause above and run this again. A host that is gone for good leaves the file, with --prune.';
  const errors = [
    ...pace.failures.values(),
    failure('control-plane-failed', 'A control plane failed, so nothing was changed.', hint),
  ];
  throw new KeelsonError(errors.flatMap(({ findings }) => findings));
}

/** The file's InitConfiguration or JoinConfiguration, with the host's own settings over it. */
function ownDocuments(
  { documents }: FleetFile,
  { settings }: Listed,
  isFirst: boolean,
  hasWorkers: boolean,
): Site['documents'] {
  const shared: InitConfiguration & JoinConfiguration = (isFirst ? documents.init : documents.join) ?? {};
  const given = shared.nodeRegistration ?? {};
  const own = settings.kubeletExtraArgs ?? [];
  const kept = (given.kubeletExtraArgs ?? []).filter(({ name }) => !own.some((it) => it.name === name));
  const taints = settings.taints ?? given.taints ?? (isPlane(settings) && hasWorkers ? [CONTROL_PLANE_TAINT] : []);
  const document = { ...shared, nodeRegistration: { ...given, taints, kubeletExtraArgs: [...kept, ...own] } };
  return isFirst ? { init: { bootstrapTokens: [JOINING_TOKEN], ...document } } : { join: document };
}

async function surveyAll(run: Beginning, hosts: readonly Listed[], operation: Operation): Promise<Site[]> {
  const { file, inputs, pace } = run;
  const found = await onMembers(hosts, { ...pace, isLooking: true }, operation, async (listed, host, { signal }) => {
    const files = inputs.filesOf(listed);
    return { ...listed, files, patches: inputs.patchesOf(listed), seen: await survey(host, files, signal) };
  });
  stopIfPlanesFailed(run);
  const first = found.find((it) => isPlane(it) && isFounding(it.seen)) ?? found[0];
  const hasWorkers = !hosts.every(isPlane);
  const sites = found.map((site): Site => {
    const isFirst = site === first;
    const name = site.settings.name || (isFirst && file.documents.init?.nodeRegistration?.name) || site.seen.nodeName;
    return { ...site, name: name.toLowerCase(), isFirst, documents: ownDocuments(file, site, isFirst, hasWorkers) };
  });
  return sites.sort((a, b) => Number(b.isFirst) - Number(a.isFirst));
}

/** A file that names no version keeps the cluster's, or makes it with the first control plane's kubelet's. */
async function versionFor(
  file: FleetFile,
  first: Site,
  running: Running | undefined,
  operation: Operation,
): Promise<string> {
  const given = file.documents.cluster?.kubernetesVersion || undefined;
  const stored = running?.stored.cluster.kubernetesVersion;
  const minor = /-(1\.\d+)$/.exec(given ?? '')?.[1];
  if (stored && !/^v?\d/.test(given ?? '') && (!minor || stored.startsWith(`v${minor}.`))) return stored;
  return onMember(first, operation, (host) => kubernetesVersionFor(host, given));
}

export async function observeFleet(run: Beginning, hosts: readonly Listed[], operation: Operation): Promise<ApplyRun> {
  const { file } = run;
  const { virtualIP, podNetwork } = file.fleet;
  const sites = await surveyAll(run, hosts, operation);
  const isRunning = anchorOf(file, sites) && !sites.some(({ seen }) => isFounding(seen));
  const running = isRunning ? await reachCluster(file, sites, operation) : undefined;
  const isRouted = podNetwork !== 'none';
  const filled = withDefaults(file.documents.cluster ?? running?.stored.cluster, {
    controlPlaneEndpoint: virtualIP && virtualEndpointOf(virtualIP),
    networking: isRouted ? { podSubnet: FLEET_DEFAULTS.podSubnet } : undefined,
  });
  const cluster = clusterSpecOf(filled, await versionFor(file, sites[0] as Site, running, operation));
  const documents: Documents = {
    ...file.documents,
    cluster: { ...filled, kubernetesVersion: cluster.kubernetesVersion },
  };
  return { ...run, sites, running, documents, cluster, isRouted };
}
