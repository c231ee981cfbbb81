import type { V1Node } from '@kubernetes/client-node';
import { nodePath } from '../../clients/api-paths.ts';
import { clockHint, privilegeFaults } from '../../diagnose/advice.ts';
import { withIgnored } from '../../diagnose/preflight/ignored.ts';
import { refuseErrors } from '../../findings/errors.ts';
import type { Finding } from '../../findings/finding.ts';
import type { Operation } from '../../findings/progress.ts';
import { judge } from '../judge.ts';
import { checkNode } from '../node/preflight.ts';
import { isNodeReady } from '../node/registration.ts';
import type { JoinRun } from './run.ts';

const noticeableSkewMs = 60_000;
// Certificates are backdated by this much, so beyond it a new one is not yet valid for the other side.
const intolerableSkewMs = 5 * 60_000;

function clockSkew({ host, facts, discovered }: JoinRun): Finding[] {
  const skew = facts.clockOffset - discovered.clockOffset;
  if (Math.abs(skew) < noticeableSkewMs) return [];
  return [
    {
      rule: 'ClockSkew',
      severity: Math.abs(skew) > intolerableSkewMs ? 'error' : 'warning',
      message: `This node's clock is ${Math.round(Math.abs(skew) / 1000)} s ${skew > 0 ? 'ahead of' : 'behind'} the API server's. Certificates and leases depend on both.`,
      hint: clockHint(host),
    },
  ];
}

async function duplicateName({ bootstrapApi, node, earlierName, locate }: JoinRun): Promise<Finding[]> {
  if (earlierName === node.name || !isNodeReady(await bootstrapApi.get<V1Node>(nodePath(node.name)))) return [];
  const path = 'JoinConfiguration.nodeRegistration.name';
  return [
    {
      rule: 'node-name',
      severity: 'error',
      message: `The cluster already has a Ready node named ${node.name}.`,
      hint: `Choose another name with --node-name, or if that node is gone, run "kubectl delete node ${node.name}".`,
      path,
      place: locate?.(path),
    },
  ];
}

/** Preflight has this check too, but comes after a discovery that may take minutes. */
export function requirePrivilege({ host, facts, node }: Pick<JoinRun, 'host' | 'facts' | 'node'>): void {
  refuseErrors(withIgnored(privilegeFaults(host, facts, 'Joining a node'), node.ignorePreflightErrors));
}

export async function checkJoin(run: JoinRun, operation: Operation): Promise<void> {
  const findings = await Promise.all([checkNode(run, run.record.role, operation), duplicateName(run)]);
  judge([...findings.flat(), ...withIgnored(clockSkew(run), run.node.ignorePreflightErrors)], operation);
}
