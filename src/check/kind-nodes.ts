import { overlaid } from '../config/convert.ts';
import { apiVersionOf, kubeadmGroup, type Trees } from '../config/document-types.ts';
import { fittedSteps } from '../config/kind/apply.ts';
import {
  bestVersion,
  generatedVersion,
  mergedByKind,
  patchesOf,
  pinnedVersion,
  stepsOf,
  type KindPatch,
} from '../config/kind/patches.ts';
import { findingAt } from '../config/reader-rules.ts';
import { childOf, itemsOf, textOf, valueOf, type Node } from '../config/tree.ts';
import type { Finding } from '../findings/finding.ts';
import type { Target } from './rule.ts';
import { kindTarget } from './target.ts';

const nodeLimit = 500;

/** One node of a kind cluster, with the documents that its patches add up to. */
export interface PatchedNode {
  readonly node: Node | undefined;
  readonly target: Target;
  readonly trees: Trees;
}

/** The version that kind would read a patch as, or `undefined` if it would skip it. */
function versionFor(
  patch: KindPatch,
  pins: ReadonlySet<string>,
  target: Target,
  findings: Finding[],
): string | undefined {
  const { type, pin } = patch;
  const generated = generatedVersion(type, target.minor);
  const possible = target.named || type.group !== kubeadmGroup ? [generated] : [generated, type.latest];
  if (!pin) return bestVersion(patch, possible);
  const pinned = pinnedVersion(patch);
  if (pinned === generated) return pinned;
  // A patch for each version is how one file serves several releases.
  if (pinned && pins.has(`${type.kind} ${apiVersionOf(type, generated)}`)) return undefined;
  if (pinned && possible.includes(pinned)) return pinned;
  const nodes = target.named ? `Kubernetes 1.${target.minor}` : 'current node images';
  const message = `This patch is tied to ${pin.apiVersion}, but kind generates ${apiVersionOf(type, generated)} for ${nodes}, so it is ignored.`;
  const hint = `Leave the ${'merge' in patch.body ? 'apiVersion' : 'group and version'} out, and it applies to every release.`;
  findings.push(
    findingAt('patch-no-effect', pin.node, message, hint, { severity: target.named || !pinned ? 'error' : 'warning' }),
  );
  return undefined;
}

function settingsOf({ body }: KindPatch): string {
  return JSON.stringify('merge' in body ? valueOf(body.merge) : body.operations.map(valueOf));
}

const bareSettingsOf = (patch: KindPatch): string => settingsOf(patch).replace(patch.type.kind, '');

/** Only the first control plane runs init; every other node runs join. */
function misplaced(patch: KindPatch, hasCounterpart: boolean): Finding {
  const { type, kindNode } = patch;
  const [reason, hint] =
    type.name === 'join'
      ? ['The first control plane runs init, not join', 'Use kind: InitConfiguration.']
      : type.name === 'init'
        ? ['This node runs join, not init', 'Use kind: JoinConfiguration.']
        : [
            `This node takes the ${type.kind} that the first control plane stored`,
            type.name === 'kubelet'
              ? 'Move it to the top-level kubeadmConfigPatches, or for this node alone use kubeletExtraArgs in a JoinConfiguration patch.'
              : 'Move it to the top-level kubeadmConfigPatches.',
          ];
  return findingAt('patch-no-effect', kindNode, `${reason}, so this patch is ignored.`, hint, {
    severity: hasCounterpart ? 'warning' : 'error',
  });
}

function applied(
  base: Trees,
  patches: readonly KindPatch[],
  runsInit: boolean,
  target: Target,
  findings: Finding[],
  byKeelson: boolean,
): Trees {
  const pins = new Set(patches.map(({ type, pin }) => `${type.kind} ${pin?.apiVersion}`));
  return patches.reduce((trees, patch) => {
    if (patch.type.name === (runsInit ? 'join' : 'init')) return trees;
    const minor = target.named ? target.minor : undefined;
    const fits = byKeelson && (!patch.pin || pinnedVersion(patch));
    const version = !fits && versionFor(patch, pins, target, findings);
    const steps = fits ? fittedSteps(patch, minor, findings) : version ? stepsOf(patch, version, minor, findings) : [];
    return steps.reduce((sum, step) => overlaid(sum, step, mergedByKind), trees);
  }, base);
}

function idleEverywhere(cluster: Node, patches: readonly KindPatch[], joiners: number): Finding[] {
  const hasProxy = textOf(childOf(cluster, 'networking', 'kubeProxyMode')) !== 'none';
  const patchesInit = patches.some(({ type }) => type.name === 'init');
  return patches.flatMap(({ type, kindNode }) => {
    if (type.name === 'kubeProxy' && !hasProxy) {
      return findingAt(
        'patch-no-effect',
        kindNode,
        'kubeProxyMode is none, so this patch is ignored.',
        'Remove the patch, or choose a mode.',
      );
    }
    if (type.name !== 'join' || joiners > 0 || patchesInit) return [];
    const message = "The cluster's only node runs init, not join, so this patch is ignored.";
    return findingAt('patch-no-effect', kindNode, message, 'Use kind: InitConfiguration.', { severity: 'warning' });
  });
}

/**
 * Applies a kind `Cluster`'s patches as kind does, and reports those that would be ignored. Like nodes count once.
 * keelson also applies those for another version, and a node's own KubeletConfiguration.
 */
export function patchedNodes(
  cluster: Node,
  release: string | undefined,
  findings: Finding[],
  byKeelson = false,
): PatchedNode[] {
  const listed = itemsOf(childOf(cluster, 'nodes'));
  if (listed[nodeLimit]) {
    findings.push(
      findingAt(
        'limit',
        listed[nodeLimit],
        `The cluster has more than ${nodeLimit} nodes, the most that keelson checks.`,
        'Use fewer.',
      ),
    );
    return [];
  }
  const first = listed.find((node) => textOf(childOf(node, 'role')) !== 'worker') ?? listed[0];
  const common = patchesOf(cluster, findings);
  const commonTrees = new Map<string, Trees>();
  const seen = new Set<string>();
  const stored = new Set<string>();
  for (const finding of idleEverywhere(cluster, common, listed.length - 1)) findings.push(finding);
  return [first, ...listed.filter((node) => node !== first)].flatMap((node) => {
    const [runsInit, target, own] = [node === first, kindTarget(node, release), patchesOf(node, findings)];
    const likeness = JSON.stringify([runsInit, node && valueOf(node)]);
    if (seen.has(likeness) && own.length === 0) return [];
    seen.add(likeness);
    const effective = own.filter(({ type }) => (type.name === 'join') !== runsInit);
    for (const patch of own) {
      const isForNode = patch.type.name === 'init' || patch.type.name === 'join';
      if (byKeelson && patch.type.name === 'kubelet') continue;
      if (runsInit && !isForNode) stored.add(settingsOf(patch));
      if ((patch.type.name === 'join') !== runsInit || stored.has(settingsOf(patch))) continue;
      const counterparts = effective.filter(({ type }) => isForNode && type.name === (runsInit ? 'init' : 'join'));
      // What a counterpart says in the same words is applied all the same.
      if (byKeelson && counterparts.some((it) => bareSettingsOf(it) === bareSettingsOf(patch))) continue;
      findings.push(misplaced(patch, !byKeelson && counterparts.length > 0));
    }
    const group = JSON.stringify([runsInit, target]);
    const base = commonTrees.getOrInsertComputed(group, () =>
      applied({}, common, runsInit, target, findings, byKeelson),
    );
    return { node, target, trees: applied(base, effective, runsInit, target, findings, byKeelson) };
  });
}
