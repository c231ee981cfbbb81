import type { Finding } from '../../findings/finding.ts';
import { KIND_GENERATES_FROM } from '../../releases/table.ts';
import { conform } from '../conform/conform.ts';
import { converted, isArgumentsKey, withArgumentLists } from '../convert.ts';
import {
  apiVersionOf,
  documentTypes,
  kubeadmGroup,
  shapeOf,
  type DocumentType,
  type Trees,
} from '../document-types.ts';
import { replaceScalar } from '../edits.ts';
import { separated } from '../identify.ts';
import { bestFit, folded, nearest } from '../nearest.ts';
import { findingAt } from '../reader-rules.ts';
import { childOf, insideOf, isNull, itemsOf, merged, textOf, withChild, type MapNode, type Node } from '../tree.ts';
import { parseYaml } from '../yaml/parse.ts';
import { asMergePatch, operationsOf } from './json-patch.ts';

/** One of kind's kubeadm patches, as written. */
export interface KindPatch {
  readonly type: DocumentType;
  readonly kindNode: Node;
  /** The apiVersion that it is tied to, if any, and the node that says so. */
  readonly pin?: { readonly apiVersion: string; readonly node: Node };
  readonly body: { readonly merge: MapNode } | { readonly operations: readonly Node[] };
}

/** Each step copies what it patches. */
const stepLimit = 500;

const patchable = documentTypes.filter(({ name }) => !['reset', 'upgrade', 'kind', 'fleet'].includes(name));

/** The documents in a string of the file, placed in the file. */
export function documentsInside(holder: Node | undefined, findings: Finding[]): Node[] {
  const inside = holder && insideOf(holder);
  if (!inside) return [];
  const parsed = parseYaml(inside, holder.path);
  for (const finding of parsed.findings) findings.push({ ...finding, path: holder.path });
  return parsed.documents;
}

function targetOf(patch: Node, findings: Finding[]): Pick<KindPatch, 'type' | 'kindNode'> | undefined {
  const kindNode = childOf(patch, 'kind');
  const kind = textOf(kindNode) ?? '';
  const kinds = patchable.map((type) => type.kind);
  const meant = nearest(kind, kinds);
  const isCertain = meant !== undefined && folded(meant) === folded(kind);
  if (meant !== kind) {
    const message = `This patch names ${kindNode ? 'a kind that is never generated' : 'no kind'}, so it matches nothing and is ignored.`;
    const fix = kindNode && isCertain ? replaceScalar(kindNode, 'value', meant) : undefined;
    findings.push(
      findingAt(
        'patch-no-effect',
        kindNode ?? patch,
        message,
        `Set kind to ${meant ?? `one of ${kinds.join(', ')}`}.`,
        { fix },
      ),
    );
  }
  const type = patchable.find((it) => isCertain && it.kind === meant);
  return type && kindNode && { type, kindNode };
}

/** The patches of a kind `Cluster` or of one node, in the order that kind applies them. */
export function patchesOf(owner: Node | undefined, findings: Finding[]): KindPatch[] {
  const merges = itemsOf(childOf(owner, 'kubeadmConfigPatches'))
    .flatMap((holder) => documentsInside(holder, findings))
    .flatMap((root) => separated(root, findings))
    .flatMap((root): KindPatch[] => {
      const [target, node] = [targetOf(root, findings), childOf(root, 'apiVersion')];
      if (!target || root.type !== 'map') return [];
      const pin = node && textOf(node) ? { apiVersion: textOf(node) ?? '', node } : undefined;
      // kind gives each document this name, and takes it off again after patching.
      const isKindsName = textOf(childOf(root, 'metadata', 'name')) === 'config';
      return [{ ...target, pin, body: { merge: isKindsName ? withChild(root, ['metadata'], undefined) : root } }];
    });
  const jsonPatches = itemsOf(childOf(owner, 'kubeadmConfigPatchesJSON6902')).flatMap((entry): KindPatch[] => {
    const operations = documentsInside(childOf(entry, 'patch'), findings).flatMap((root) =>
      operationsOf(root, findings),
    );
    const [target, node] = [targetOf(entry, findings), childOf(entry, 'version') ?? childOf(entry, 'group')];
    const [group, version = ''] = ['group', 'version'].map((name) => textOf(childOf(entry, name)));
    const apiVersion = group ? `${group}/${version}` : version;
    return target
      ? [{ ...target, pin: node && apiVersion ? { apiVersion, node } : undefined, body: { operations } }]
      : [];
  });
  const patches = [...merges, ...jsonPatches];
  const steps = patches.reduce((sum, { body }) => sum + ('merge' in body ? 1 : body.operations.length), 0);
  if (!owner || steps <= stepLimit) return patches;
  const message = `There are more than ${stepLimit} patches and operations here, the most that keelson applies.`;
  findings.push(findingAt('limit', owner, message, 'Merge those for one kind into one patch.'));
  return [];
}

/** The version of a document that kind generates for a release. */
export function generatedVersion(type: DocumentType, minor: number): string {
  const [version] = Object.entries(KIND_GENERATES_FROM).findLast(([, first]) => first <= minor) ?? [];
  return (type.group === kubeadmGroup && version) || type.latest;
}

export function pinnedVersion({ type, pin }: KindPatch): string | undefined {
  return [...type.versions.keys()].find((version) => apiVersionOf(type, version) === pin?.apiVersion);
}

/** What a patch sets when it is read as `version`: a set of v1beta4 documents for each step. */
export function stepsOf(patch: KindPatch, version: string, minor: number | undefined, findings: Finding[]): Trees[] {
  const { type, body, pin } = patch;
  const parts =
    'merge' in body
      ? [pin || version !== 'v1beta4' ? body.merge : withArgumentLists(body.merge)]
      : body.operations.flatMap((operation) => asMergePatch(operation, shapeOf(type, version)) ?? []);
  return parts.map((part) =>
    converted(conform(part, { type, version, minor, isPatch: true, findings }), type, version),
  );
}

/** The first of `versions` in which the patch has the fewest faults. */
export function bestVersion(patch: KindPatch, versions: readonly string[]): string | undefined {
  return bestFit(versions, (version) => {
    const found: Finding[] = [];
    stepsOf(patch, version, undefined, found);
    return found.length;
  });
}

/** Arguments merge by name, and certSANs as a set. Unlike kind, it keeps each value of a repeated argument. */
export function mergedList(name: string, below: readonly Node[], above: readonly Node[]): readonly Node[] {
  if (name !== 'certSANs' && !isArgumentsKey(name)) return above;
  const byName = new Map<unknown, Node[]>();
  for (const items of [below, above]) {
    const seen = new Set<unknown>();
    for (const item of items) {
      const key = textOf(childOf(item, 'name') ?? item);
      if (seen.has(key) && item.type === 'map') byName.get(key)?.push(item);
      else byName.set(key, [item]);
      seen.add(key);
    }
  }
  return [...byName.values()].flat().filter((item) => !isNull(childOf(item, 'value') ?? item));
}

/** Merges as kind does: by RFC 7386, but for those lists. */
export function mergedByKind(base: Node | undefined, patch: Node): Node {
  return merged(base, patch, mergedList);
}
