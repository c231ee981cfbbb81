import { kubeletVersionOf } from '../../../diagnose/facts.ts';
import { nodeHost } from '../../../hosts/node-host.ts';
import { join, type JoinResult } from '../../../workflows/join/join.ts';
import { judge } from '../../../workflows/judge.ts';
import type { Invocation } from '../../command.ts';
import { usageError } from '../../parse.ts';
import { withProgress } from '../../progress.ts';
import { readSource } from '../../read-source.ts';
import { adaptationLines } from './adaptations.ts';
import type { AnyJoinFlags } from './flags.ts';
import { alsoIgnoring, loadJoin } from './overrides.ts';
import { tuneForWaiting } from '../../v8-flags.ts';

function summary({ outcome, node, role }: JoinResult): string {
  if (outcome === 'dry-run') return 'That was a dry run. Nothing was changed.';
  if (outcome === 'unchanged') return `${node} has already joined with these settings. Nothing was changed.`;
  return `This node has joined the cluster, as the ${role.replace('-', ' ')} ${node}.`;
}

export async function runJoin(invocation: Invocation<AnyJoinFlags>, only: string | undefined): Promise<void> {
  const { flags, operands, terminal } = invocation;
  const source = flags.config ? await readSource(flags.config) : undefined;
  const host = nodeHost(invocation.rootfs, flags.drive);
  const kubernetesVersion = source && (await kubeletVersionOf(host));
  const context = { kubernetesVersion, os: host.dialect.os, isPhase: only !== undefined };
  const { documents, findings, locate } = loadJoin(source, flags, operands[0], context);
  if (!documents.join?.controlPlane && /etcd|control-plane/.test(only ?? '')) {
    throw usageError(`The phase ${only} is for a control plane.`, 'Add --control-plane.');
  }
  const request = { documents: { join: alsoIgnoring(documents.join, flags['ignore-preflight-errors']) }, locate, only };
  tuneForWaiting();
  const result = await withProgress(invocation, (operation) => {
    judge(findings, operation);
    return join(host, request, operation);
  });
  if (flags.output === 'json') terminal.printJson(result);
  else if (only === undefined) terminal.print([...adaptationLines(result.adaptations), summary(result)].join('\n'));
}
