import { loadConfig } from '../../check/load.ts';
import { redact } from '../../diagnose/redact.ts';
import type { Documents } from '../../config/types.ts';
import { toYaml } from '../../config/yaml-writer.ts';
import { failure } from '../../findings/errors.ts';
import { releaseOf } from '../../releases/release.ts';
import { isSelected } from '../../workflows/steps.ts';
import { chooseSubnets, nodeAddressIn } from '../subnets.ts';
import { founderOf, type Blueprint, type NodeBlueprint } from './blueprint.ts';
import { planNode, registeredName, type NodePlan } from './documents.ts';
import type { Site } from './generated.ts';

type Subnets = Partial<Site['subnets']>;

const ipv6Subnets = { pods: 'fd00:10:244::/56', services: 'fd00:10:96::/112' };

/** The founder comes first. */
export function planNodes(blueprint: Blueprint, site: Site): [NodePlan, ...NodePlan[]] {
  const founder = founderOf(blueprint.nodes);
  const others = blueprint.nodes.filter((node) => node !== founder);
  return [planNode(blueprint, founder, site, true), ...others.map((node) => planNode(blueprint, node, site, false))];
}

/** The subnets that the config asks for. For the others, those that are free on the machine are taken. */
function askedSubnets({ kind: { networking = {} } }: Blueprint, usual: Site['subnets']): Subnets {
  const byFamily = (of: keyof Subnets): string | undefined =>
    ({ ipv4: undefined, ipv6: ipv6Subnets[of], dual: `${usual[of]},${ipv6Subnets[of]}` })[
      networking.ipFamily ?? 'ipv4'
    ];
  return { pods: networking.podSubnet || byFamily('pods'), services: networking.serviceSubnet || byFamily('services') };
}

function refuseNamesakes(plans: readonly NodePlan[]): void {
  const names = plans.map(({ member }) => registeredName(member));
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (!twice) return;
  const hint = "Set nodeRegistration.name in each node's own patch, or nowhere.";
  throw failure('patch', `Two nodes would register as ${twice}.`, hint);
}

/** Plans a node that is added later, so that it is refused before it boots. `taken` are the names of the Node objects. */
export function rehearseAdded(blueprint: Blueprint, node: NodeBlueprint, site: Site, taken: readonly unknown[]): void {
  const name = registeredName(planNode(blueprint, node, site, false).member);
  // A Node object of its own name can only be what an earlier node left.
  if (name === node.name || !taken.includes(name)) return;
  const message = `The cluster's config would have ${node.name} register as ${name}, which another node does.`;
  throw failure(
    'patch',
    message,
    'Delete that node first, or make a cluster whose JoinConfiguration has no nodeRegistration.name.',
  );
}

function refuseIdleProxyFlags({ flagsSetProxy }: Blueprint, { cluster, init }: Documents): void {
  const runs = !cluster?.proxy?.disabled && isSelected('addon/kube-proxy', { skip: init?.skipPhases });
  if (runs || !flagsSetProxy) return;
  const message = 'kube-proxy is turned off, so --extra-config for it would be ignored.';
  throw failure('usage', message, 'Leave that out, or turn kube-proxy on.');
}

/**
 * Plans every node on an imagined network, so that whatever would be refused is refused before a node boots.
 * It also tells which subnets the real network must have, since a patch may set them.
 */
export function rehearse(
  blueprint: Blueprint,
  facts: Pick<Site, 'driver' | 'image'>,
): { plans: NodePlan[]; subnets: Subnets } {
  // It refuses a release that keelson does not know.
  releaseOf(facts.image.kubernetesVersion);
  const usual = chooseSubnets([]);
  const asked = askedSubnets(blueprint, usual);
  const subnets = { pods: asked.pods ?? usual.pods, services: asked.services ?? usual.services };
  const placed = (name: string, index: number): Site['nodes'][number] => ({
    name,
    address: nodeAddressIn(usual.nodes, index),
    ipv6Address: nodeAddressIn('fd6b::/64', index),
  });
  const nodes = blueprint.nodes.map(({ name }, index) => placed(name, index));
  const isShared = blueprint.nodes.filter(({ role }) => role === 'control-plane').length > 1;
  const loadBalancer = isShared ? placed('load-balancer', nodes.length) : undefined;
  const site = { ...facts, subnets, nodes, loadBalancer, apiHost: '127.0.0.1' };
  const plans = planNodes(blueprint, site);
  refuseNamesakes(plans);
  const { documents } = plans[0];
  loadConfig(undefined, { reader: 'init', overrides: documents });
  refuseIdleProxyFlags(blueprint, documents);
  const { podSubnet, serviceSubnet } = documents.cluster?.networking ?? {};
  // A subnet that stays the same on another network was asked for, though it be the usual one.
  const other = chooseSubnets([usual.pods, usual.services]);
  const moved = { pods: asked.pods ?? other.pods, services: asked.services ?? other.services };
  const there = planNode(blueprint, founderOf(blueprint.nodes), { ...site, subnets: moved }, true).documents.cluster;
  return {
    plans,
    subnets: {
      pods: podSubnet === there?.networking?.podSubnet ? podSubnet : undefined,
      services: serviceSubnet === there?.networking?.serviceSubnet ? serviceSubnet : undefined,
    },
  };
}

/** A node's config as YAML, with secrets hidden. */
export function shownConfig({ documents, member: { patches = [] } }: NodePlan): string {
  const own = patches.map(({ source }) => `# Merged into this node's KubeletConfiguration\n${source.text}`);
  return redact([...Object.values(documents).map(toYaml), ...own].join('---\n'));
}
