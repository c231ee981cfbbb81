import { isDeepStrictEqual } from 'node:util';
import { emptyDocument, isArgumentsKey, overlaid } from '../../config/convert.ts';
import { documentTypes, type DocumentName, type Trees } from '../../config/document-types.ts';
import { withKindPatches } from '../../config/kind/apply.ts';
import { checksKey, mergedOver, partOf, withChecksOf, withPairsOf } from '../../config/overlay.ts';
import type { Patch } from '../../config/patches/parse.ts';
import { refusal } from '../../config/patches/refusal.ts';
import { documentsOf } from '../../config/read.ts';
import { childOf, itemsOf, merged, nodeOf, valueOf, withChild, type MapNode, type Node } from '../../config/tree.ts';
import type { Documents } from '../../config/types.ts';
import { isMapping } from '../../config/values.ts';
import { toYaml } from '../../config/yaml-writer.ts';
import type { Member } from '../../fleet/member.ts';
import type { Blueprint, NodeBlueprint } from './blueprint.ts';
import { addressesOf, generatedDocuments, type Site } from './generated.ts';

/** One node's config: `init` and the cluster's documents for the founder, and `join` for the others. */
export interface NodePlan {
  readonly member: Omit<Member, 'host'>;
  readonly trees: Trees;
  readonly documents: Documents;
}

/** The network and the other nodes are made for these values. */
const fixedSettings: readonly (readonly [DocumentName, ...string[]])[] = [
  ['init', 'localAPIEndpoint'],
  ['join', 'controlPlane'],
  ['join', 'discovery'],
];

export function treesFor(documents: Documents): Trees {
  const entries = documentTypes.flatMap((type) => {
    const value = type.name !== 'kind' && documents[type.name];
    return value ? [[type.name, merged(emptyDocument(type), nodeOf(value, type.kind))] as const] : [];
  });
  return Object.fromEntries(entries);
}

function refuseChanges(generated: Trees, patched: Trees): void {
  for (const dryRun of [patched.init, patched.join].map((it) => childOf(it, 'dryRun'))) {
    if (dryRun && valueOf(dryRun) === true)
      throw refusal(dryRun, 'dryRun would still boot the nodes of a local cluster.', 'Remove it, and pass --dry-run.');
  }
  for (const [name, ...path] of fixedSettings) {
    const [before, after] = [generated, patched].map((trees) => childOf(trees[name], ...path));
    if (!after || isDeepStrictEqual(valueOf(after), before ? valueOf(before) : {})) continue;
    const hint =
      'Remove it. To choose where this machine reaches the API, set networking.apiServerAddress and apiServerPort.';
    throw refusal(after, `In a local cluster keelson sets ${path.join('.')}, so this cannot apply.`, hint);
  }
}

/** A patch's list adds to that of a field, where kind would drop the field's. An argument that stayed empty goes. */
function settled(node: Node, generated: Node | undefined): Node {
  if (node.type !== 'map') return node;
  const entries = node.entries.map(([key, child]): [string, Node] => {
    const own = childOf(generated, key);
    if (child.type !== 'list') return [key, settled(child, own)];
    if (key === checksKey) return [key, { ...child, items: withChecksOf(itemsOf(own), child.items) }];
    if (!isArgumentsKey(key)) return [key, child];
    const blanks = itemsOf(own).flatMap((it) => (partOf(it, 'value') ? [] : partOf(it, 'name')));
    const items = child.items.filter((it) => partOf(it, 'value') || !blanks.includes(partOf(it, 'name')));
    return [key, { ...child, items: withPairsOf(itemsOf(own), items) }];
  });
  return { ...node, entries };
}

/** The tag of the image's etcd is no reason to refuse an external one. */
function withOneEtcd(trees: Trees, generated: Trees): Trees {
  const [local, own] = [trees, generated].map(({ cluster }) => childOf(cluster, 'etcd', 'local'));
  const isUntouched = local && own && isDeepStrictEqual(valueOf(local), valueOf(own));
  if (!isUntouched || !childOf(trees.cluster, 'etcd', 'external')) return trees;
  return { ...trees, cluster: withChild(trees.cluster as MapNode, ['etcd', 'local'], undefined) };
}

/** The RFC 7386 patch that makes `to` of `from`. */
function differenceOf(from: unknown, to: unknown): unknown {
  if (!isMapping(from) || !isMapping(to)) return to ?? null;
  const changed = Object.keys({ ...from, ...to }).filter((key) => !isDeepStrictEqual(from[key], to[key]));
  return Object.fromEntries(changed.map((key) => [key, differenceOf(from[key], to[key])]));
}

function ownKubeletPatches({ name }: NodeBlueprint, shared: Trees, own: Trees): Patch[] {
  const [from, to] = [shared, own].map(({ kubelet }) => kubelet && valueOf(kubelet));
  if (isDeepStrictEqual(from, to)) return [];
  const source = { name: `the KubeletConfiguration patches of ${name}`, text: toYaml(differenceOf(from, to)) };
  return [{ source, target: 'kubeletconfiguration', type: 'merge' }];
}

/** Generates a node's documents and applies every patch. Does no I/O. */
export function planNode(blueprint: Blueprint, node: NodeBlueprint, site: Site, isFounder: boolean): NodePlan {
  const { name, role } = node;
  const at = site.nodes.find((it) => it.name === name) ?? { name, address: '' };
  const { init, join, cluster, kubeProxy, kubelet } = generatedDocuments(blueprint, node, at, site);
  const generated = treesFor(isFounder ? { init, cluster, kubeProxy, kubelet } : { join, kubelet });
  const common = withKindPatches(generated, blueprint.patches);
  const patchedWith = (patches: NodeBlueprint['patches']): Trees =>
    blueprint.overlays.reduce((sum, above) => overlaid(sum, above, mergedOver), withKindPatches(common, patches));
  const shared = withOneEtcd(patchedWith(node.patches.filter(({ type }) => type.name !== 'kubelet')), generated);
  refuseChanges(generated, shared);
  const names: DocumentName[] = isFounder ? ['init', 'cluster', 'kubelet', 'kubeProxy'] : ['join'];
  const trees: Trees = Object.fromEntries(
    names.flatMap((it) => (shared[it] ? [[it, settled(shared[it], generated[it])]] : [])),
  );
  const documents = documentsOf(trees);
  const [address, secondAddress] = addressesOf(at, site);
  const patches = ownKubeletPatches(node, shared, patchedWith(node.patches));
  const own = { init: documents.init, join: documents.join };
  return { trees, documents, member: { name, role, address, secondAddress, patches, documents: own } };
}

/** The name of its Node object. */
export function registeredName({ name, documents }: NodePlan['member']): string {
  return (documents?.init ?? documents?.join)?.nodeRegistration?.name || name;
}
