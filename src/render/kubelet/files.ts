import { imageOf } from '../../config/images.ts';
import { applyPatches } from '../../config/patches/apply.ts';
import type { Patch } from '../../config/patches/parse.ts';
import type { ClusterSpec, NodeSpec } from '../../config/spec.ts';
import type { Argument, KubeletConfiguration, Taint } from '../../config/types.ts';
import { failure } from '../../findings/errors.ts';
import type { Dialect, NodeOs } from '../../platform/dialect.ts';
import { layoutOf } from '../../platform/layout.ts';
import { gateEnabled, releaseOf } from '../../releases/release.ts';
import type { FileArtifact } from '../artifact.ts';
import { commandFlags } from '../flags.ts';
import { taintsOver } from '../objects/node.ts';
import { yamlFile } from '../yaml-file.ts';
import { linuxKubelet } from './linux.ts';
import type { Adapted, KubeletSystem } from './system.ts';
import { windowsKubelet } from './windows.ts';

export interface KubeletInput {
  readonly dialect: Dialect;
  readonly cluster: ClusterSpec;
  readonly node: NodeSpec;
  /** The cluster's: from `clusterKubeletConfigOf` for the first node, and from `kubelet-config` for the others. */
  readonly config: KubeletConfiguration;
  readonly patches: readonly Patch[];
  /** systemd-resolved is running, so `/etc/resolv.conf` names a stub that pods cannot reach. */
  readonly systemdResolved: boolean;
  /** The kubelet registers with the node's taints. kubeadm does so on workers, and taints control planes later. */
  readonly registerTaints: boolean;
}

const systems: Record<NodeOs, KubeletSystem> = { linux: linuxKubelet, windows: windowsKubelet };

/** One node's config and flags, and what its OS made different in them. */
export function nodeKubeletOf(input: KubeletInput): Omit<Adapted, 'extraArgs'> & { readonly flags: string[] } {
  const { extraArgs, ...adapted } = systems[input.dialect.os].adapt(input, (config) => patchedConfig(input, config));
  return { ...adapted, flags: kubeletFlags(input, adapted.config, extraArgs) };
}

/** `config.yaml`, `kubeadm-flags.env` and, where the cluster keeps CRI sockets on its nodes, `instance-config.yaml`. */
export function kubeletFiles(input: KubeletInput): FileArtifact[] {
  const layout = layoutOf(input.dialect);
  const { config, flags } = nodeKubeletOf(input);
  const instance = isSocketInConfig(input.cluster) ? { containerRuntimeEndpoint: input.node.criSocket } : undefined;
  return [
    yamlFile(layout.kubeletConfig, { ...config, ...instance }, 0o644),
    ...(instance ? [yamlFile(layout.kubeletInstanceConfig, instance, 0o644)] : []),
    { path: layout.kubeletFlags, content: systems[input.dialect.os].flagsFileText(flags), mode: 0o644 },
  ];
}

export function kubeletServiceFiles(input: KubeletInput): FileArtifact[] {
  return systems[input.dialect.os].serviceFiles(input, nodeKubeletOf(input).flags);
}

function isSocketInConfig(cluster: ClusterSpec): boolean {
  return gateEnabled(cluster, 'NodeLocalCRISocket');
}

function patchedConfig({ node, patches }: KubeletInput, config: KubeletConfiguration): KubeletConfiguration {
  const patched = applyPatches('kubeletconfiguration', config, patches);
  const socket = patched.containerRuntimeEndpoint;
  if (socket && socket !== config.containerRuntimeEndpoint && socket !== node.criSocket) {
    throw failure(
      'patch-overridden',
      `A kubeletconfiguration patch sets containerRuntimeEndpoint, but this node's CRI socket, ${node.criSocket}, would replace it.`,
      'Take it out of the patch, and set nodeRegistration.criSocket or --cri-socket.',
    );
  }
  return patched;
}

function kubeletFlags(
  { cluster, node, registerTaints }: KubeletInput,
  config: KubeletConfiguration,
  extraArgs: readonly Argument[],
): string[] {
  // The flag replaces the config's list, so it has to carry that too.
  const taints =
    registerTaints && node.taints.length > 0 ? taintsOver(config.registerWithTaints ?? [], node.taints) : [];
  const release = releaseOf(cluster.kubernetesVersion);
  const defaults = {
    'container-runtime-endpoint': isSocketInConfig(cluster) ? undefined : node.criSocket,
    'hostname-override': node.name === node.hostname ? undefined : node.name,
    'pod-infra-container-image': release.kubeletDroppedPauseImageFlag ? undefined : imageOf(cluster, 'pause'),
    'register-with-taints': taints.map(spelledTaint).join(',') || undefined,
  };
  return commandFlags(defaults, extraArgs, release.extraArgsKeepTheirOrder);
}

function spelledTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}
