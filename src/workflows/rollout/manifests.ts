import { isDeepStrictEqual } from 'node:util';
import type { V1Container, V1Pod } from '@kubernetes/client-node';
import { argumentValue } from '../../config/arguments.ts';
import { CONTROL_PLANE_COMPONENTS, imageOf, type ControlPlaneComponent } from '../../config/images.ts';
import type { Patch } from '../../config/patches/parse.ts';
import type { ClusterSpec } from '../../config/spec.ts';
import { toYaml } from '../../config/yaml-writer.ts';
import { parseYamlValues } from '../../config/yaml/parse.ts';
import { KeelsonError } from '../../findings/errors.ts';
import { isAtLeast } from '../../releases/version.ts';
import { isCurrent, type FileArtifact } from '../../render/artifact.ts';
import { holdsCredential, proxyEnvOf } from '../../render/environment.ts';
import { remainingFlags, spelled } from '../../render/flags.ts';
import type { EtcdPeer } from '../../render/static-pods/etcd.ts';
import type { StaticPodInput } from '../../render/static-pods/input.ts';
import { controlPlaneManifest, etcdManifest } from '../../render/static-pods/manifests.ts';
import type { StaticPodName } from '../../render/static-pods/pod.ts';
import { POD_TUNING } from '../../render/tuning.ts';
import { meaningOf, yamlFile } from '../../render/yaml-file.ts';
import { textDiff } from '../compare.ts';
import { digestOf } from '../node/record.ts';
import { staticPodInputOf } from '../node/static-pods.ts';
import { diffLines, readTexts, type FilePlan } from './file-plan.ts';
import { consentsTo, type OnControlPlane, type RolloutRun } from './run.ts';
import { nodeDocumentOf } from './prepare.ts';
import { imageTagOf } from './set-up.ts';
import { atVersion } from './settings.ts';

type Run = OnControlPlane<RolloutRun>;

export interface ManifestPlan extends FilePlan {
  readonly component: StaticPodName;
  /** As the settings give it, with patches and without. */
  readonly container: V1Container | undefined;
  readonly unpatched: V1Container | undefined;
}

export const SECTIONS = {
  'kube-apiserver': 'apiServer',
  'kube-controller-manager': 'controllerManager',
  'kube-scheduler': 'scheduler',
} as const satisfies Record<ControlPlaneComponent, keyof ClusterSpec>;

function podIn(name: string, text: string): V1Pod {
  return parseYamlValues({ name, text })[0] as V1Pod;
}

function containerIn({ path, content }: FileArtifact): V1Container | undefined {
  return podIn(path, content).spec?.containers[0];
}

/** etcd reads these only at its very first start, so they stay as they were. */
function initialPeersOf({ setUp, earlier }: Run): EtcdPeer[] {
  const { etcd } = setUp.pods;
  const isOverridden = argumentValue(earlier[0].cluster.etcd.local?.extraArgs, 'initial-cluster') !== undefined;
  if (etcd?.flag('initial-cluster-state') !== 'existing' || isOverridden) return [];
  const peers = (etcd.flag('initial-cluster') ?? '').matchAll(/([^,=]+)=([^,]+)/g);
  return Array.from(peers, ([, name = '', peerUrl = '']) => ({ name, peerUrl }));
}

/** The proxy variables are those that the pod has, and not those of whoever runs this command. */
function withOwnProxy(run: Run, input: StaticPodInput, component: ControlPlaneComponent): StaticPodInput {
  const configured = run.earlier.flatMap(({ cluster }) => cluster[SECTIONS[component]].extraEnvs ?? []);
  const own = (run.setUp.pods[component]?.container?.env ?? []).filter(
    ({ name }) => !configured.some((it) => it.name === name),
  );
  const proxyEnv = proxyEnvOf(Object.fromEntries(own.map(({ name, value }) => [name, value])));
  return { ...input, facts: { ...input.facts, proxyEnv } };
}

/** The manifest, and then the same as kubeadm would write it. */
function renderings(run: Run, component: StaticPodName, input: StaticPodInput): [FileArtifact, ...FileArtifact[]] {
  if (component === 'etcd') return [etcdManifest(input, initialPeersOf(run))];
  const manifest = controlPlaneManifest(component, withOwnProxy(run, input, component));
  const { extraArgs = [] } = input.cluster[SECTIONS[component]];
  const tuning = remainingFlags(POD_TUNING[component]?.flags ?? {}, extraArgs).map(spelled);
  const pod = podIn(manifest.path, manifest.content);
  for (const container of pod.spec?.containers ?? [])
    container.command &&= container.command.filter((word) => !tuning.includes(word));
  return [manifest, yamlFile(manifest.path, pod, manifest.mode)];
}

/** Unless its tag is set, etcd's version moves only in an upgrade, and only upwards. */
function withEtcdThatRuns({ setUp }: Run, cluster: ClusterSpec, mayRise: boolean): ClusterSpec {
  const { local } = cluster.etcd;
  const running = imageTagOf(setUp.pods.etcd?.container?.image);
  if (!local || local.imageTag || !running) return cluster;
  if (mayRise && isAtLeast(imageTagOf(imageOf(cluster, 'etcd')) ?? '', running)) return cluster;
  return { ...cluster, etcd: { local: { ...local, imageTag: running } } };
}

async function planManifest(run: Run, component: StaticPodName, input: StaticPodInput): Promise<ManifestPlan> {
  const { request, setUp, earlier, earlierPatches } = run;
  const render = (
    cluster: ClusterSpec,
    patches: readonly Patch[],
    mayRise = false,
  ): [FileArtifact, ...FileArtifact[]] =>
    renderings(run, component, { ...input, cluster: withEtcdThatRuns(run, cluster, mayRise), patches });
  const forms = render(run.cluster, run.patches, request.upgrade !== undefined);
  const [wanted] = forms;
  const { path } = wanted;
  const [onDisk] = await readTexts(run.host, [path]);
  const unpatched = containerIn(render(run.cluster, [])[0]);
  const staying = { path, onDisk, component, container: containerIn(wanted), unpatched };
  if (forms.some((form) => isCurrent(form, onDisk))) return { ...staying, digest: digestOf(onDisk ?? '') };
  const replacing = { ...staying, write: wanted, digest: digestOf(wanted.content) };
  const recorded = setUp.record?.files[path];
  if (onDisk === undefined || recorded === digestOf(onDisk)) return replacing;

  const clusters = earlier.flatMap((it) => [atVersion(it, run.from).cluster, it.cluster]);
  const bases = clusters.map((cluster) => render(cluster, earlierPatches));
  const others = clusters.flatMap((cluster) => [
    ...tolerantly(() => render(cluster, run.patches)),
    ...render(cluster, []),
  ]);
  if ([...bases.flat(), ...others].some((base) => isCurrent(base, onDisk)) || consentsTo(request, path))
    return replacing;

  const tidied = (text: string): string => toYaml(meaningOf(podIn(path, text)));
  const diffs = await Promise.all(bases.flat().map(({ content }) => textDiff(tidied(content), tidied(onDisk))));
  const isSecret = wanted.secret || setUp.pods[component]?.container?.env?.some(holdsCredential);
  const edit = { path, diff: isSecret ? undefined : diffs.reduce((a, b) => (b.length < a.length ? b : a)) };
  // With neither a record nor older settings to go by, the difference may be the very change that is asked for.
  const knowsOlder = earlier.some((it) => !isDeepStrictEqual(it, run.wanted));
  const isUnaffected = knowsOlder && bases.every(([base]) => base.content === wanted.content);
  if (recorded !== replacing.digest && !isUnaffected) return { ...replacing, edit };
  const message = `${path} was edited by hand. This change does not affect it, so it stays as it is.`;
  const hint = 'Move the edit into the config or a patch, or pass --overwrite-edits to undo it.';
  const warning = { rule: 'hand-edit', severity: 'warning', message, hint, evidence: diffLines(edit) } as const;
  return { ...staying, digest: replacing.digest, warning };
}

/** A patch that is meant for the new manifest need not fit an old one. */
function tolerantly(render: () => FileArtifact[]): FileArtifact[] {
  try {
    return render();
  } catch (error) {
    if (error instanceof KeelsonError) return [];
    throw error;
  }
}

/** Only its startup probe remembers how long `init` or `join` gave a pod to start. A patched one is no evidence of that. */
function withOwnTimeToStart(run: Run, input: StaticPodInput, component: StaticPodName): StaticPodInput {
  const { request, setUp, earlierPatches, patches } = run;
  if (nodeDocumentOf(request) || request.timeouts?.controlPlaneComponentHealthCheck) return input;
  const patched = [...earlierPatches, ...patches].filter(({ source }) => source.text.includes('startupProbe'));
  const witness = [component, ...CONTROL_PLANE_COMPONENTS].find((name) => !patched.some((it) => it.target === name));
  const { failureThreshold = 0, periodSeconds = 0 } = setUp.pods[witness ?? '']?.container?.startupProbe ?? {};
  const controlPlaneComponentHealthCheck = failureThreshold * periodSeconds * 1000;
  return controlPlaneComponentHealthCheck > 0 ? { ...input, timeouts: { controlPlaneComponentHealthCheck } } : input;
}

export async function planManifests(run: Run): Promise<ManifestPlan[]> {
  const input = await staticPodInputOf(run);
  const hasEtcd = run.cluster.etcd.local && run.setUp.pods.etcd && run.request.upgrade?.etcd !== false;
  const components = [...(hasEtcd ? ['etcd' as const] : []), ...CONTROL_PLANE_COMPONENTS];
  return Promise.all(components.map((it) => planManifest(run, it, withOwnTimeToStart(run, input, it))));
}
