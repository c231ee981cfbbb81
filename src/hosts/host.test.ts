import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { buffer, text } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { linux } from '../platform/linux.ts';
import { localHost } from './local-host.ts';
import { multiplexed } from './multiplexer.ts';
import { startProgram, takeLine } from './programs.ts';
import { mustRun } from './run.ts';
import { shellHost } from './shell-host.ts';

const onLinux = describe.runIf(process.platform === 'linux');
const canMount = spawnSync('unshare', ['--mount', 'true']).status === 0;

let root;
const at = (...parts) => linux.path(root, ...parts);
beforeEach(() => void (root = fs.realpathSync(fs.mkdtempSync(`${tmpdir()}/keelson-host-`))));
afterEach(() => fs.rmSync(root, { recursive: true }));

async function listen(where, serve = (socket) => socket.pipe(socket)) {
  const server = createServer({ allowHalfOpen: true }, serve).listen(where);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return server;
}

onLinux.each([
  ['local', localHost()],
  ['shell', shellHost((argv) => startProgram(argv))],
  ['multiplexed', shellHost(multiplexed((argv) => startProgram(argv), String).transport)],
])('the %s host', (_, host) => {
  test('runs a program with input, and gives its output and code', async () => {
    const result = await host.run(['sh', '-c', 'cat; printf %s "$0" >&2; exit 3', `a 'b' $c`], { input: 'é\n\nx' });
    expect(result).toEqual({ code: 3, stdout: 'é\n\nx', stderr: `a 'b' $c` });
    expect((await host.run(['keelson-no-such-program'])).code).toBe(127);
    expect((await host.environment()).HOME).toBe(process.env.HOME);
  });

  test("mustRun fails in the program's words", async () => {
    await expect(mustRun(host, ['sh', '-c', 'echo no disk >&2; exit 4'])).rejects.toMatchObject({
      findings: [{ message: expect.stringContaining('exit code 4'), evidence: ['no disk'] }],
    });
  });

  test('a signal ends the program', async () => {
    const controller = new AbortController();
    const program = host.spawn(['sh', '-c', 'echo ready; exec sleep 600'], controller.signal);
    const running = host.run(['sleep', '600'], { signal: controller.signal });
    expect(await takeLine(program.stdout)).toBe('ready');
    controller.abort(new Error('enough'));
    await expect(running).rejects.toThrow('enough');
    expect(await program.exited).toBe(143);
  });

  test('writes, describes, lists, links and removes files', async () => {
    const big = randomBytes(3_000_000);
    await host.write([
      { path: at('a/b/key'), content: big, mode: 0o600 },
      { path: at('a/.empty'), content: '', mode: 0o755 },
    ]);
    await host.link(at('a/current'), at('gone'));
    await host.link(at('a/current'), at('a/b/key'));
    const [content, empty, missing] = await host.read([at('a/current'), at('a/.empty'), at('a/.empty/x')]);
    expect([content!.equals(big), empty!.length, missing]).toEqual([true, 0, undefined]);
    expect(await host.stat([at('a/current'), at('nothing'), at('a/.empty'), at('a')])).toMatchObject([
      { type: 'file', mode: 0o600, size: big.length, linkTarget: at('a/b/key') },
      undefined,
      { type: 'file', mode: 0o755, size: 0 },
      { type: 'directory', mode: 0o755 },
    ]);
    expect(await host.list(at('a'))).toEqual(['.empty', 'b', 'current']);
    await host.link(at('a/current'), at('a/b'));
    await host.remove([at('a/current'), at('nothing/at/all')]);
    expect(await host.list(at('a/b'))).toEqual(['key']);
    await host.remove([at('a')]);
    expect([await host.list(at('a')), await host.list(at())]).toEqual([undefined, []]);
  });

  test('a directory gets its mode, and one that exists keeps its own', async () => {
    await host.makeDirectory(at('x/y'), 0o700);
    await host.makeDirectory(at('x'), 0o700);
    expect(await host.stat([at('x'), at('x/y')])).toMatchObject([{ mode: 0o755 }, { mode: 0o700 }]);
  });

  test('a failed write leaves no file, runs none of its content, and spoils no other call', async () => {
    fs.mkdirSync(at('folder'));
    const files = ['folder', 'later'].map((name) => ({ path: at(name), content: `touch ${at('ran')}\n`, mode: 0o644 }));
    const [written, listed] = await Promise.allSettled([host.write(files), host.list(at('folder'))]);
    expect([written.status, listed]).toEqual(['rejected', { status: 'fulfilled', value: [] }]);
    expect(fs.readdirSync(root)).toEqual(['folder']);
  });

  test('any name stays text', async () => {
    const name = fc
      .string({ unit: fc.constantFrom(...`'"\\$\`\n\t *?[;&(-.é#a`), minLength: 1 })
      .filter((it) => it !== '.' && it !== '..');
    const property = fc.property(name, name, async (folder, file) => {
      await host.write([{ path: at(folder, file), content: file, mode: 0o644 }]);
      await host.link(at(folder, 'link'), at(folder, file));
      expect(fs.readFileSync(at(folder, file), 'utf8')).toBe(file);
      expect(String(await host.read([at(folder, file)]))).toBe(file);
      expect(await host.stat([at(folder, 'link')])).toMatchObject([{ linkTarget: at(folder, file) }]);
      expect(await host.list(at(folder))).toEqual([file, 'link'].sort());
      await host.remove([at(folder)]);
      expect(fs.readdirSync(root)).toEqual([]);
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });

  test.runIf(canMount)('never removes through a mount point', async () => {
    for (const folder of ['data', 'pods/a volume']) fs.mkdirSync(at(folder), { recursive: true });
    fs.writeFileSync(at('data/precious'), '');
    execFileSync('mount', ['--bind', at('data'), at('pods/a volume')]);
    try {
      await expect(host.remove([at('pods')])).rejects.toThrow(`mounted at ${at('pods/a volume')}.`);
      expect(fs.readdirSync(at('data'))).toEqual(['precious']);
    } finally {
      execFileSync('umount', [at('pods/a volume')]);
    }
  });

  test('a lock keeps out both kinds of host until it is released', async () => {
    const release = await host.lock(at('run/lock'));
    expect([await host.lock(at('run/lock')), await localHost().lock(at('run/lock'))]).toEqual([undefined, undefined]);
    await release!();
    const again = await host.lock(at('run/lock'));
    expect(again).toBeDefined();
    await again!();
  });

  test('connects to ports and sockets, and says when it is refused', async () => {
    const server = await listen({ host: '127.0.0.1', port: 0 });
    await listen(at('a socket'));
    const port = { host: '127.0.0.1', port: server.address().port };
    for (const destination of [port, { ...port, isEager: true }, { socket: at('a socket') }]) {
      const sent = randomBytes(2_000_000);
      const connection = await host.connect(destination);
      expect((await buffer(connection.end(sent))).equals(sent)).toBe(true);
    }
    server.close();
    await expect(host.connect(port)).rejects.toMatchObject({ code: 'ECONNREFUSED' });
    await expect(host.connect({ ...port, isEager: true }).then(text)).rejects.toMatchObject({ code: 'ECONNREFUSED' });
    await expect(host.connect({ socket: at('none') })).rejects.toMatchObject({ code: 'ENOENT' });
  });

  test('writes as its own user, whatever else a file carries', async () => {
    await host.write([{ path: at('file'), content: '', mode: 0o600, owner: { uid: 4321, gid: 4321 } }]);
    expect(fs.statSync(at('file')).uid).toBe(process.getuid());
  });

  test('hears a server that speaks first and hangs up', async () => {
    await listen(at('socket'), (socket) => socket.end('hello\n'));
    expect(await text(await host.connect({ socket: at('socket') }))).toBe('hello\n');
  });
});

onLinux('the shell host', () => {
  test('starts one program for all file calls and one for all refused dials, with no content in arguments', async () => {
    const transport = vi.fn((argv) => startProgram(argv));
    const host = shellHost(transport);
    for (let round = 0; round < 3; round++) {
      await host.write([{ path: at('key'), content: 'secret', mode: 0o600 }]);
      await expect(host.connect({ socket: at('none') })).rejects.toThrow('ENOENT');
    }
    expect(transport).toHaveBeenCalledTimes(2);
    expect(JSON.stringify(transport.mock.calls)).not.toContain('secret');
  });

  test('a sender that dies halfway leaves the old file', async () => {
    fs.writeFileSync(at('file'), 'old');
    const host = shellHost((argv) => startProgram(['sh', '-c', 'head -c 5000 | "$@"', 'sh', ...argv]));
    await expect(host.write([{ path: at('file'), content: 'x'.repeat(9000), mode: 0o600 }])).rejects.toThrow();
    expect([fs.readdirSync(root), fs.readFileSync(at('file'), 'utf8')]).toEqual([['file'], 'old']);
  });

  test("a broken transport fails every call in the transport's words", async () => {
    const host = shellHost(() => startProgram(['sh', '-c', 'echo no route >&2; exit 255']));
    for (const call of [
      () => host.read([at('x')]),
      () => host.lock(at('x')),
      () => host.connect({ socket: at('x') }),
    ]) {
      await expect(call()).rejects.toMatchObject({ findings: [{ evidence: ['no route'] }] });
    }
  });
});
