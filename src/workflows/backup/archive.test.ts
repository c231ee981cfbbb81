import { createWriteStream } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { packTar, unpackTar } from 'modern-tar';
import { afterAll, expect, test } from 'vitest';
import { archivePathFor, createArchiveFile } from './archive-file.ts';
import { sampleBackup, sampleFiles, snapshotOf } from './fixtures/sample.ts';
import { readArchive } from './read-archive.ts';
import { writeArchive } from './write-archive.ts';

const operation = { signal: new AbortController().signal, report: () => undefined };
const folder = await mkdtemp(join(tmpdir(), 'keelson-archive-'));
const file = join(folder, 'backup.tar.gz');
const formatOne = fileURLToPath(new URL('fixtures/format-1.tar.gz', import.meta.url));
const sound = await readFile(formatOne);
const snapshot = snapshotOf(Buffer.from('not a database'));
afterAll(() => rm(folder, { recursive: true }));

async function open(path) {
  let bytes;
  const { snapshotSha256, ...backup } = await readArchive(path, operation.signal, async (it) => {
    bytes = await buffer(it);
  });
  return { backup, bytes };
}

const openBytes = (bytes) => writeFile(file, bytes).then(() => open(file));

async function writeAndOpen(backup, chunks) {
  await writeArchive(backup, chunks, createWriteStream(file), operation);
  return open(file);
}

async function openRepacked(change) {
  const entries = await unpackTar(gunzipSync(sound));
  change(entries);
  return openBytes(gzipSync(await packTar(entries)));
}

test('an archive of format 1 opens', async () => {
  expect(await open(formatOne)).toEqual({ backup: sampleBackup(snapshot.length), bytes: snapshot });
});

test('what is written is read back, whatever its names and sizes', async () => {
  const names = fc.stringMatching(/^[\w é'"$*\\-]{1,150}$/).map((it) => `/etc/kubernetes/pki/${it}`);
  const property = fc.property(fc.dictionary(names, fc.string()), fc.nat(200_000), async (files, size) => {
    const bytes = snapshotOf(Buffer.alloc(size, 'etcd'));
    const backup = sampleBackup(bytes.length, { ...files });
    const read = await writeAndOpen(backup, [bytes.subarray(0, size >> 1), bytes.subarray(size >> 1)]);
    expect([read.backup, read.bytes.equals(bytes)]).toEqual([backup, true]);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test('an archive that is cut short is refused', async () => {
  for (const length of [
    0,
    1,
    sound.length - 1,
    ...(await fc.sample(fc.nat(sound.length - 1), { seed: 2, numRuns: 25 })),
  ])
    await expect(openBytes(sound.subarray(0, length))).rejects.toThrow('is damaged');
});

test('a flipped bit is refused, unless it changes nothing', async () => {
  const whole = await open(formatOne);
  for (const bit of await fc.sample(fc.noBias(fc.nat(sound.length * 8 - 1)), { seed: 3, numRuns: 50 })) {
    const bytes = Buffer.from(sound);
    bytes[bit >> 3] ^= 1 << (bit & 7);
    const outcome = await openBytes(bytes).catch((error) => error.findings[0].rule);
    expect([whole, 'backup-damaged']).toContainEqual(outcome);
  }
});

const editIndex = (from, to) => (entries) => {
  entries[0].data = Buffer.from(Buffer.from(entries[0].data).toString().replace(from, to));
  entries[0].header.size = entries[0].data.length;
};

test.each([
  ['ca.key does not match its checksum', (entries) => entries[3].data.fill(0)],
  ['snapshot does not match its checksum', (entries) => entries.at(-1).data.fill(0, 0, 1)],
  ['ends before etcd/snapshot.db', (entries) => entries.pop()],
  ['does not list', (entries) => entries.push(entries[3])],
  [
    'has the symlink',
    (entries) => (entries[3] = { header: { ...entries[3].header, size: 0, type: 'symlink', linkname: '/' } }),
  ],
  ['where the file backup.json belongs', (entries) => entries.shift()],
  ['has format 2: a newer keelson', editIndex('"formatVersion": 1', '"formatVersion": 2')],
  ['has a bad files.0.mode', editIndex('"mode": 384', `"mode": ${0o4755}`)],
])('a repacked archive is refused: %s', async (words, change) => {
  await expect(openRepacked(change)).rejects.toThrow(words);
});

test('a field from a later release is passed over', async () => {
  expect(await openRepacked(editIndex('{', '{"more": 1,'))).toEqual(await open(formatOne));
});

test.each([
  ['/etc/kubernetes/../shadow', 'has a bad files.7.path'],
  ['etc/kubernetes/relative', 'has a bad files.7.path'],
  ['/etc/kubernetes-other/file', 'no file of a control plane'],
  ['/root/.ssh/authorized_keys', 'no file of a control plane'],
  ['/var/lib/kubelet/pods/file', 'no file of a control plane'],
  ['/srv/keys/unnamed', 'no file of a control plane'],
  ['/srv/keys/audit.log', 'no file of a control plane'],
])('%s may not be in an archive', async (path, words) => {
  const backup = sampleBackup(snapshot.length, { ...sampleFiles, [path]: 'text' });
  await expect(writeAndOpen(backup, [snapshot])).rejects.toThrow(words);
});

test('an archive that unpacks past the limit is refused', async () => {
  const padding = Array(50).fill(gzipSync(Buffer.alloc(2 ** 20)));
  await expect(openBytes(Buffer.concat([sound, ...padding]))).rejects.toThrow('more than a backup may hold');
});

test('a file is private, and has its name only if all went well', async () => {
  const place = join(folder, 'place');
  await mkdir(place);
  const path = await archivePathFor(place, 'new.tar.gz');
  const create = (chunks) =>
    createArchiveFile(path, (stream) => writeArchive(sampleBackup(snapshot.length), chunks, stream, operation), open);
  const failing = function* () {
    yield snapshot.subarray(0, 5);
    throw new Error('etcd went away');
  };
  await expect(create(failing())).rejects.toThrow('etcd went away');
  await expect(create([Buffer.alloc(snapshot.length)])).rejects.toThrow('checksum');
  expect(await readdir(place)).toEqual([]);
  await create([snapshot]);
  if (process.platform !== 'win32') expect((await stat(path)).mode & 0o777).toBe(0o600);
  await expect(archivePathFor(path, 'unused')).rejects.toThrow('never replaces');
  await expect(archivePathFor(join(place, 'absent/'), 'name')).rejects.toThrow('no folder');
});
