import pLimit from 'p-limit';
import { FLEET_DEFAULTS } from '../config/fleet.ts';
import type { Patch } from '../config/patches/parse.ts';
import type { Documents } from '../config/types.ts';
import { failure, KeelsonError, messageOf } from '../findings/errors.ts';
import type { Operation } from '../findings/progress.ts';
import type { Host } from '../hosts/host.ts';
import { together } from '../workflows/steps.ts';

/** A host that is connected only while work is done on it. `lost` fires with the cause if it is cut off. */
export type Lender = <T>(work: (host: Host, lost?: AbortSignal) => Promise<T>) => Promise<T>;

/** One host of a fleet. */
export interface Member {
  /** A promise, so that work can begin while the host boots. */
  readonly host: Host | Promise<Host> | Lender;
  readonly name: string;
  readonly address: string;
  /** Of the other family, in a dual-stack cluster. */
  readonly secondAddress?: string;
  readonly role: 'control-plane' | 'worker';
  /** This node's own `init` or `join` document, in place of the fleet's. */
  readonly documents?: Pick<Documents, 'init' | 'join'>;
  readonly patches?: readonly Patch[];
}

export const isPlane = ({ role }: Pick<Member, 'role'>): boolean => role === 'control-plane';

function naming(node: string, error: KeelsonError): KeelsonError {
  const findings = error.findings.map((finding) => ({ node, ...finding }));
  return new KeelsonError(findings, { cause: error });
}

/** Runs work on one member, so that its events and its failure say which. */
export function onMember<T>(
  { name: node, host: source }: Member,
  outer: Operation,
  work: (host: Host, operation: Operation) => Promise<T>,
): Promise<T> {
  const lend: Lender = typeof source === 'function' ? source : async (borrower) => borrower(await source);
  return lend(async (host, lost) => {
    const signal = lost ? AbortSignal.any([outer.signal, lost]) : outer.signal;
    try {
      return await work(host, { signal, report: (event) => outer.report({ node, ...event }) });
    } catch (thrown) {
      const error: unknown = lost?.aborted ? lost.reason : thrown;
      throw error instanceof KeelsonError ? naming(node, error) : error;
    }
  });
}

export interface Pace {
  /** How many workers at once. */
  readonly concurrency?: number;
  /** With this, a worker's failure is kept here by address, stops no others, and leaves it out of later work. */
  readonly failures?: Map<string, KeelsonError>;
  /** For work that only looks: the same goes for control planes. */
  readonly isLooking?: boolean;
}

/** Runs work on all control planes at once, and beside them on some workers at a time. Gives what succeeded, in order. */
export async function onMembers<M extends Member, T>(
  members: readonly M[],
  { concurrency = FLEET_DEFAULTS.concurrency, failures, isLooking }: Pace,
  outer: Operation,
  work: (member: M, host: Host, operation: Operation) => Promise<T>,
): Promise<T[]> {
  const limit = pLimit(concurrency);
  const attempt = async (member: M, operation: Operation): Promise<T[]> => {
    operation.signal.throwIfAborted();
    if (failures?.has(member.address)) return [];
    try {
      return [await onMember(member, operation, (host, own) => work(member, host, own))];
    } catch (error) {
      if (!failures || operation.signal.aborted || (isPlane(member) && !isLooking)) throw error;
      const known = error instanceof KeelsonError ? error : failure('host-failed', messageOf(error), 'Run this again.');
      failures.set(member.address, naming(member.name, known));
      return [];
    }
  };
  const results = await together(outer, (operation) =>
    members.map((member) => (isPlane(member) ? attempt(member, operation) : limit(attempt, member, operation))),
  );
  return results.flat();
}
