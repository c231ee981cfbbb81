import type { Finding } from '../findings/finding.ts';
import type { Host } from '../hosts/host.ts';
import { error } from './check.ts';

const advice = {
  linux: { superuser: 'root', elevate: 'Run it with sudo.', setClock: 'timedatectl set-ntp true' },
  windows: {
    superuser: 'an elevated administrator',
    elevate: 'Run it in a terminal that was opened with "Run as administrator".',
    setClock: 'w32tm /resync',
  },
};

/** The rule, message and hint of a finding. */
export function needsPrivilege({ dialect }: Host, what: string): [string, string, string] {
  const { superuser, elevate } = advice[dialect.os];
  return ['IsPrivilegedUser', `${what} needs ${superuser}.`, elevate];
}

/** Nothing for a user who has the privilege. */
export function privilegeFaults(host: Host, { isRoot }: { readonly isRoot: boolean }, what: string): Finding[] {
  return isRoot ? [] : [error(...needsPrivilege(host, what))];
}

export function clockHint({ dialect }: Host): string {
  return `Synchronise the clocks, such as with "${advice[dialect.os].setClock}".`;
}
