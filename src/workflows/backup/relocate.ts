import { familyOf } from '../../config/network.ts';
import { failure } from '../../findings/errors.ts';
import { expiryOf, identityOf, parseChain } from '../../pki/certificate.ts';
import { CERTIFICATES } from '../../pki/certificates.ts';
import { loadAuthority } from '../../pki/ensure.ts';
import type { NodePath } from '../../platform/dialect.ts';
import { linux } from '../../platform/linux.ts';
import { parseKubeconfig } from '../../render/kubeconfig.ts';
import { digestOf, type NodeRecord } from '../node/record.ts';
import type { Backup, SavedFile } from './format.ts';
import { certificatesDirAmong, KUBELET_DEFAULTS, layout, staticPodsAmong } from './places.ts';

const rule = 'restore-address';

/** By path. */
type Edits = Map<NodePath, string>;

function textOf(files: readonly SavedFile[], wanted: NodePath): string | undefined {
  return files.find(({ path }) => path === wanted)?.content.toString();
}

/** Only where it stands whole: 10.0.0.1 is also the start of 10.0.0.12. */
export function withAddress(text: string, from: string, to: string): string {
  const [before, after] = familyOf(from) === 4 ? ['[\\w.]', '\\.?[\\w-]'] : ['[\\w:]', '[\\w:]'];
  return text.replace(new RegExp(`(?<!${before})${RegExp.escape(from)}(?!${after})`, 'gi'), to);
}

function checkMove(files: readonly SavedFile[], from: string, to: string): void {
  if (familyOf(from) === undefined || familyOf(to) !== familyOf(from))
    throw failure(rule, `The control plane was at ${from}, and "${to}" is no address of that family.`, 'Give one.');
  const path = layout.kubeconfig('admin');
  const admin = textOf(files, path);
  const server = admin === undefined ? '' : parseKubeconfig(admin, path).server;
  if (withAddress(server, from, to) === server) return;
  const message = `The other nodes reach this cluster at ${server}, so they would never find it at ${to}.`;
  throw failure(rule, message, `Give this host the address ${from}, if need be as a second one.`);
}

/** Each keeps its key and its end of life. */
async function reissued(files: readonly SavedFile[], from: string, to: string): Promise<[NodePath, string][]> {
  const { issueLeaf } = await import('../../pki/issue.ts');
  const folder = certificatesDirAmong(staticPodsAmong(files));
  const pairOf = (name: string): { cert?: string; key?: string } => ({
    cert: textOf(files, linux.path(folder, `${name}.crt`)),
    key: textOf(files, linux.path(folder, `${name}.key`)),
  });
  const now = new Date();
  const made = CERTIFICATES.map(async ({ baseName, authority }): Promise<[NodePath, string][]> => {
    const { cert, key } = pairOf(baseName);
    const [old] = parseChain(cert) ?? [];
    if (!authority || !key || !old?.checkIP(from) || old.checkIP(to)) return [];
    const ca = loadAuthority(authority, pairOf(authority), now);
    if (!ca.key) {
      const message = `${baseName}.crt does not name ${to}, and its CA's key is not in the backup.`;
      throw failure(rule, message, `Give this host the address ${from}.`);
    }
    const identity = identityOf(old);
    const request = {
      identity: { ...identity, ipAddresses: [...identity.ipAddresses, to] },
      validityMs: Math.max(expiryOf(old).getTime() - now.getTime(), 86_400_000),
      ...{ key, now },
    };
    const leaf = await issueLeaf(request, { cert: ca.chain[0].toString(), key: ca.key });
    return [[linux.path(folder, `${baseName}.crt`), leaf]];
  });
  return (await Promise.all(made)).flat();
}

async function moved(files: readonly SavedFile[], from: string, to: string): Promise<Edits> {
  checkMove(files, from, to);
  const folders = [layout.kubernetesDir, layout.manifestsDir, layout.kubeletDir];
  const settings = files.filter(({ path }) => folders.includes(linux.parent(path)) || KUBELET_DEFAULTS.includes(path));
  const edits = settings.flatMap(({ path, content }): [NodePath, string][] => {
    const text = withAddress(content.toString(), from, to);
    return text === content.toString() ? [] : [[path, text]];
  });
  return new Map([...edits, ...(await reissued(files, from, to))]);
}

/** Or the next upgrade would take these edits for a person's. */
function recordAfter(text: string, files: readonly SavedFile[], edits: Edits): string {
  const record = JSON.parse(text) as NodeRecord;
  const digests = { ...record.files };
  for (const [path, edited] of edits)
    if (digests[path] === digestOf(textOf(files, path) ?? '')) digests[path] = digestOf(edited);
  return `${JSON.stringify({ ...record, files: digests }, null, 2)}\n`;
}

/** The backup's files for a host with another host name or address. The node keeps its name. */
export async function relocated(
  { files, node }: Pick<Backup, 'files' | 'node'>,
  here: { readonly hostname: string; readonly address?: string },
): Promise<SavedFile[]> {
  const isMoved = here.address !== undefined && here.address !== node.address;
  const edits: Edits = isMoved
    ? await moved(files, node.address ?? 'no address', here.address)
    : new Map<never, never>();
  const current = (path: NodePath): string | undefined => edits.get(path) ?? textOf(files, path);
  const flags = current(layout.kubeletFlags) ?? '';
  if (here.hostname !== node.name && !flags.includes('--hostname-override')) {
    const override = `--hostname-override=${node.name}`;
    const named = flags.replace(
      /^(KUBELET_KUBEADM_ARGS=")(")?/m,
      (_, start: string, end = ' ') => start + override + end,
    );
    edits.set(layout.kubeletFlags, named);
  }
  const record = current(layout.record);
  if (record && edits.size > 0) edits.set(layout.record, recordAfter(record, files, edits));
  return files.map((file) => ({ ...file, content: Buffer.from(edits.get(file.path) ?? file.content) }));
}
