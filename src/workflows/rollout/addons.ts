import { isDeepStrictEqual } from 'node:util';
import type { V1PodTemplateSpec } from '@kubernetes/client-node';
import { pathOf } from '../../clients/api-paths.ts';
import type { Patch } from '../../config/patches/parse.ts';
import type { Operation } from '../../findings/progress.ts';
import type { ApiObject } from '../../render/artifact.ts';
import { corednsObjects } from '../../render/objects/coredns.ts';
import { kubeProxyObjects } from '../../render/objects/kube-proxy.ts';
import { holds } from '../compare.ts';
import type { Addon } from '../init/addons.ts';
import { digestOf } from '../node/record.ts';
import { isSelected } from '../steps.ts';
import { warn } from '../warn.ts';
import { waitForNewPod } from './addon-pods.ts';
import { otherApiServers } from './checks.ts';
import type { OnControlPlane, RolloutRun } from './run.ts';
import { atVersion, proxyChoices, type ClusterSettings } from './settings.ts';
import { updateObject, type Data } from './shared-objects.ts';
import { merged } from './three-way.ts';

type Run = OnControlPlane<RolloutRun>;
type Workload = { readonly template: V1PodTemplateSpec };

const CONFIG_DIGEST = 'keelson/config-digest';

function render(
  { endpoint }: Run,
  addon: Addon,
  { cluster, kubeProxy }: ClusterSettings,
  patches: readonly Patch[],
): ApiObject[] {
  if (addon === 'coredns') return corednsObjects(cluster, patches);
  return kubeProxyObjects({ cluster, endpoint, config: proxyChoices(kubeProxy), proxyEnv: [], patches });
}

const isWorkload = ({ apiVersion }: ApiObject): boolean => apiVersion === 'apps/v1';
const isConfigMap = ({ kind }: ApiObject): boolean => kind === 'ConfigMap';

function isDisabled({ cluster }: ClusterSettings, addon: Addon): boolean {
  return cluster[addon === 'coredns' ? 'dns' : 'proxy'].disabled === true;
}

async function liveOf({ api }: Run, object: ApiObject | undefined): Promise<ApiObject | undefined> {
  return object && api.get<ApiObject>(pathOf(object));
}

/** The image that an add-on is to get, if the cluster has that add-on. */
export async function addonImage(run: Run, addon: Addon): Promise<string | undefined> {
  const workload = render(run, addon, run.wanted, run.patches).find(isWorkload);
  if (isDisabled(run.wanted, addon) || !(await liveOf(run, workload))) return undefined;
  return (workload?.spec as Workload).template.spec?.containers[0]?.image;
}

/** A Corefile that is not word for word one of the defaults is its owners'. */
function dataFor(addon: Addon, bases: readonly Data[], wanted: Data, live: Data): unknown {
  if (addon === 'kube-proxy') return bases.reduce<unknown>((data, base) => merged(base, wanted, data), live);
  return bases.some(({ Corefile }) => Corefile === live.Corefile) ? { ...live, ...wanted } : live;
}

/** Only what the change of settings changes: replicas, limits and whatever else was set in the cluster stay. */
function specFor(run: Run, bases: readonly unknown[], wanted: Workload, live: unknown): Workload {
  const imageless = structuredClone(wanted);
  if (run.request.upgrade) delete imageless.template.spec?.containers[0]?.image;
  return [...bases, imageless].reduce((spec, base) => merged(base, wanted, spec), live) as Workload;
}

async function update(run: Run, addon: Addon, liveWorkload: ApiObject, operation: Operation): Promise<void> {
  const { request, earlier, journal } = run;
  const wanted = render(run, addon, run.wanted, run.patches);
  const settings = request.upgrade ? [...earlier, atVersion(earlier[0], run.from)] : [earlier[0], run.stored];
  const bases = settings.map((it) => render(run, addon, it, run.earlierPatches));
  const others = wanted.filter((it) => !isWorkload(it) && !isConfigMap(it) && it.kind !== 'Service');
  if (request.upgrade) await run.changes.objects(run.api, others);

  const specs = bases.map((objects) => objects.find(isWorkload)?.spec);
  let spec = specFor(run, specs, wanted.find(isWorkload)?.spec as Workload, liveWorkload.spec);
  const liveConfig = await liveOf(run, wanted.find(isConfigMap));
  if (liveConfig) {
    const dataIn = (objects: readonly ApiObject[]): Data => objects.find(isConfigMap)?.data as Data;
    const data = dataFor(addon, bases.map(dataIn), dataIn(wanted), liveConfig.data as Data);
    const first = journal.state.objects[pathOf(liveConfig)] ?? liveConfig;
    await updateObject(run, liveConfig, { data });
    // CoreDNS reloads its file. kube-proxy needs new pods.
    if (addon === 'kube-proxy' && !isDeepStrictEqual(first.data, data)) {
      const annotations = { [CONFIG_DIGEST]: digestOf(JSON.stringify(data)) };
      spec = merged({}, { template: { metadata: { annotations } } }, spec) as Workload;
    }
  }
  const apply = (): Promise<void> => updateObject(run, liveWorkload, { spec });
  if (holds(liveWorkload, { spec: { template: spec.template } })) return apply();
  run.restarts.add(addon);
  await (run.changes.dryRun ? apply() : waitForNewPod(run, liveWorkload, apply, operation));
}

/** kubeadm stores an add-on that init skipped as disabled, so a file that leaves `disabled` out need not be asking for it. */
async function installIfAsked(run: Run, addon: Addon, objects: ApiObject[], operation: Operation): Promise<void> {
  const { cluster, init } = run.request.documents ?? {};
  if (!isSelected(`addon/${addon}`, { skip: init?.skipPhases })) return;
  // Only keelson's own init records tokens.
  if (run.setUp.record?.tokens || cluster?.[addon === 'coredns' ? 'dns' : 'proxy']?.disabled === false)
    return run.changes.objects(run.api, objects);
  const message = `${addon} was not installed, since this cluster may have been made without it on purpose.`;
  warn(operation, 'addon', message, `If you want it, run "keelson init phase addon ${addon}" afterwards.`);
}

export async function updateAddon(run: Run, addon: Addon, operation: Operation): Promise<void> {
  const { wanted, earlier, cluster, request } = run;
  const [was, is] = [isDisabled(earlier[0], addon), isDisabled(wanted, addon)];
  if (is && !was) warn(operation, 'addon', `${addon} is no longer managed, but still runs.`, 'Delete it with kubectl.');
  if (is) return;
  const objects = render(run, addon, wanted, run.patches);
  const live = await liveOf(run, objects.find(isWorkload));
  if (!live) {
    if (was) await installIfAsked(run, addon, objects, operation);
    else if (addon === 'kube-proxy' && request.documents?.kubeProxy && request.storesConfig)
      warn(operation, 'addon', 'This cluster has no kube-proxy, so its KubeProxyConfiguration has no effect.');
    return;
  }
  const behind =
    request.upgrade && (await otherApiServers(run)).filter((it) => it.version !== cluster.kubernetesVersion);
  if (!behind?.length) return update(run, addon, live, operation);
  const message = `${addon} follows once these control planes are upgraded: ${behind.map(({ node }) => node).join(', ')}`;
  operation.report({ type: 'step-progress', step: `addon/${addon}`, message });
  // Patches are kept on each node, so the one that moves the add-on knows nothing of these.
  if (isDeepStrictEqual(objects, render(run, addon, wanted, run.earlierPatches))) return;
  const unapplied = `This node's new patches for ${addon} were not applied: it takes those of the control plane that is upgraded last.`;
  warn(operation, 'addon', unapplied, 'Give that one the same --patches.');
}
