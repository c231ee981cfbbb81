import { probe } from '../../diagnose/probe.ts';
import { staticPods } from '../../diagnose/target.ts';
import type { Host } from '../../hosts/host.ts';
import { layoutOf } from '../../platform/layout.ts';
import { linux } from '../../platform/linux.ts';

const formatVersion = 1;
const layout = layoutOf(linux);

/** What the last apply left a host as. While it holds, the host needs no closer look. */
export interface Stamp {
  /** A digest of all that the fleet file asks of the node. */
  readonly settings: string;
  readonly version: string;
  /** The digests of the fleet's `files`, as the node's components have read them. */
  readonly files: Readonly<Record<string, string>>;
  readonly fingerprint: string;
}

/** Beside the node's record, so that a reset removes it. */
export const STAMP_PATH = linux.path(layout.kubeletDir, 'keelson-fleet.json');

const watched = [
  layout.record,
  layout.kubeletConfig,
  layout.kubeletFlags,
  ...staticPods.map((it) => layout.manifest(it)),
];

/** Changes when anyone edits the node's settings or replaces its kubelet. */
export const fingerprintSnippet = `{ ${linux.commandLine(['cat', ...watched])}; stat -Lc '%s %Y' "$(command -v kubelet)"; } | sha256sum`;

/** One that cannot be read only costs that closer look. */
export function parseStamp(bytes: Buffer | undefined): Stamp | undefined {
  try {
    const stored = JSON.parse(String(bytes)) as Stamp & { formatVersion: number };
    return stored.formatVersion === formatVersion ? stored : undefined;
  } catch {
    return undefined;
  }
}

export async function putStamp(host: Host, stamp: Stamp): Promise<void> {
  const content = `${JSON.stringify({ formatVersion, ...stamp }, null, 2)}\n`;
  await host.write([{ path: STAMP_PATH, content, mode: 0o600 }]);
}

export async function writeStamp(host: Host, stamp: Omit<Stamp, 'fingerprint'>, signal: AbortSignal): Promise<void> {
  const { fingerprint } = await probe(host, { fingerprint: fingerprintSnippet }, signal);
  await putStamp(host, { ...stamp, fingerprint });
}
