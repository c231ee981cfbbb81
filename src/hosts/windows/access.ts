import type { Host } from '../host.ts';
import { mustRun } from '../run.ts';

// By identifier, since the names are translated.
const system = '*S-1-5-18';
const administrators = '*S-1-5-32-544';
const users = '*S-1-5-32-545';
const owner = '*S-1-3-4';

const elevations = new WeakMap<Host, Promise<boolean>>();

/** Without elevation even an administrator runs below the high integrity level, which is 12288. */
export function isElevated(host: Host): Promise<boolean> {
  const isLow = (groups: string): boolean => Number(/\bS-1-16-(\d+)/.exec(groups)?.[1]) < 12288;
  return elevations.getOrInsertComputed(host, async () => !isLow(await mustRun(host, ['whoami', '/groups'])));
}

export type Access = 'private-file' | 'readable-file' | 'private-folder';

/** Replaces what a path inherits: SYSTEM and Administrators may change it, and users at most read it. */
export async function restrict(host: Host, path: string, access: Access): Promise<void> {
  // Someone who makes certificates on a workstation would otherwise be locked out of them.
  const writers = [system, administrators, ...((await isElevated(host)) ? [] : [owner])];
  const grants = writers.map((who) => `${who}:${access === 'private-folder' ? '(OI)(CI)' : ''}F`);
  if (access === 'readable-file') grants.push(`${users}:R`);
  await mustRun(host, ['icacls', path, '/inheritance:r', '/grant:r', ...grants]);
}
