import { isDeepStrictEqual } from 'node:util';
import { failure, KeelsonError, refuseErrors } from '../../findings/errors.ts';
import type { Finding, Source, TextEdit } from '../../findings/finding.ts';
import { emptyDocument, movedSettings, retiredSettings, withoutSuccessor } from '../convert.ts';
import { apiVersionOf, typeNamed, type DocumentName } from '../document-types.ts';
import { applyEdits, lineBreakOf } from '../edits.ts';
import type { Identified } from '../identify.ts';
import { documentsOf, readConfigFile, treesOf } from '../read.ts';
import { findingAt } from '../reader-rules.ts';
import { childOf, isNull, textOf, valueOf, withChild } from '../tree.ts';
import { toYaml } from '../yaml-writer.ts';
import { rewritten, type Rewrite } from './rewrite.ts';

export interface Migrated {
  readonly text: string;
  /** Warnings about settings that were left out because v1beta4 always does what they said. */
  readonly findings: Finding[];
}

interface Plan {
  readonly rewrites: Map<Identified, Rewrite>;
  /** Documents that a setting moves to, which the file lacks. */
  readonly added: string[];
}

function planned(documents: readonly Identified[], findings: Finding[]): Plan {
  const plan: Plan = { rewrites: new Map(), added: [] };
  const named = (name: DocumentName): Identified | undefined => documents.find(({ type }) => type.name === name);
  for (const document of documents.filter(({ type, version }) => version !== type.latest)) {
    plan.rewrites.set(document, { remove: [], set: [[['apiVersion'], apiVersionOf(document.type)]] });
  }
  for (const { path } of retiredSettings) {
    const cluster = named('cluster');
    const node = childOf(cluster?.root, ...path);
    if (!cluster || !node) continue;
    plan.rewrites.get(cluster)?.remove.push(path);
    const message = `v1beta4 has no ${path.join('.')}, and always does what this says, so it is left out.`;
    findings.push(findingAt('no-successor', node, message, 'Nothing needs doing.', { severity: 'warning' }));
  }
  for (const { from, to } of movedSettings) {
    const [origin, target, type] = [named(from.document), named(to.document), typeNamed(to.document)];
    const node = childOf(origin?.root, ...from.path);
    if (!origin || !node) continue;
    plan.rewrites.get(origin)?.remove.push(from.path);
    const value = textOf(node);
    if (value === undefined) continue;
    if (!isNull(childOf(target?.root, ...to.path))) {
      const message = `This setting's successor, ${type.kind}.${to.path.join('.')}, is set too.`;
      throw new KeelsonError([findingAt('duplicate-key', node, message, 'Remove one of the two.')]);
    }
    if (!target) plan.added.push(toYaml(valueOf(withChild(emptyDocument(type), to.path, node))));
    else plan.rewrites.getOrInsert(target, { remove: [], set: [] }).set.push([to.path, value]);
  }
  return plan;
}

function carriedOut({ text }: Source, { rewrites, added }: Plan, expandsAliases: boolean): string {
  const asInFile = (lines: string): string => lines.replace(/\r?\n/g, lineBreakOf(text));
  const edits = [...rewrites].flatMap(([{ root }, rewrite]): TextEdit[] => {
    if (!root.written) return [];
    const { start: first, end } = root.written.span;
    const lineStart = first - root.written.origin.place(root.written.span).column + 1;
    const start = text.slice(lineStart, first).trim() === '' ? lineStart : first;
    const old = text.slice(start, end).replace(/\r\n?/g, '\n');
    const fresh = rewritten(old, rewrite, expandsAliases);
    return [{ start, end, text: asInFile(old.endsWith('\n') ? fresh : fresh.slice(0, -1)) }];
  });
  const result = applyEdits(text, edits);
  return added.reduce((sum, document) => sum + asInFile(`${/[\r\n]$/.test(sum) ? '' : '\n'}---\n${document}`), result);
}

function meaningOf(source: Source): unknown {
  const { documents, others, findings } = readConfigFile(source);
  const faults = [...findings];
  const trees = treesOf(documents, faults);
  return { documents: documentsOf(trees), others: others.map(valueOf), faults: faults.map(({ rule }) => rule) };
}

/** Takes kubeadm's documents to v1beta4. Comments stay, and all other documents stay byte for byte. */
export function migrate(source: Source): Migrated {
  const file = readConfigFile(source);
  const outdated = file.documents.filter(({ type, version }) => version !== type.latest);
  const findings = [...file.findings, ...withoutSuccessor(outdated.find(({ type }) => type.name === 'cluster')?.root)];
  treesOf(
    file.documents.filter(({ type }) => type.versions.size > 1),
    findings,
  );
  refuseErrors(findings);
  if (file.documents.length === 0)
    throw failure('missing-document', `${source.name} holds no kubeadm document.`, 'Is it the right file?');
  const [plan, meaning] = [planned(file.documents, findings), meaningOf(source)];
  // Anchors are kept, unless one is shared by settings that change in different ways.
  for (const expandsAliases of [false, true]) {
    try {
      const text = carriedOut(source, plan, expandsAliases);
      if (isDeepStrictEqual(meaningOf({ ...source, text }), meaning)) return { text, findings };
    } catch (error) {
      if (expandsAliases) throw error;
    }
  }
  const hint = 'Rewrite it in plain block style, without tags, and migrate it again.';
  throw failure('syntax', `${source.name} cannot be rewritten in its own style with the same meaning.`, hint);
}
