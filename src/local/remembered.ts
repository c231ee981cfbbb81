import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { Timeouts } from '../config/types.ts';
import { failure } from '../findings/errors.ts';
import { unlessAbsent, writeAtomically } from '../hosts/local-files.ts';
import type { ClusterSettings } from './plan/request.ts';
import { clusterDirectory } from './state.ts';

const schema = z.object({
  formatVersion: z.literal(1),
  asKind: z.boolean(),
  settings: z.custom<ClusterSettings>((value) => typeof value === 'object'),
  /** Who connects pods: keelson's routes, the image's own manifest, or the user. */
  podNetwork: z.enum(['routed', 'image', 'none']),
  /** Whether nodes run keelson's volume provisioner. */
  provisions: z.boolean(),
  /** The founder's, with every patch applied. */
  timeouts: z.optional(z.custom<Timeouts>((value) => typeof value === 'object')),
});

/** What a cluster was asked to be, for starting it again and for adding nodes. */
export type Remembered = Omit<z.infer<typeof schema>, 'formatVersion'>;

const fileOf = (name: string): string => join(clusterDirectory(name), 'request.json');

export function remember(name: string, remembered: Remembered): Promise<void> {
  const content = JSON.stringify({ formatVersion: 1, ...remembered }, null, 2);
  return writeAtomically({ path: fileOf(name), content, mode: 0o600 });
}

export async function recall(name: string): Promise<Remembered> {
  const text = await unlessAbsent(readFile(fileOf(name), 'utf8'));
  // A start that was killed early wrote none.
  if (text === undefined) return { asKind: false, settings: {}, podNetwork: 'routed', provisions: false };
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    const message = `${fileOf(name)} is damaged, or is not in format 1, the one that this keelson reads.`;
    throw failure(
      'cluster-state',
      message,
      `Use the keelson that made the cluster, or "keelson delete --name ${name}".`,
    );
  }
}
