import { locatorOf } from '../check/load.ts';
import type { Operation } from '../findings/progress.ts';
import { bringUp } from '../fleet/bring-up.ts';
import type { Member } from '../fleet/member.ts';
import { warn } from '../workflows/warn.ts';
import { addOnSteps } from './add-ons.ts';
import { removeCluster } from './delete.ts';
import { apiServerUrl } from './endpoints.ts';
import { createHosts, runningHosts, type BootingNode, type HostsRequest } from './hosts.ts';
import { putContext } from './kubeconfig/export.ts';
import { nodeStopped } from './node-boot.ts';
import { prepareImage, type BootImage } from './node-image.ts';
import { blueprintOf, founderOf, type Blueprint, type NodeBlueprint } from './plan/blueprint.ts';
import { patchedContainerdConfig } from './plan/containerd.ts';
import type { NodePlan } from './plan/documents.ts';
import type { Site } from './plan/generated.ts';
import { planNodes, rehearse, shownConfig } from './plan/rehearsal.ts';
import type { ClusterRequest } from './plan/request.ts';
import { remember, type Remembered } from './remembered.ts';
import { existingCluster } from './running.ts';
import { runtimeFiles } from './runtime-files.ts';
import { loadCluster, saveCluster, type DriverName, type LocalCluster } from './state.ts';

interface Chosen {
  readonly driver: DriverName;
  readonly nodes: readonly NodeBlueprint[];
  readonly context: string;
  readonly kubeconfig: string;
}

/** By the reference that a node names, if it names one. */
type Images = ReadonlyMap<string | undefined, BootImage>;

export function siteOf(cluster: LocalCluster, image: Site['image']): Site {
  return { ...cluster, image, apiHost: new URL(apiServerUrl(cluster)).hostname.replace(/[[\]]/g, '') };
}

/** Pairs each plan with its host, and shows its config from `-v 2` up. */
export function membersOf(plans: readonly NodePlan[], hosts: readonly BootingNode[], { report }: Operation): Member[] {
  return plans.flatMap((plan) => {
    const { member } = plan;
    report({
      type: 'detail',
      level: 2,
      node: member.name,
      // Nearly always unread, and slow to write.
      get message() {
        return `Its config:\n${shownConfig(plan)}`;
      },
    });
    return hosts.filter(({ name }) => name === member.name).map(({ host }) => ({ ...member, host }));
  });
}

function hostsRequestOf(
  { settings }: ClusterRequest,
  blueprint: Blueprint,
  { driver, context }: Chosen,
  [image, images]: [BootImage, Images],
): HostsRequest {
  const { name, kindTree, kind } = blueprint;
  const { networking = {} } = kind;
  const { isolated = false, config, overrides, featureGates } = settings;
  // There is nothing to refuse in a plain request.
  const subnets = (config ?? overrides ?? featureGates) && rehearse(blueprint, { driver, image }).subnets;
  const nodes = blueprint.nodes.map((node) => {
    const own = images.get(node.image) ?? image;
    const patched = patchedContainerdConfig(own.containerdConfig, kindTree);
    return {
      ...node,
      image: own,
      files: runtimeFiles(patched === own.containerdConfig ? undefined : patched, isolated),
    };
  });
  return {
    ...{ name, driver, context, image, isolated, nodes, subnets },
    kubernetesVersion: image.kubernetesVersion,
    ipv6: subnets?.services?.includes(':'),
    dnsSearch: networking.dnsSearch,
    apiServer: { address: networking.apiServerAddress, port: networking.apiServerPort },
  };
}

function rememberedOf({ settings }: ClusterRequest, { asKind, kind }: Blueprint, image: BootImage): Remembered {
  const podNetwork = kind.networking?.disableDefaultCNI ? 'none' : image.cniManifest ? 'image' : 'routed';
  return { asKind, settings, podNetwork, provisions: !image.storageManifest };
}

/** Whatever was under way on a node that died fails in its own words, and the death is the cause. */
async function deathAmong(name: string, booted: readonly BootingNode[]): Promise<Error | undefined> {
  const cluster = await existingCluster(name);
  const running = await runningHosts(cluster);
  const dead = booted.find((node) => !running.has(node.name));
  return dead && nodeStopped(cluster, dead);
}

/** For a caller that holds the lock of a name that is free. */
export async function create(request: ClusterRequest, chosen: Chosen, operation: Operation): Promise<LocalCluster> {
  const { kubernetesVersion } = request.settings;
  const prepare = (reference?: string): Promise<BootImage> =>
    prepareImage(chosen.driver, { reference, kubernetesVersion }, operation);
  const founderImage = founderOf(chosen.nodes).image;
  const image = await prepare(founderImage);
  const images = new Map([[founderImage, image]]);
  for (const node of chosen.nodes) images.set(node.image, images.get(node.image) ?? (await prepare(node.image)));

  const blueprint = blueprintOf(request, image.kubernetesVersion);
  for (const finding of blueprint.warnings) operation.report({ type: 'finding', finding });
  const hostsRequest = hostsRequestOf(request, blueprint, chosen, [image, images]);
  const remembered = rememberedOf(request, blueprint, image);
  const { name } = blueprint;
  let booting: BootingNode[] = [];
  try {
    const made = await createHosts(hostsRequest, operation);
    booting = made.nodes;
    const plans = planNodes(blueprint, siteOf(made.cluster, image));
    const [{ documents, trees }] = plans;
    const timeouts = documents.init?.timeouts;
    await remember(name, { ...remembered, timeouts });
    const hosts = membersOf(plans, booting, operation);
    const podNetwork = remembered.podNetwork === 'routed' ? 'routed' : 'none';
    const moreSteps = addOnSteps(remembered, image);
    const fleet = { hosts, documents, podNetwork, moreSteps, locate: locatorOf(trees) } as const;
    const { adminKubeconfig } = await bringUp(fleet, operation);
    const expected = { hasPodNetwork: true, timeouts };
    if (remembered.podNetwork === 'image')
      await (await import('./restart.ts')).untilWorking(made.cluster, expected, operation);
    const exported = await putContext(made.cluster, chosen.kubeconfig, { adminKubeconfig }, operation);
    const cluster: LocalCluster = { ...exported, phase: 'created' };
    operation.signal.throwIfAborted();
    await saveCluster(cluster);
    return cluster;
  } catch (error) {
    const boots = await Promise.allSettled(booting.map(({ host }) => host));
    const booted = booting.filter((_, index) => boots[index]?.status === 'fulfilled');
    const death = await deathAmong(name, booted).catch(() => undefined);
    const hint = `See "keelson doctor --name ${name}" or "keelson export logs --name ${name}", and then delete it.`;
    if (request.retain && (await loadCluster(name)))
      warn(operation, 'retained', `The nodes of ${name} were kept.`, hint);
    else await removeCluster(name, operation.report);
    throw death ?? error;
  }
}
