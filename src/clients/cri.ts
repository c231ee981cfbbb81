import type { Host } from '../hosts/host.ts';
import { CriChannel, CriError, grpcStatus } from './cri-channel.ts';
import type { Message, RequestFields } from './cri-wire.ts';
import { retrying } from './waiting.ts';

// Field numbers are those of runtime.v1 in k8s.io/cri-api. Times are milliseconds by the node's clock.

export interface RuntimeStatus {
  /** RuntimeReady and NetworkReady. */
  readonly conditions: readonly { type: string; met: boolean; message: string }[];
  /** Particular to each runtime; the values are JSON. */
  readonly info: Readonly<Record<string, string>>;
}

export interface Sandbox {
  readonly id: string;
  readonly name: string;
  readonly namespace: string;
  readonly ready: boolean;
}

const containerStates = ['created', 'running', 'exited', 'unknown'] as const;

export interface Container {
  readonly id: string;
  readonly sandboxId: string;
  readonly name: string;
  readonly attempt: number;
  readonly state: (typeof containerStates)[number];
  readonly createdAt: number;
  readonly labels: Readonly<Record<string, string>>;
}

export interface ContainerStatus {
  readonly exitCode: number;
  readonly reason: string;
  readonly message: string;
  readonly logPath: string;
}

const nanosecondsPerMillisecond = 1e6;
const teardownMs = 120_000;
const settlingMs = 20_000;

function unless(status: number): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof CriError && error.status === status)) throw error;
  };
}

/** The container runtime of one node. Calls reject with a `CriError`. */
export class CriClient {
  readonly #channel: CriChannel;
  readonly #signal: AbortSignal;

  constructor(host: Host, endpoint: string, signal = new AbortController().signal) {
    this.#signal = signal;
    this.#channel = new CriChannel(host, endpoint, signal);
  }

  async version(): Promise<{ name: string; version: string }> {
    const reply = await this.#runtime('Version');
    return { name: reply.text(2), version: reply.text(3) };
  }

  async status(): Promise<RuntimeStatus> {
    const reply = await this.#runtime('Status', { 1: true });
    const conditions = reply.message(1).messages(1);
    return {
      conditions: conditions.map((it) => ({ type: it.text(1), met: it.number(2) === 1, message: it.text(4) })),
      info: reply.textMap(2),
    };
  }

  /** `undefined` from a runtime that is too old to say. */
  async cgroupDriver(): Promise<'systemd' | 'cgroupfs' | undefined> {
    const reply = await this.#runtime('RuntimeConfig').catch(unless(grpcStatus.unimplemented));
    if (!reply?.has(1)) return undefined;
    return reply.message(1).number(1) === 0 ? 'systemd' : 'cgroupfs';
  }

  async listSandboxes(): Promise<Sandbox[]> {
    return (await this.#runtime('ListPodSandbox')).messages(1).map((it) => ({
      id: it.text(1),
      name: it.message(2).text(1),
      namespace: it.message(2).text(3),
      ready: it.number(3) === 0,
    }));
  }

  async stopSandbox(id: string): Promise<void> {
    await this.#runtime('StopPodSandbox', { 1: id }, teardownMs).catch(unless(grpcStatus.notFound));
  }

  /** Stops it first. A kubelet that was just stopped may have left a container half started or half removed. */
  async removeSandbox(id: string): Promise<void> {
    const attempt = async (): Promise<void> => {
      await this.stopSandbox(id);
      await this.#runtime('RemovePodSandbox', { 1: id }, teardownMs).catch(unless(grpcStatus.notFound));
    };
    const isMidway = (error: unknown): boolean =>
      error instanceof CriError && /in (starting|removing) state/.test(error.detail);
    await retrying(attempt, isMidway, settlingMs, this.#signal);
  }

  /** Oldest first; of every pod, or of those in one namespace. */
  async listContainers(namespace?: string): Promise<Container[]> {
    const filter: RequestFields = namespace ? { 4: { 1: 'io.kubernetes.pod.namespace', 2: namespace } } : {};
    const containers = (await this.#runtime('ListContainers', { 1: filter })).messages(1).map((it) => ({
      id: it.text(1),
      sandboxId: it.text(2),
      name: it.message(3).text(1),
      attempt: it.message(3).number(2),
      state: containerStates[it.number(6)] ?? 'unknown',
      createdAt: it.number(7) / nanosecondsPerMillisecond,
      labels: it.textMap(8),
    }));
    return containers.sort((a, b) => a.createdAt - b.createdAt);
  }

  /** `undefined` once the kubelet has removed the container. */
  async containerStatus(id: string): Promise<ContainerStatus | undefined> {
    const it = (await this.#runtime('ContainerStatus', { 1: id }).catch(unless(grpcStatus.notFound)))?.message(1);
    return it && { exitCode: it.number(7), reason: it.text(10), message: it.text(11), logPath: it.text(15) };
  }

  async stopContainer(id: string, graceSeconds: number): Promise<void> {
    await this.#runtime('StopContainer', { 1: id, 2: graceSeconds }, teardownMs + graceSeconds * 1000).catch(
      unless(grpcStatus.notFound),
    );
  }

  async removeContainer(id: string): Promise<void> {
    await this.#runtime('RemoveContainer', { 1: id }, teardownMs).catch(unless(grpcStatus.notFound));
  }

  async hasImage(image: string): Promise<boolean> {
    return (await this.#channel.call('ImageService', 'ImageStatus', { 1: { 1: image } })).has(1);
  }

  async pullImage(image: string): Promise<void> {
    await this.#channel.call('ImageService', 'PullImage', { 1: { 1: image } }, 0);
  }

  close(): void {
    this.#channel.close();
  }

  #runtime(method: string, request?: RequestFields, timeoutMs?: number): Promise<Message> {
    return this.#channel.call('RuntimeService', method, request, timeoutMs);
  }
}

export async function withCri<T>(
  host: Host,
  endpoint: string,
  signal: AbortSignal | undefined,
  work: (cri: CriClient) => Promise<T>,
): Promise<T> {
  const cri = new CriClient(host, endpoint, signal);
  try {
    return await work(cri);
  } finally {
    cri.close();
  }
}
