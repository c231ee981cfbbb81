import { once } from 'node:events';
import { Agent, request, type IncomingMessage } from 'node:http';
import { isIP, Socket } from 'node:net';
import { unescape } from 'node:querystring';
import type { Duplex } from 'node:stream';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import pLimit from 'p-limit';
import { KeelsonError, messageOf } from '../findings/errors.ts';
import type { Host } from '../hosts/host.ts';
import { trustedAuthorities } from './trust-store.ts';

export type TlsSettings = Pick<ConnectionOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;

export interface HttpRequest {
  readonly method?: string;
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly signal: AbortSignal;
  /** For the whole answer. */
  readonly timeoutMs?: number;
}

export interface HttpAnswer {
  readonly status: number;
  readonly headers: IncomingMessage['headers'];
  readonly bytes: Buffer;
  readonly text: string;
}

/** No answer came. `code` is Node's, such as ECONNREFUSED, ETIMEDOUT or CERT_HAS_EXPIRED. */
export class ConnectionError extends KeelsonError {
  readonly code: string;

  constructor(origin: string, cause: unknown) {
    const message = `${origin} did not answer: ${messageOf(cause)}.`;
    const hint = 'Check the address, and run "keelson doctor" on the node that should answer there.';
    super([{ rule: 'unreachable', severity: 'error', message, hint }], { cause });
    this.code = String((cause as NodeJS.ErrnoException).code);
  }

  /** Waiting does not mend a certificate. */
  get isTlsRefusal(): boolean {
    return /CERT|SIGNATURE|ISSUER/.test(this.code);
  }
}

const defaultTimeoutMs = 10_000;
const largestAnswerBytes = 256 * 2 ** 20;
const concurrentRequests = 6;

function addressOf(url: URL): { host: string; port: number } {
  return {
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || (url.protocol === 'https:' ? 443 : 80)),
  };
}

/**
 * Node.js hangs up on a connection that has bytes waiting when a request takes it, and a quick server's TLS hello counts.
 * So the handshake is held until then, as it is for a socket that Node.js dials itself.
 */
function stillConnecting(stream: Duplex): Duplex {
  if (!(stream instanceof Socket)) return stream;
  setImmediate(() => stream.destroyed || Object.assign(stream, { connecting: false }).emit('connect'));
  return Object.assign(stream, { connecting: true });
}

/** HTTP to one origin, dialled as a node would dial it. Close it: its connections may be programs on the node. */
export class HttpClient {
  readonly url: URL;
  readonly #host: Host;
  readonly #tls: TlsSettings;
  readonly #proxy: URL | undefined;
  readonly #closed = new AbortController();
  // An agent's own limit does not count connections that are still being dialled.
  readonly #inTurn = pLimit(concurrentRequests);
  readonly #pooled: Agent;
  readonly #streaming: Agent;

  constructor(host: Host, url: string, tls: TlsSettings = {}, proxy?: string) {
    this.url = new URL(url);
    this.#host = host;
    this.#tls = tls;
    this.#proxy = proxy ? new URL(proxy.includes('://') ? proxy : `http://${proxy}`) : undefined;
    // Only TLS makes a relay's plain stream into the socket that keep-alive needs.
    this.#pooled = this.#dialling(new Agent({ keepAlive: this.url.protocol === 'https:' }));
    this.#streaming = this.#dialling(new Agent());
  }

  send(options: HttpRequest): Promise<HttpAnswer> {
    return this.#inTurn(() => this.#send(options));
  }

  async #send(options: HttpRequest): Promise<HttpAnswer> {
    options.signal.throwIfAborted();
    const { timeoutMs = defaultTimeoutMs } = options;
    const late = new AbortController();
    const reason = Object.assign(new Error(`nothing came in ${timeoutMs / 1000} s`), { code: 'ETIMEDOUT' });
    const timer = setTimeout(() => late.abort(reason), timeoutMs);
    try {
      const response = await this.#request(
        { ...options, signal: AbortSignal.any([options.signal, late.signal]) },
        this.#pooled,
      );
      const chunks: Buffer[] = [];
      let size = 0;
      for await (const chunk of response as AsyncIterable<Buffer>) {
        if ((size += chunk.length) > largestAnswerBytes) throw new Error('the answer is larger than 256 MiB');
        chunks.push(chunk);
      }
      const bytes = Buffer.concat(chunks);
      return { status: response.statusCode ?? 0, headers: response.headers, bytes, text: bytes.toString() };
    } catch (error) {
      options.signal.throwIfAborted();
      throw new ConnectionError(this.url.origin, late.signal.aborted ? reason : error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** For answers that go on, such as a watch: each has its own connection and no time limit. */
  async open(options: HttpRequest): Promise<IncomingMessage> {
    try {
      return await this.#request(options, this.#streaming);
    } catch (error) {
      options.signal.throwIfAborted();
      throw new ConnectionError(this.url.origin, error);
    }
  }

  close(): void {
    this.#closed.abort();
    this.#pooled.destroy();
    this.#streaming.destroy();
  }

  #request({ method, path, headers, body, signal }: HttpRequest, agent: Agent): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      const fullPath = this.url.pathname.replace(/\/$/, '') + path;
      const outgoing = request({ ...addressOf(this.url), agent, method, path: fullPath, headers, signal }, resolve);
      // A request that is still dialling reports an abort only once it has a socket.
      const abort = (): void => reject(signal.reason as Error);
      signal.addEventListener('abort', abort);
      outgoing.on('close', () => signal.removeEventListener('abort', abort));
      outgoing.on('error', reject).end(body);
    });
  }

  #dialling(agent: Agent): Agent {
    const createConnection = (_: unknown, done: (error: unknown, stream?: Duplex) => void): void => {
      this.#dial().then((stream) => done(null, stream), done);
    };
    return Object.assign(agent, { createConnection });
  }

  async #dial(): Promise<Duplex> {
    const address = addressOf(this.url);
    // As for Kubernetes' own clients, no CA means those that the node trusts.
    const verifies = this.url.protocol === 'https:' && this.#tls.rejectUnauthorized !== false;
    const ca = this.#tls.ca ?? (verifies ? await trustedAuthorities(this.#host) : undefined);
    const stream = await this.#host.connect(this.#proxy ? addressOf(this.#proxy) : address, this.#closed.signal);
    if (this.#proxy) await tunnel(stream, this.#proxy, `${this.url.hostname}:${address.port}`, this.#closed.signal);
    if (this.url.protocol !== 'https:') return stream;
    const servername = this.#tls.servername ?? (isIP(address.host) ? undefined : address.host);
    return connectTls({ ...this.#tls, ca, socket: stillConnecting(stream), host: address.host, servername });
  }
}

/** The value of an authorization header, for a URL that holds a user. */
export function basicLoginOf({ username, password }: URL): string {
  return `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}`;
}

async function tunnel(stream: Duplex, proxy: URL, authority: string, signal: AbortSignal): Promise<void> {
  const headers = { host: authority, ...(proxy.username && { 'proxy-authorization': basicLoginOf(proxy) }) };
  const asking = request({ method: 'CONNECT', path: authority, headers, signal, createConnection: () => stream }).end();
  const [{ statusCode }] = (await once(asking, 'connect')) as [IncomingMessage];
  if (statusCode === 200) return;
  stream.destroy();
  throw new Error(`the proxy ${proxy.host} answered ${statusCode}`);
}
