import { CriError, grpcStatus } from '../clients/cri-channel.ts';
import { withCri, type CriClient } from '../clients/cri.ts';
import type { NodeSpec } from '../config/spec.ts';
import { asEvidence } from '../diagnose/explain.ts';
import { withIgnored } from '../diagnose/preflight/ignored.ts';
import { explainRuntime } from '../diagnose/runtime.ts';
import type { Finding } from '../findings/finding.ts';
import type { Operation } from '../findings/progress.ts';
import type { Host } from '../hosts/host.ts';
import { judge } from './judge.ts';

export interface PullOptions {
  readonly policy: NodeSpec['imagePullPolicy'];
  readonly serial: boolean;
  /** The step that progress is reported under. */
  readonly step?: string;
  /** A node's `ignorePreflightErrors`: with `ImagePull` or `all`, a failure is only a warning. */
  readonly ignored?: readonly string[];
}

const tries = 3;
const brokenTransfer = /reset by peer|EOF|TLS handshake timeout|\b(429|50[0234]) /;

function cannotPull(image: string, why: string, evidence?: string[]): Finding {
  return {
    rule: 'ImagePull',
    severity: 'error',
    message: `The node needs the image ${image}, ${why}.`,
    hint: "Check imageRepository, the tag and the runtime's proxy settings, or import the image into the runtime.",
    evidence,
  };
}

/** Resolves to why it could not be pulled, if so. */
async function pull(cri: CriClient, image: string, attempt = 1): Promise<Finding | undefined> {
  if (process.env.KEELSON_OFFLINE === '1') return cannotPull(image, 'and KEELSON_OFFLINE=1 forbids pulling it');
  try {
    await cri.pullImage(image);
    return undefined;
  } catch (error) {
    if (!(error instanceof CriError) || error.status === grpcStatus.unimplemented) throw error;
    if (attempt < tries && brokenTransfer.test(error.detail)) return pull(cri, image, attempt + 1);
    return cannotPull(image, 'and cannot pull it', asEvidence([error.detail]));
  }
}

/** Gets images onto a node through its runtime. Resolves to those that it pulled. */
export async function pullImages(
  host: Host,
  criSocket: string,
  images: readonly string[],
  { policy, serial, step = 'preflight', ignored = [] }: PullOptions,
  { signal, report }: Operation,
): Promise<string[]> {
  if (policy === 'Never') return [];
  const pulled: string[] = [];
  const failures: Finding[] = [];
  await withCri(host, criSocket, signal, async (cri) => {
    const present = await Promise.all(images.map((image) => cri.hasImage(image)));
    // Offline, what the node has is the newest that it can get.
    const again = policy === 'Always' && process.env.KEELSON_OFFLINE !== '1';
    const wanted = images.filter((_, index) => again || !present[index]);
    const get = async (image: string): Promise<void> => {
      report({ type: 'step-progress', step, message: `Pulling ${image}` });
      const failed = await pull(cri, image);
      if (failed) return void failures.push(failed);
      report({ type: 'step-progress', step, message: `Pulled ${image} (${pulled.push(image)} of ${wanted.length})` });
    };
    if (!serial) await Promise.all(wanted.map(get));
    else for (const image of wanted) await get(image);
  }).catch(async (error: unknown) => {
    failures.push({ ...(await explainRuntime(error, { host, criSocket }, [], signal)), rule: 'ImagePull' });
  });
  judge(withIgnored(failures, ignored), { report });
  return pulled;
}
