import { spawnSync } from 'node:child_process';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { layoutOf } from './layout.ts';
import { linux } from './linux.ts';
import { windowsDialect } from './windows.ts';

const seeded = { seed: 1, numRuns: 500 };
const windows = windowsDialect('d');
const word = fc.string({ unit: fc.constantFrom(...' \t\n"\'\\$`%^&*;#aé') });
const name = fc.string({ unit: fc.constantFrom(...'av $%é-'), minLength: 1 });
const names = fc.array(name, { minLength: 1 });

/** As the C runtime and Go split a command line, where they agree. */
function argumentsOf(line) {
  const words = [];
  let [current, isQuoted] = [undefined, false];
  for (const { 0: token, 1: slashes, index } of line.matchAll(/(\\*)"|[^]/g)) {
    if (slashes === undefined && !isQuoted && /[ \t]/.test(token)) {
      words.push(current);
      current = undefined;
      continue;
    }
    current = (current ?? '') + (slashes === undefined ? token : '\\'.repeat(slashes.length >> 1));
    if (slashes === undefined) continue;
    if (slashes.length % 2) current += '"';
    else if (isQuoted && line[index + token.length] === '"') throw new Error('Programs differ on "" inside quotes.');
    else isQuoted = !isQuoted;
  }
  return [...words, current];
}

describe.each([
  [linux, '/', '/'],
  [windows, 'D:\\', '\\'],
])('paths (%#)', (dialect, root, separator) => {
  it('start at the root, have one separator, and come apart as they were joined', async () => {
    await fc.assert(
      fc.property(names, name, (folders, last) => {
        const folder = dialect.path(`/${folders.join('/')}`);
        const path = dialect.path(folder, last);
        expect(path).toBe(root + [...folders, last].join(separator));
        expect([dialect.parent(path), dialect.baseName(path)]).toEqual([folder, last]);
        expect([dialect.path(path), dialect.isAbsolute(path)]).toEqual([path, true]);
      }),
      seeded,
    );
  });

  it('stay relative if they were', async () => {
    await fc.assert(
      fc.property(names, (parts) => dialect.path(...parts) === parts.join(separator)),
      seeded,
    );
  });
});

it('keeps the drive or share that a Windows path has', () => {
  expect(['C:/src/a', '//host/share/a', '\\\\host\\share\\a'].map((path) => windows.path(path))).toEqual([
    'C:\\src\\a',
    '\\\\host\\share\\a',
    '\\\\host\\share\\a',
  ]);
  expect(layoutOf(windowsDialect()).kubeconfig('kubelet')).toBe('C:\\etc\\kubernetes\\kubelet.conf');
});

it.each(['', 'DD:', 'D:\\k', '1:'])('refuses the drive %j', (drive) => {
  expect(() => windowsDialect(drive)).toThrow('is not a drive');
});

it.skipIf(process.platform === 'win32')('gives a real shell any words unchanged', async () => {
  const words = await fc.sample(word, seeded);
  const { stdout } = spawnSync('sh', ['-c', linux.commandLine(['printf', '%s\\0', ...words])], { encoding: 'utf8' });
  expect(stdout.split('\0').slice(0, -1)).toEqual(words);
});

it('gives a Windows program any words unchanged, with no variable for the service manager to expand', async () => {
  await fc.assert(
    fc.property(fc.array(word), (words) => {
      const argv = ['C:\\Program Files\\k.exe', ...words];
      const line = windows.commandLine(argv);
      expect(argumentsOf(line)).toEqual(argv);
      expect(line).not.toMatch(/%[^"%]*%/);
    }),
    seeded,
  );
});

it.each(['//./pipe/x', '\\\\.\\pipe\\x', 'npipe:////./pipe/x', 'npipe://./pipe/x', 'npipe://\\\\.\\pipe\\x'])(
  'stores and dials %s on Windows, and names the socket to use on Linux',
  (socket) => {
    expect([windows.endpoint(socket), windows.socketPath(socket)]).toEqual(['npipe:////./pipe/x', '\\\\.\\pipe\\x']);
    expect(() => linux.endpoint(socket)).toThrow('is a Windows named pipe');
  },
);

it.each(['/run/pipe/c.sock', 'unix:///run/pipe/c.sock'])('takes %s for a socket of Linux alone', (socket) => {
  expect(linux.endpoint(socket)).toBe('unix:///run/pipe/c.sock');
  expect(() => windows.endpoint(socket)).toThrow('named pipe');
});
