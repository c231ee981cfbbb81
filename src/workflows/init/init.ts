import { readApiAccess } from '../../clients/api-access.ts';
import { KubeClient } from '../../clients/kubernetes.ts';
import { clusterSpecOf, CONTROL_PLANE_TAINT, timeoutsOf } from '../../config/defaults.ts';
import { requireControlPlaneOs } from '../../config/node-spec.ts';
import type { Documents, InitConfiguration } from '../../config/types.ts';
import { withDefaults } from '../../config/values.ts';
import { failure, KeelsonError } from '../../findings/errors.ts';
import type { Operation } from '../../findings/progress.ts';
import type { Host } from '../../hosts/host.ts';
import { keyMaker } from '../../pki/keys.ts';
import { generateCertificateKey } from '../../pki/shared-certificates.ts';
import { layoutOf } from '../../platform/layout.ts';
import { CLUSTER_PHASES, initPhases } from '../../releases/phases.ts';
import type { ApiObject } from '../../render/artifact.ts';
import { completeToken, type CompleteToken } from '../../render/bootstrap-token.ts';
import { clusterKubeletConfigOf } from '../../render/kubelet/config.ts';
import { administratorAccess, isReady, LazyClients } from '../node/api-server.ts';
import { URGENT_KEYS, prepareKeys } from '../node/credentials.ts';
import { finishRecord, recordedNode, refuseChangedSettings, visitNode, type Visit } from '../node/lifecycle.ts';
import { endpointOf, findsOtherStaticPods, nodeSpecOf, readPatches } from '../node/observe.ts';
import { digestOf, readRecord, type NodeRecord, type NodeSettings } from '../node/record.ts';
import { renderEverything } from '../node/trial-render.ts';
import { kubernetesVersionFor } from '../node/version.ts';
import { readSetUp } from '../rollout/set-up.ts';
import { checkSelection, extended, isSelected, runSteps } from '../steps.ts';
import { overStoredConfig } from '../stored-cluster.ts';
import { addonObjects, type Addon } from './addons.ts';
import { comparedWith, joinDetailsOf, liveTokens } from './cluster-objects.ts';
import type { InitRequest, InitRun, JoinDetails } from './run.ts';
import { initWorkflow } from './steps.ts';

export interface InitResult {
  /** `unchanged`: the node was already set up with these settings. */
  readonly outcome: 'done' | 'unchanged' | 'dry-run';
  readonly node: string;
  readonly kubernetesVersion: string;
  /** Whether more control planes can join. */
  readonly hasSharedEndpoint: boolean;
  /** The tokens and the certificate key that this run put in the cluster, or that are still valid there. */
  readonly tokens: readonly string[];
  readonly certificateKey?: string;
  readonly join?: JoinDetails;
}

/** Tokens that were made up for an earlier run are kept, so that a join command that it printed still works. */
function tokensOf({ init }: Documents, earlier: NodeRecord | undefined): CompleteToken[] {
  const given = init?.bootstrapTokens?.length ? init.bootstrapTokens : [{}];
  return given.map((token, index) => completeToken({ ...token, token: token.token || earlier?.tokens?.[index] }));
}

/** What the cluster does not store of this control plane, whichever tool set it up. */
async function ownSettings({ changes: { host }, facts }: Visit, { signal }: Operation): Promise<Partial<NodeSettings>> {
  try {
    const own = facts.isRoot && ((await readRecord(host))?.settings ?? (await readSetUp(host, facts.hostname, signal)));
    return own && own.endpoint ? own : {};
  } catch (error) {
    // A phase may be run from a machine that is no node, or to mend a broken one.
    if (error instanceof KeelsonError) return {};
    throw error;
  }
}

async function prepare(
  request: InitRequest,
  visit: Visit,
  clients: LazyClients,
  operation: Operation,
): Promise<InitRun> {
  const { changes, facts, record: earlier } = visit;
  const { host } = changes;
  const { only, uploadCerts = false, locate } = request;
  const usesCluster =
    request.overStoredConfig && [...CLUSTER_PHASES, 'show-join-command'].includes(only?.split('/')[0] ?? '');
  const own = usesCluster ? await ownSettings(visit, operation) : {};
  const init: InitConfiguration = withDefaults(request.documents.init, {
    localAPIEndpoint: own.endpoint,
    nodeRegistration: own.node,
  });
  const layout = layoutOf(host.dialect);
  const timeouts = timeoutsOf(init.timeouts);
  const endpoint = endpointOf(facts, init.localAPIEndpoint);
  const api = clients.add(async () => {
    const access = request.kubeconfig
      ? await readApiAccess(host, host.dialect.path(request.kubeconfig))
      : await administratorAccess(host, only === undefined ? endpoint : undefined);
    return new KubeClient(host, access, operation, only === undefined ? timeouts.kubernetesAPICall : 5000);
  });
  const storing = usesCluster && (await comparedWith({ api, changes }));
  const documents = storing ? await overStoredConfig(storing, request.documents) : request.documents;
  const [version, folderPatches, hasOtherStaticPods] = await Promise.all([
    kubernetesVersionFor(host, documents.cluster?.kubernetesVersion),
    readPatches(host, init.patches?.directory),
    findsOtherStaticPods(host),
  ]);
  const cluster = clusterSpecOf({ ...documents.cluster, kubernetesVersion: version }, version);
  const node = nodeSpecOf(host, facts, init.nodeRegistration, [CONTROL_PLANE_TAINT]);
  const patches = [...(init.patches?.directory ? folderPatches : (own.patches ?? [])), ...(request.patches ?? [])];
  const tokens = tokensOf(documents, earlier);
  const asked = {
    skipPhases: init.skipPhases ?? [],
    uploadCerts,
    certificateKey: init.certificateKey && digestOf(init.certificateKey),
    bootstrapTokens: tokens.map((it) => ({ ...it, token: digestOf(it.token) })),
  };
  const settings = {
    node: recordedNode(node),
    endpoint,
    cluster,
    kubelet: documents.kubelet,
    kubeProxy: documents.kubeProxy,
    patches,
    run: asked,
  };
  return {
    changes,
    host,
    layout,
    facts,
    cluster,
    node,
    endpoint,
    patches,
    timeouts,
    locate,
    api,
    tokens,
    kubeletConfig: clusterKubeletConfigOf(cluster, documents.kubelet),
    selection: { only, skip: init.skipPhases },
    resuming: earlier?.role === 'init' && !earlier.finished,
    earlierName: earlier?.settings.node.name,
    evidence: { since: new Date() },
    keys: request.keys ?? keyMaker(cluster.encryptionAlgorithm),
    record: { role: 'init', finished: false, settings, tokens: tokens.map(({ token }) => token), files: {} },
    certificateKey: uploadCerts ? init.certificateKey || generateCertificateKey() : undefined,
    kubeconfigDir: request.kubeconfigDir ? host.dialect.path(request.kubeconfigDir) : layout.kubernetesDir,
    givenKubelet: documents.kubelet,
    givenKubeProxy: documents.kubeProxy,
    hasOtherStaticPods,
    defersKeys: !hasOtherStaticPods && !init.skipPhases?.some((phase) => /^(certs|kubeconfig)/.test(phase)),
    onJoinable: request.onJoinable,
  };
}

async function resultOf(run: InitRun, outcome: InitResult['outcome']): Promise<InitResult> {
  const { node, cluster, selection } = run;
  return {
    outcome,
    node: node.name,
    kubernetesVersion: cluster.kubernetesVersion,
    hasSharedEndpoint: Boolean(cluster.controlPlaneEndpoint),
    tokens: isSelected('bootstrap-token', selection) ? run.tokens.map(({ token }) => token) : [],
    certificateKey: isSelected('upload-certs', selection) ? run.certificateKey : undefined,
    join: isSelected('show-join-command', selection) ? await joinDetailsOf(run) : undefined,
  };
}

async function confirmFinished(run: InitRun, earlier: NodeRecord, givenKey: string | undefined): Promise<InitResult> {
  await refuseChangedSettings(earlier, run.record);
  if (!(await isReady(await run.api()))) {
    throw failure(
      'already-set-up',
      'This node is already set up, but its API server is not ready.',
      'Run "keelson doctor" to see why.',
    );
  }
  return resultOf(
    { ...run, tokens: await liveTokens(run), certificateKey: run.certificateKey && givenKey },
    'unchanged',
  );
}

function withInitRun<T>(
  host: Host,
  request: InitRequest,
  operation: Operation,
  work: (run: InitRun, visit: Visit) => Promise<T> | T,
): Promise<T> {
  const { only, documents } = request;
  requireControlPlaneOs(host.dialect);
  checkSelection(initPhases, { only, skip: documents.init?.skipPhases });
  return visitNode(host, { dryRun: documents.init?.dryRun, only }, operation, async (visit) => {
    const clients = new LazyClients();
    let run: InitRun | undefined;
    try {
      run = await prepare(request, visit, clients, operation);
      return await work(run, visit);
    } finally {
      run?.keys.discard();
      await clients.close();
    }
  });
}

/** Makes a node the first control plane of a new cluster, or finishes doing so. */
export function init(host: Host, request: InitRequest, operation: Operation): Promise<InitResult> {
  return withInitRun(host, request, operation, async (run, { record: earlier }) => {
    if (earlier?.finished) return confirmFinished(run, earlier, request.documents.init?.certificateKey);
    const isWhole = request.only === undefined;
    if (isWhole) {
      if (run.facts.isRoot) await prepareKeys(run, URGENT_KEYS);
      await renderEverything(run);
      for (const addon of ['coredns', 'kube-proxy'] as const) addonObjects(run, addon);
    }
    await runSteps(extended(initWorkflow, request.moreSteps), run, run.selection, operation);
    if (isWhole) await finishRecord(run, run.record);
    const tokens = request.only === 'show-join-command' ? await liveTokens(run) : run.tokens;
    return resultOf({ ...run, tokens }, run.changes.dryRun ? 'dry-run' : 'done');
  });
}

/** What `init` would install for an add-on. */
export function renderAddon(
  host: Host,
  request: InitRequest,
  addon: Addon,
  operation: Operation,
): Promise<ApiObject[]> {
  const documents = { ...request.documents, init: { ...request.documents.init, dryRun: true } };
  return withInitRun(host, { ...request, documents, overStoredConfig: false }, operation, (run) =>
    addonObjects(run, addon),
  );
}
