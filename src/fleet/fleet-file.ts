import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { loadConfig, type LoadedConfig } from '../check/load.ts';
import type { FleetConfiguration, FleetHost } from '../config/types.ts';
import { failure } from '../findings/errors.ts';
import type { Source } from '../findings/finding.ts';
import type { Operation } from '../findings/progress.ts';
import type { SshTarget } from '../hosts/ssh.ts';
import { judge } from '../workflows/judge.ts';
import type { Connections } from './connections.ts';
import { isPlane, type Member } from './member.ts';

export interface FleetFile extends Pick<LoadedConfig, 'documents' | 'locate'> {
  readonly fleet: FleetConfiguration;
  /** What the file's relative paths start from. */
  readonly folder: string;
}

/** A host as the file lists it. Until it has been seen, one with no name goes by its address. */
export interface Listed extends Member {
  readonly settings: FleetHost;
  /** Such as `Fleet.hosts[2]`. */
  readonly path: string;
}

export function readFleet(source: Source, folder: string, operation: Operation): FleetFile {
  const { documents, findings, locate } = loadConfig(source, { reader: 'apply' });
  judge(findings, operation);
  const { fleet, ...others } = documents;
  if (!fleet) throw failure('missing-document', `${source.name} holds no Fleet.`, 'Add one that lists the hosts.');
  return { fleet, documents: others, locate, folder };
}

export function localPath({ folder }: FleetFile, path: string): string {
  return /^~[\\/]/.test(path) ? join(homedir(), path.slice(2)) : resolve(folder, path);
}

export function sshTargetOf(file: FleetFile, { address, ssh }: Pick<FleetHost, 'address' | 'ssh'>): SshTarget {
  const { host, identityFile, knownHostsFile, ...login } = { ...file.fleet.ssh, ...ssh };
  return {
    ...login,
    host: host || address,
    identityFile: identityFile && localPath(file, identityFile),
    knownHostsFile: knownHostsFile && localPath(file, knownHostsFile),
  };
}

/** Control planes first, and otherwise in the file's order. */
export function listedHosts(file: FleetFile, connections: Connections): Listed[] {
  const all = file.fleet.hosts.map((settings, index): Listed => {
    const { address, secondAddress, role, name } = settings;
    const host = connections.lender(sshTargetOf(file, settings), isPlane(settings));
    return { host, name: name || address, address, secondAddress, role, settings, path: `Fleet.hosts[${index}]` };
  });
  return [...all.filter(isPlane), ...all.filter((it) => !isPlane(it))];
}
