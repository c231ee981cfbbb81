import { KeelsonError } from '../findings/errors.ts';
import type { Host } from '../hosts/host.ts';
import { ConnectionError, HttpClient, type TlsSettings } from './http.ts';

/** A member that has never started has no name. IDs are 64-bit, so they stay text. */
export interface EtcdMember {
  readonly ID: string;
  readonly name?: string;
  readonly peerURLs: readonly string[];
  readonly clientURLs?: readonly string[];
  readonly isLearner?: boolean;
}

export interface EtcdStatus {
  readonly header: { readonly member_id: string };
  readonly version: string;
  /** In bytes. */
  readonly dbSize: string;
  /** Absent when the member has no leader. */
  readonly leader?: string;
  readonly errors?: readonly string[];
}

/** etcd answered, and said no. */
export class EtcdError extends KeelsonError {
  constructor(url: string, words: string) {
    super([{ rule: 'etcd-refused', severity: 'error', message: `etcd at ${url} refused: ${words}` }]);
  }
}

const statusTimeoutMs = 2000;

/** etcd's JSON gateway. A call goes to the first endpoint that answers. */
export class EtcdClient {
  readonly #host: Host;
  readonly #tls: TlsSettings;
  readonly #signal: AbortSignal;
  readonly #connections = new Map<string, HttpClient>();
  #endpoints: readonly string[];

  constructor(host: Host, endpoints: readonly string[], tls: TlsSettings, signal: AbortSignal) {
    this.#host = host;
    this.#endpoints = endpoints;
    this.#tls = tls;
    this.#signal = signal;
  }

  async members(): Promise<EtcdMember[]> {
    return (await this.#call<{ members: EtcdMember[] }>('/v3/cluster/member/list', {})).members;
  }

  /** Resolves to all members, the new one included. */
  async addLearner(peerUrl: string): Promise<EtcdMember[]> {
    const request = { peerURLs: [peerUrl], isLearner: true };
    return (await this.#call<{ members: EtcdMember[] }>('/v3/cluster/member/add', request)).members;
  }

  async promote(id: string): Promise<void> {
    await this.#call('/v3/cluster/member/promote', { ID: id });
  }

  async remove(id: string): Promise<void> {
    await this.#call('/v3/cluster/member/remove', { ID: id });
  }

  async setPeerUrl(id: string, peerUrl: string): Promise<void> {
    await this.#call('/v3/cluster/member/update', { ID: id, peerURLs: [peerUrl] });
  }

  /** One member's own account of itself. */
  status(url: string): Promise<EtcdStatus> {
    return this.#callAt(url, '/v3/maintenance/status', {}, statusTimeoutMs);
  }

  /** That of whichever member the endpoints lead to. */
  anyStatus(): Promise<EtcdStatus> {
    return this.#call('/v3/maintenance/status', {}, statusTimeoutMs);
  }

  /** Whether the member answers and has a leader. Another may have taken its address. */
  async isHealthy(member: EtcdMember): Promise<boolean> {
    const [url] = member.clientURLs ?? [];
    const status = url === undefined ? undefined : await this.status(url).catch(() => this.#signal.throwIfAborted());
    return status?.leader !== undefined && status.header.member_id === member.ID;
  }

  close(): void {
    for (const connection of this.#connections.values()) connection.close();
  }

  async #call<T>(path: string, request: object, timeoutMs?: number): Promise<T> {
    let lastError: unknown = new EtcdError('no address', 'no member is known');
    for (const url of this.#endpoints) {
      try {
        const answer = await this.#callAt<T>(url, path, request, timeoutMs);
        this.#endpoints = [url, ...this.#endpoints.filter((other) => other !== url)];
        return answer;
      } catch (error) {
        const tryNext = error instanceof ConnectionError || /not supported for learner/.test(String(error));
        if (!tryNext) throw error;
        lastError = error;
      }
    }
    throw lastError;
  }

  async #callAt<T>(url: string, path: string, request: object, timeoutMs?: number): Promise<T> {
    const connection = this.#connections.getOrInsertComputed(url, () => new HttpClient(this.#host, url, this.#tls));
    const body = JSON.stringify(request);
    const { status, text } = await connection.send({ method: 'POST', path, body, signal: this.#signal, timeoutMs });
    if (status !== 200) throw new EtcdError(url, /"message":\s*"([^"]*)"/.exec(text)?.[1] ?? text.trim());
    return JSON.parse(text) as T;
  }
}
