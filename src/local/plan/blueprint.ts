import { resolve } from 'node:path';
import { checkConfig, type Checked } from '../../check/check.ts';
import type { Trees } from '../../config/document-types.ts';
import { patchesOf, type KindPatch } from '../../config/kind/patches.ts';
import { readConfigFile } from '../../config/read.ts';
import { childOf, itemsOf, valueOf, type Node } from '../../config/tree.ts';
import type { KindCluster, KindNode } from '../../config/types.ts';
import { failure, refuseErrors } from '../../findings/errors.ts';
import type { Finding } from '../../findings/finding.ts';
import { defaultClusterName, defaultKindName, freeNodeName } from '../names.ts';
import type { NodeRequest } from '../placement.ts';
import { checkClusterName } from '../state.ts';
import { nodeLimit } from '../subnets.ts';
import { treesFor } from './documents.ts';
import { pairsText } from './generated.ts';
import { minorIn, withSettledRelease } from './release.ts';
import type { ClusterRequest, ClusterSettings } from './request.ts';

export interface NodeBlueprint extends Omit<NodeRequest, 'image' | 'files'> {
  readonly image?: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly patches: readonly KindPatch[];
}

/** A request with its config read and checked. */
export interface Blueprint {
  readonly name: string;
  readonly asKind: boolean;
  /** With the feature gates of the request merged in. */
  readonly kind: KindCluster;
  readonly kindTree?: Node;
  readonly nodes: readonly NodeBlueprint[];
  /** For every node, before its own. */
  readonly patches: readonly KindPatch[];
  /** Merged over the patched documents, in order. */
  readonly overlays: readonly Trees[];
  readonly flagsSetProxy: boolean;
  readonly warnings: readonly Finding[];
  /** Such as `1.33`, where a ClusterConfiguration names a release. */
  readonly minorInFile?: string;
}

const unchecked: Checked = { trees: {}, findings: [] };
// The generated kubelet config allows swap.
const silenced = ['swap-still-refused'];
const haControlPlanes = 3;

function checkFile({ settings: { config }, asKind }: ClusterRequest, kubernetesVersion?: string): Checked {
  if (!config) return unchecked;
  const file = readConfigFile(config);
  const isKinds = asKind || file.documents.some(({ type }) => type.name === 'kind');
  return checkConfig(config, { reader: isKinds ? 'create' : 'init', kubernetesVersion, silenced }, file);
}

function countedNodes({ nodes, highlyAvailable }: ClusterSettings): KindNode[] {
  const planes = highlyAvailable ? haControlPlanes : 1;
  const count = nodes ?? planes;
  if (count < planes || count > nodeLimit) {
    const message = `A ${highlyAvailable ? 'highly available' : 'local'} cluster has from ${planes} to ${nodeLimit} nodes, not ${count}.`;
    throw failure('limit', message, 'Change --nodes.');
  }
  return Array.from({ length: count }, (_, index) => ({ role: index < planes ? 'control-plane' : 'worker' }));
}

function listedNodes(kind: KindCluster, settings: ClusterSettings): KindNode[] {
  if (!kind.nodes?.length) return countedNodes(settings);
  if (settings.nodes !== undefined || settings.highlyAvailable) {
    throw failure('usage', 'The config lists its nodes, so --nodes and --ha contradict it.', 'Give only one of them.');
  }
  if (kind.nodes.length <= nodeLimit) return kind.nodes;
  throw failure('limit', `A local cluster has at most ${nodeLimit} nodes, not ${kind.nodes.length}.`, 'List fewer.');
}

/** A node with nothing but what the settings give to all. */
export function plainNode(name: string, role: NodeBlueprint['role'], settings: ClusterSettings): NodeBlueprint {
  const { image, cpus, memoryBytes, mounts } = settings;
  return { name, role, image, cpus, memoryBytes, mounts, labels: {}, patches: [] };
}

function nodesOf(name: string, kind: KindCluster, tree: Node | undefined, settings: ClusterSettings): NodeBlueprint[] {
  const nodes: NodeBlueprint[] = [];
  for (const [index, given] of listedNodes(kind, settings).entries()) {
    const role = given.role || 'control-plane';
    const isFounder = role === 'control-plane' && !nodes.some((node) => node.role === role);
    const mounts = (given.extraMounts ?? []).map(({ hostPath = '', containerPath = '', ...options }) => ({
      ...options,
      hostPath: resolve(hostPath),
      containerPath,
    }));
    const ports = (given.extraPortMappings ?? []).map(({ containerPort = 0, hostPort, listenAddress, protocol }) => ({
      containerPort,
      hostPort,
      listenAddress: listenAddress || (kind.networking?.ipFamily === 'ipv6' ? '::' : undefined),
      protocol: (protocol?.toUpperCase() || 'TCP') as 'TCP' | 'UDP' | 'SCTP',
    }));
    nodes.push({
      ...plainNode(freeNodeName(name, role, nodes), role, settings),
      image: settings.image || given.image || undefined,
      mounts: [...mounts, ...(settings.mounts ?? [])],
      ports: [...ports, ...((isFounder && settings.ports) || [])],
      labels: given.labels ?? {},
      patches: patchesOf(itemsOf(childOf(tree, 'nodes'))[index], []),
    });
  }
  return nodes;
}

/** They are laid over the file too, since a flag counts before it. */
function gatesOverlay({ featureGates }: ClusterSettings, { networking }: KindCluster): Trees {
  if (!featureGates) return {};
  const component = { extraArgs: [{ name: 'feature-gates', value: pairsText(featureGates) }] };
  return treesFor({
    cluster: { apiServer: component, controllerManager: component, scheduler: component },
    kubelet: { featureGates },
    kubeProxy: networking?.kubeProxyMode === 'none' ? undefined : { featureGates },
  });
}

/** Does no I/O. Any error in the config or the overrides throws. Without a version, less of them is certain. */
export function blueprintOf(request: ClusterRequest, kubernetesVersion?: string): Blueprint {
  const { settings, asKind = false } = request;
  const { overrides } = settings;
  const file = checkFile(request, kubernetesVersion);
  const flags = overrides
    ? checkConfig(undefined, { reader: 'init', overrides, kubernetesVersion, silenced })
    : unchecked;
  // A kubelet flag is in both the init and the join document.
  const warnings = [...file.findings, ...new Map(flags.findings.map((it) => [it.message, it])).values()];
  refuseErrors(warnings);
  const { kind: kindTree, ...documents } = file.trees;
  const given = ((kindTree && valueOf(kindTree)) ?? {}) as KindCluster;
  const name = request.name ?? (given.name || request.defaultName || (asKind ? defaultKindName : defaultClusterName));
  checkClusterName(name);
  return {
    ...{ name, asKind, kindTree, warnings },
    kind: { ...given, featureGates: { ...given.featureGates, ...settings.featureGates } },
    nodes: nodesOf(name, given, kindTree, settings),
    patches: patchesOf(kindTree, []),
    overlays: [
      withSettledRelease(documents, settings.kubernetesVersion, kubernetesVersion),
      gatesOverlay(settings, given),
      flags.trees,
    ],
    flagsSetProxy: overrides?.kubeProxy !== undefined,
    minorInFile: minorIn(documents),
  };
}

/** The node that runs `init`. */
export function founderOf<N extends Pick<NodeBlueprint, 'role'>>(nodes: readonly N[]): N {
  const founder = nodes.find(({ role }) => role === 'control-plane');
  if (founder) return founder;
  throw failure('kind-setting', 'A cluster needs a control plane.', 'Give one node the role control-plane.');
}
