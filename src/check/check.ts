import { conform } from '../config/conform/conform.ts';
import { emptyDocument, overlaid } from '../config/convert.ts';
import { documentTypes, type Trees } from '../config/document-types.ts';
import { replaceScalar } from '../config/edits.ts';
import { mergedOver } from '../config/overlay.ts';
import { readConfigFile, treesOf, type ConfigFile } from '../config/read.ts';
import { insideOf, nodeOf, placeOf, type MapNode, type Node } from '../config/tree.ts';
import type { Documents } from '../config/types.ts';
import type { Finding, Source } from '../findings/finding.ts';
import type { NodeOs } from '../platform/dialect.ts';
import { checkContainerdSyntax } from './containerd-syntax.ts';
import { idleDocuments } from './effect.ts';
import { hostVariants } from './fleet-hosts.ts';
import { patchedNodes } from './kind-nodes.ts';
import type { Config, Problem, Reader, Rule } from './rule.ts';
import { rules } from './rules/index.ts';
import { Setting } from './setting.ts';
import { refuseUnknownRules, unsilenced } from './silence.ts';
import { kubeadmTarget, osOf } from './target.ts';

export interface CheckOptions {
  /** The command that is about to use the file. */
  readonly reader?: Reader;
  /** What flags or a program set. It is merged over the file. */
  readonly overrides?: Documents;
  /** Counts before the release that the file names. */
  readonly kubernetesVersion?: string;
  readonly os?: NodeOs;
  readonly silenced?: readonly string[];
}

export interface Checked {
  readonly trees: Trees;
  /** In the order of the file. */
  readonly findings: Finding[];
}

function findingOf({ id, severity }: Rule, problem: Problem): Finding {
  const { at, onKey, within, message, hint, replaceWith } = problem;
  const part = onKey ? 'key' : 'value';
  const inside = within && at.node && insideOf(at.node)?.place(within);
  const fix = replaceWith !== undefined && at.node ? replaceScalar(at.node, part, replaceWith) : undefined;
  const place = inside ?? (at.nearest && placeOf(at.nearest, part));
  return { rule: id, severity: problem.severity ?? severity, message, hint, path: at.path, place, fix };
}

export function runRules(
  trees: Trees,
  kindNode: Node | undefined,
  facts: Pick<Config, 'target' | 'os' | 'reader'>,
  findings: Finding[],
): void {
  const settings = documentTypes.map(({ name, kind }) => [name, new Setting(trees[name], kind)]);
  const config = { ...Object.fromEntries(settings), kindNode: new Setting(kindNode, 'nodes[0]'), ...facts } as Config;
  for (const rule of rules) for (const problem of rule.check(config)) findings.push(findingOf(rule, problem));
}

function withOverrides(trees: Trees, overrides: Documents, findings: Finding[]): Trees {
  const headers: Trees = {};
  const given: Trees = {};
  for (const type of documentTypes) {
    const value = type.name === 'kind' ? undefined : overrides[type.name];
    if (!value) continue;
    headers[type.name] = emptyDocument(type);
    given[type.name] = conform(nodeOf(value, type.kind) as MapNode, { type, version: type.latest, findings });
  }
  return overlaid(overlaid(headers, trees), given, mergedOver);
}

function inFileOrder(findings: readonly Finding[]): Finding[] {
  const distinct = new Map(findings.map((it) => [`${it.rule} ${it.place?.start ?? it.path} ${it.message}`, it]));
  return [...distinct.values()].sort((a, b) => (a.place?.start ?? -1) - (b.place?.start ?? -1));
}

const noFile: ConfigFile = { documents: [], others: [], findings: [] };

/** Runs every check. Pass `file` if the source has been read already. */
export function checkConfig(
  source: Source | undefined,
  options: CheckOptions = {},
  file = source ? readConfigFile(source) : noFile,
): Checked {
  const { reader, overrides = {}, silenced = [] } = options;
  refuseUnknownRules(silenced);
  const target = kubeadmTarget(file.documents, options.kubernetesVersion ?? overrides.cluster?.kubernetesVersion);
  const findings = [...file.findings, ...(source ? idleDocuments(source, file, target, reader) : [])];
  const trees = withOverrides(
    treesOf(file.documents, findings, { minor: target.named ? target.minor : undefined }),
    overrides,
    findings,
  );
  const { kind } = trees;
  if (kind) {
    checkContainerdSyntax(kind, findings);
    for (const patched of patchedNodes(kind, options.kubernetesVersion, findings, reader === 'create')) {
      runRules({ ...patched.trees, kind }, patched.node, { target: patched.target, os: 'linux', reader }, findings);
    }
  } else if (!file.findings.some(({ rule }) => rule === 'syntax' || rule === 'limit')) {
    // With a document unread, rules that compare documents would report what is not so.
    const facts = { target, os: options.os ?? osOf(trees), reader: reader ?? (trees.fleet && 'apply') };
    for (const variant of [trees, ...hostVariants(trees)]) runRules(variant, undefined, facts, findings);
  }
  return { trees, findings: inFileOrder(unsilenced(findings, source, silenced)) };
}
