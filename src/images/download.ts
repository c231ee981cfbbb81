import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { basicLoginOf, HttpClient } from '../clients/http.ts';
import { proxyFor } from '../clients/proxy.ts';
import { failure, KeelsonError, messageOf } from '../findings/errors.ts';
import { localHost } from '../hosts/local-host.ts';
import { mayContact } from './pull.ts';

const mostRedirects = 10;
const stallMs = 60_000;
const largestTextBytes = 4 * 2 ** 20;

export interface Fetching {
  /** Serves each `https://HOST/PATH` as `MIRROR/HOST/PATH`. */
  readonly mirror?: string;
  readonly signal: AbortSignal;
}

export const withoutLogin = (url: string): string => url.replace(/(?<=^\w+:\/\/)[^/]*@/, '');

export function notFetched(url: string, why: string): KeelsonError {
  const hint = 'Check the version and the network. Without internet, use a mirror or a bundle.';
  return failure('download', `Could not download ${withoutLogin(url)}: ${why}`, hint);
}

export function mirrored(url: string, mirror: string | undefined): string {
  return mirror ? url.replace('https://', () => mirror.replace(/\/*$/, '/')) : url;
}

/** Follows redirects, through this machine's proxy, and gives a successful answer to `read`. */
async function fetching<T>(
  url: string,
  { signal }: Fetching,
  read: (response: IncomingMessage) => Promise<T>,
  redirects = 0,
): Promise<T> {
  const { origin, host, pathname, search, protocol, username } = new URL(url);
  if (!mayContact(host)) throw notFetched(url, 'KEELSON_OFFLINE=1 forbids it.');
  const machine = localHost();
  const client = new HttpClient(machine, origin, {}, proxyFor(url, process.env));
  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(), stallMs);
  try {
    const response = await client.open({
      path: pathname + search,
      headers: username ? { authorization: basicLoginOf(new URL(url)) } : undefined,
      signal: AbortSignal.any([signal, stalled.signal]),
    });
    response.socket.on('data', () => timer.refresh());
    const {
      statusCode = 0,
      headers: { location },
    } = response;
    if (statusCode === 200) return await read(response);
    if (statusCode < 300 || statusCode >= 400 || !location) throw notFetched(url, `the server answered ${statusCode}.`);
    clearTimeout(timer);
    const next = new URL(location, url);
    if (redirects >= mostRedirects || (protocol === 'https:' && next.protocol !== protocol))
      throw notFetched(url, `it redirects too often, or away from HTTPS.`);
    return await fetching(next.href, { signal }, read, redirects + 1);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof KeelsonError && error.findings[0]?.rule !== 'unreachable') throw error;
    throw notFetched(url, stalled.signal.aborted ? 'nothing came for a minute.' : messageOf(error));
  } finally {
    clearTimeout(timer);
    client.close();
  }
}

export function fetchText(url: string, options: Fetching): Promise<string> {
  return fetching(url, options, async (response) => {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > largestTextBytes) throw notFetched(url, 'it is larger than 4 MiB.');
      chunks.push(chunk);
    }
    return Buffer.concat(chunks).toString();
  });
}

/** `sha256` is in hexadecimal. */
export function fetchFile(url: string, path: string, sha256: string, options: Fetching): Promise<void> {
  return fetching(url, options, async (response) => {
    const hash = createHash('sha256');
    await pipeline(
      response.on('data', (chunk: Buffer) => hash.update(chunk)),
      createWriteStream(path),
    );
    const found = hash.digest('hex');
    if (found === sha256) return;
    const message = `${withoutLogin(url)} has the SHA-256 ${found}, not the published ${sha256}.`;
    throw failure('checksum', message, 'Try again. If it stays so, do not trust that server or what is in between.');
  });
}
