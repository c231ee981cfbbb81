import { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { RunResult } from './host.ts';
import { greeting, headerBytes, serverScript, silenceSeconds } from './multiplexer-server.ts';
import type { LocalProgram } from './programs.ts';
import type { Transport } from './transport.ts';

type Send = (type: string, bytes?: Buffer) => void;

const windowBytes = 4 * 2 ** 20;
const lostCode = 255;

/** One of the programs behind a multiplexer. */
class Channel implements LocalProgram {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr = new Readable({ read: () => undefined });
  readonly exited: Promise<number>;
  readonly kill: () => void;
  readonly waitFor: (wanted: boolean) => void;
  /** The frames that end it, until they have come. */
  readonly awaited = new Set(['o', 'r', 'X']);
  readonly #send: Send;
  readonly #exit = Promise.withResolvers<number>();
  #untaken = 0;
  #resumeInput: (() => void) | undefined;
  #isHeld = false;

  constructor(send: Send, waitFor: (wanted: boolean) => void) {
    this.#send = send;
    this.kill = () => send('K');
    this.waitFor = waitFor;
    this.exited = this.#exit.promise;
    this.stdin = new Writable({
      write: (chunk: Buffer, _, done) => {
        send('I', chunk);
        this.#resumeInput = done;
        this.#take(-chunk.length);
      },
    }).on('close', () => send('E'));
    this.stdout = new Readable({ highWaterMark: 2 ** 20, read: () => this.#hold(false) }).on('close', () => {
      if (this.awaited.has('o')) send('C');
      this.awaited.delete('o');
    });
  }

  receive(type: string, bytes: Buffer): void {
    if (type === 'O' && !this.stdout.push(bytes)) this.#hold(true);
    else if (type === 'R') this.stderr.push(bytes);
    else if (type === 'A') this.#take(Number(bytes.toString()));
    if (!this.awaited.delete(type)) return;
    if (type !== 'X') return void (type === 'o' ? this.stdout : this.stderr).push(null);
    this.#exit.resolve(Number(bytes.toString()));
    // A program need not read its input.
    this.#take(Infinity);
  }

  #take(count: number): void {
    this.#untaken -= count;
    const resume = this.#resumeInput;
    if (this.#untaken > windowBytes) return;
    this.#resumeInput = undefined;
    resume?.();
  }

  #hold(isHeld: boolean): void {
    if (isHeld !== this.#isHeld) this.#send(isHeld ? 'H' : 'G');
    this.#isHeld = isHeld;
  }
}

function readFrames(stream: Readable, onFrame: (type: string, id: number, bytes: Buffer) => void): () => boolean {
  let unread: Buffer = Buffer.alloc(0);
  let isGreeted = false;
  stream.on('data', (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    if (!isGreeted) {
      const at = unread.indexOf(greeting);
      isGreeted = at >= 0;
      unread = unread.subarray(isGreeted ? at + greeting.length : -greeting.length);
    }
    while (isGreeted && unread.length >= headerBytes) {
      const end = headerBytes + unread.readUInt32BE(5);
      if (unread.length < end) break;
      const frame = unread.subarray(0, end);
      unread = unread.subarray(end);
      onFrame(frame.toString('latin1', 0, 1), frame.readUInt32BE(1), frame.subarray(headerBytes));
    }
  });
  return () => isGreeted;
}

export interface Multiplexer {
  readonly transport: Transport;
  /** Fires, before the programs end, when the carrier does. Its reason is from `explain`. */
  readonly lost: AbortSignal;
  readonly close: () => void;
}

/**
 * Runs all of a node's programs through one, such as ssh. OpenSSH's own multiplexing is missing on Windows, stops at
 * sshd's ten sessions, and costs each program a login shell, a sudo and further round trips.
 */
export function multiplexed(
  carry: Transport,
  explain: (ending: RunResult, hadStarted: boolean) => unknown,
): Multiplexer {
  const size = Buffer.byteLength(serverScript);
  const carrier = carry([
    'perl',
    '-e',
    `sysread(STDIN,$s,${size}-length $s,length $s) or exit while ${size}>length $s; eval $s; die $@`,
  ]);
  const [channels, wanted] = [new Map<number, Channel>(), new Set<number>()];
  const lost = new AbortController();
  let lastId = 0;

  function send(type: string, id: number, bytes: Buffer = Buffer.alloc(0)): void {
    const header = Buffer.alloc(headerBytes, type);
    header.writeUInt32BE(id, 1);
    header.writeUInt32BE(bytes.length, 5);
    if (carrier.stdin.writable) carrier.stdin.write(Buffer.concat([header, bytes]));
  }

  function waitFor(id: number, isWanted: boolean): void {
    if (isWanted && channels.has(id)) wanted.add(id);
    else wanted.delete(id);
    carrier.waitFor(wanted.size > 0);
  }

  function forgetIfOver(id: number): void {
    if (channels.get(id)?.awaited.size === 0 && channels.delete(id)) waitFor(id, false);
  }

  carrier.stdin.write(serverScript);
  carrier.waitFor(false);
  const heartbeat = setInterval(() => send('P', 0), (silenceSeconds * 1000) / 6).unref();
  const hasStarted = readFrames(carrier.stdout, (type, id, bytes) => {
    channels.get(id)?.receive(type, bytes);
    forgetIfOver(id);
  });
  void Promise.all([carrier.exited, text(carrier.stderr)]).then(([code, stderr]) => {
    clearInterval(heartbeat);
    lost.abort(explain({ code, stdout: '', stderr }, hasStarted()));
    for (const channel of channels.values())
      for (const type of channel.awaited) channel.receive(type, Buffer.from(String(lostCode)));
  });

  return {
    lost: lost.signal,
    transport(argv) {
      lost.signal.throwIfAborted();
      if (argv.some((word) => word.includes('\0'))) throw new Error('An argument cannot hold a NUL character.');
      const id = ++lastId;
      const channel = new Channel(
        (type, bytes) => channels.has(id) && send(type, id, bytes),
        (isWanted) => waitFor(id, isWanted),
      );
      channels.set(id, channel);
      channel.stdout.on('close', () => forgetIfOver(id));
      waitFor(id, true);
      send('S', id, Buffer.from(argv.map((word) => `${word}\0`).join('')));
      return channel;
    },
    close: () => void carrier.stdin.end(),
  };
}
