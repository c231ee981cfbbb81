import { createPrivateKey, generateKeyPair, type KeyObject } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import type { EncryptionAlgorithm } from '../config/types.ts';
import { isPlainPem } from './certificate.ts';

/** Makes private keys, as PEM, off the main thread and in the order asked. A name always gives the same key. */
export interface KeyMaker {
  /** Starts on keys that will be wanted. */
  prepare(names: readonly string[]): void;
  key(name: string): Promise<string>;
  /** Drops keys that were prepared but are not yet under way or wanted, so that the process can end. */
  discard(): void;
}

// libuv's pool has four threads, and file writes need one.
const mostAtOnce = 3;
const generate = promisify(generateKeyPair);

async function generateKey(algorithm: EncryptionAlgorithm): Promise<string> {
  const size = Number(algorithm.replace(/\D/g, ''));
  const isRsa = algorithm.startsWith('RSA');
  const { privateKey } = await (isRsa
    ? generate('rsa', { modulusLength: size })
    : generate('ec', { namedCurve: `P-${size}` }));
  return privateKey.export({ type: isRsa ? 'pkcs1' : 'sec1', format: 'pem' }).toString();
}

export function keyMaker(algorithm: EncryptionAlgorithm): KeyMaker {
  const limit = pLimit(Math.min(availableParallelism(), mostAtOnce));
  const queued = new Map<string, Promise<string | undefined>>();
  const wanted = new Set<string>();
  let discarded = false;
  const enqueue = (name: string): Promise<string | undefined> =>
    queued.getOrInsertComputed(name, () =>
      limit(() => (discarded && !wanted.has(name) ? undefined : generateKey(algorithm))),
    );
  const key = async (name: string): Promise<string> => {
    wanted.add(name);
    const turn = enqueue(name);
    const made = await turn;
    if (made !== undefined) return made;
    if (queued.get(name) === turn) queued.delete(name);
    return key(name);
  };
  return {
    // A failure reaches whoever asks for the key.
    prepare: (names) => names.forEach((name) => void enqueue(name).catch(() => undefined)),
    key,
    discard: () => void (discarded = true),
  };
}

/** Gives `undefined` for text that holds no usable private key. */
export function parsePrivateKey(pem: string | undefined): KeyObject | undefined {
  try {
    return isPlainPem(pem) ? createPrivateKey(pem) : undefined;
  } catch {
    return undefined;
  }
}
