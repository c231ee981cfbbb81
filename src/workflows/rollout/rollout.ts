import { privilegeFaults } from '../../diagnose/advice.ts';
import { refuseErrors } from '../../findings/errors.ts';
import type { Operation, ProgressEvent } from '../../findings/progress.ts';
import type { Host } from '../../hosts/host.ts';
import { upgradeApplyPhases } from '../../releases/upgrade-phases.ts';
import { isReady } from '../node/api-server.ts';
import { visitNode } from '../node/lifecycle.ts';
import { checkSelection, runSteps } from '../steps.ts';
import { refuseImpossible } from './checks.ts';
import { Journal } from './journal.ts';
import { plan, type PlannedRun } from './plan.ts';
import { connect, prepare, siteOf, type Arrival } from './prepare.ts';
import { resume, rollBack } from './recovery.ts';
import type { Rollout, RolloutRequest } from './request.ts';
import type { Site } from './run.ts';
import { readSetUp } from './set-up.ts';
import { rolloutWorkflow } from './steps.ts';

/** Locks the node and looks at it. */
export function arrive<T>(
  host: Host,
  request: RolloutRequest,
  operation: Operation,
  work: (arrival: Arrival) => Promise<T>,
): Promise<T> {
  checkSelection(upgradeApplyPhases, request.selection ?? {});
  return visitNode(host, { dryRun: request.dryRun, only: 'all' }, operation, async ({ changes, facts }) => {
    refuseErrors(privilegeFaults(host, facts, "Reading the node's own keys"));
    const [setUp, journal] = await Promise.all([
      readSetUp(host, facts.hostname, operation.signal),
      Journal.open(changes.host),
    ]);
    const api = await connect(host, setUp, request, operation);
    return work({ changes, facts, request, setUp, journal, api, restarts: new Set() }).finally(() => api.close());
  });
}

export async function planned(arrival: Arrival): Promise<PlannedRun> {
  const run = await prepare(arrival);
  refuseImpossible(run);
  return plan(run);
}

/** An interruption is not a failure: what was changed stays, for the next run to go on from. */
async function orRollBack(site: Site, operation: Operation, work: () => Promise<void>): Promise<void> {
  const { state: before, isOpen: wasOpen } = site.journal;
  try {
    await work();
  } catch (error) {
    const { files, objects, outgoing } = site.journal.state;
    // What an earlier run changed is not undone merely because this one is refused.
    const isAtFault = outgoing !== undefined || files !== before.files || objects !== before.objects;
    if (operation.signal.aborted || site.changes.dryRun) throw error;
    if (isAtFault) throw await rollBack(site, error, operation);
    if (!wasOpen) await site.journal.close();
    throw error;
  }
}

async function carryOut(arrival: Arrival, operation: Operation): Promise<Omit<Rollout, 'changes'>> {
  const { journal, setUp, changes, restarts, request } = arrival;
  const { origin, outgoing } = journal.state;
  const role = setUp.endpoint ? 'control-plane' : 'worker';
  const known = { node: setUp.node.name, role, interrupted: journal.isOpen } as const;
  if (origin && outgoing) {
    const site = siteOf(arrival, origin);
    await orRollBack(site, operation, () => resume(site, operation));
    // The API may be away until the restart has really been finished, so there is nothing more to tell.
    const from = origin.cluster.kubernetesVersion;
    if (changes.dryRun && !(await isReady(arrival.api)))
      return { ...known, from, to: request.upgrade?.version ?? from, restarts: [...restarts], edits: [] };
  }
  const run = await planned(arrival);
  await orRollBack(run, operation, () => runSteps(rolloutWorkflow, run, run.selection, operation));
  const { backup } = journal.state;
  // A single phase does not finish what a whole run began.
  if (!known.interrupted || run.selection.only === undefined) await journal.close();
  return {
    ...known,
    from: run.from,
    to: run.cluster.kubernetesVersion,
    restarts: [...restarts],
    edits: run.edits,
    backup,
  };
}

/**
 * Brings a node of a running cluster to new settings or a new version: observe, render, compare, apply what differs,
 * and wait for it. A failure puts back what was changed, and a run that was killed is finished by the next.
 */
export async function rollOut(host: Host, request: RolloutRequest, outer: Operation): Promise<Rollout> {
  const changes: Rollout['changes'][number][] = [];
  const report = (event: ProgressEvent): void => {
    if (event.type === 'change') changes.push({ description: event.description, diff: event.diff });
    outer.report(event);
  };
  const operation = { ...outer, report };
  return { ...(await arrive(host, request, operation, (arrival) => carryOut(arrival, operation))), changes };
}

/** What `rollOut` would do. It reports only warnings. */
export function planRollout(host: Host, request: RolloutRequest, { signal, report }: Operation): Promise<Rollout> {
  const quietly = (event: ProgressEvent): void => {
    if (event.type === 'finding' || event.type === 'detail') report(event);
  };
  return rollOut(host, { ...request, dryRun: true }, { signal, report: quietly });
}
