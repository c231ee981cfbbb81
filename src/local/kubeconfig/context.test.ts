import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { decodeText } from '../../config/source.ts';
import { parseKubeconfig } from '../../render/kubeconfig.ts';
import { addContext, checkContext, removeContext } from './context.ts';
import { kubeconfigFiles } from './file.ts';

const access = { server: 'https://10.213.128.2:6443', ca: 'CA', cert: 'CERT', key: 'KEY' };
const context = (name, clusterId = '00000001') => ({ name, clusterId, access });
const mine = `# My clusters.
apiVersion: v1
kind: Config
clusters: # all of them
    # Careful!
    -   name: prod
        cluster: {server: "https://prod.example", unknown-field: 0o17}

contexts:
- context:
    cluster: prod
    user: me
  name: prod
# People
users: [{name: me, user: {token: 'yes'}}]
current-context: prod   # for now
`;

let folder, file;
const read = () => decodeText(fs.readFileSync(file));
beforeEach(() => (file = join((folder = fs.mkdtempSync(join(tmpdir(), 'keelson-'))), 'config')));
afterEach(() => {
  fs.rmSync(folder, { recursive: true });
  vi.unstubAllEnvs();
});

test.each([
  ['with comments', Buffer.from(mine)],
  ['with CRLF and a byte-order mark', Buffer.from(`\ufeff${mine.replaceAll('\n', '\r\n')}`)],
  ['with CR alone', Buffer.from(mine.replaceAll('\n', '\r'))],
  ['in UTF-16', Buffer.from(`\ufeff${mine}`, 'utf16le')],
  ['between document markers', Buffer.from(`---\n${mine}...\n`)],
  ['with no final newline', Buffer.from(mine.trimEnd())],
  ['in JSON', Buffer.from(JSON.stringify(parse(mine), null, 2))],
])('a kubeconfig %s gets the context, and is the same to the byte once that is removed', async (_, bytes) => {
  fs.writeFileSync(file, bytes);
  await addContext(file, context('keelson'));
  expect(parseKubeconfig(read(), file)).toMatchObject(access);
  await removeContext(file, '00000001');
  expect(fs.readFileSync(file)).toEqual(bytes);
});

test.each([
  '',
  '# Nothing yet',
  '{}',
  'clusters: null # none\ncontexts: []\nusers:\ncurrent-context:',
  '{"clusters":null,"users":[]}',
  '  kind: Config\n  preferences: {}\n# End\n',
])('the empty kubeconfig %j gets the context', async (text) => {
  fs.writeFileSync(file, text);
  await addContext(file, context('keelson'));
  expect(parseKubeconfig(read(), file)).toMatchObject(access);
  expect(read().match(/#.*/g)).toEqual(text.match(/#.*/g));
});

test('however it has been laid out again since, only its own entries go', async () => {
  const layout = fc.record({
    indent: fc.integer({ min: 2, max: 6 }),
    indentSeq: fc.boolean(),
    collectionStyle: fc.constantFrom('block', 'flow'),
  });
  const property = fc.property(layout, fc.nat(2), fc.string({ minLength: 1 }), async (options, position, token) => {
    const own = parse(mine);
    own.users.push({ name: 'other', user: { token } });
    fs.writeFileSync(file, stringify(own, { ...options, compat: 'yaml-1.1' }));
    await addContext(file, context('keelson'));
    const merged = parse(read());
    for (const list of [merged.clusters, merged.contexts, merged.users]) list.splice(position, 0, list.shift());
    fs.writeFileSync(file, stringify(merged, { ...options, compat: 'yaml-1.1' }));
    await removeContext(file, '00000001');
    expect(parse(read())).toEqual(own);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test("the user's context is current again, whichever cluster goes first", async () => {
  fs.writeFileSync(file, mine);
  await addContext(file, context('keelson-a', '0000000a'));
  await addContext(file, context('keelson-b', '0000000b'));
  await addContext(file, context('keelson-b', '0000000b'));
  await removeContext(file, '0000000a');
  expect(parse(read())['current-context']).toBe('keelson-b');
  await removeContext(file, '0000000b');
  expect(read()).toBe(mine);
});

test('merges at the same time lose nothing', async () => {
  await Promise.all(['a', 'b', 'c', 'd'].map((name) => addContext(file, context(name))));
  expect(
    parse(read())
      .users.map(({ name }) => name)
      .sort(),
  ).toEqual(['a', 'b', 'c', 'd']);
  expect(fs.readdirSync(folder)).toEqual(['config']);
});

test.runIf(process.platform !== 'win32')('a link stays a link, and its file becomes private', async () => {
  fs.symlinkSync('dotfiles/kube', file);
  await addContext(file, context('a'));
  fs.chmodSync(file, 0o644);
  await addContext(file, context('b'));
  expect([fs.readlinkSync(file), fs.statSync(file).mode & 0o777]).toEqual(['dotfiles/kube', 0o600]);
});

test.runIf(process.getuid?.() === 0)("what root makes in a user's folder is that user's", async () => {
  fs.chownSync(folder, 1234, 1234);
  await addContext(join(folder, '.kube/config'), context('a'));
  expect(['.kube', '.kube/config'].map((path) => fs.statSync(join(folder, path)).uid)).toEqual([1234, 1234]);
});

test('of a KUBECONFIG list the first file that exists is used, or else the last, and none may clash', async () => {
  const [first, last] = [join(folder, 'first'), join(folder, 'last')];
  vi.stubEnv('KUBECONFIG', [first, '', file, last].join(delimiter));
  expect(kubeconfigFiles().target).toBe(last);
  fs.writeFileSync(file, '');
  fs.writeFileSync(last, mine);
  expect([kubeconfigFiles().target, kubeconfigFiles(first).target]).toEqual([file, first]);
  await expect(checkContext(kubeconfigFiles(), 'prod')).rejects.toThrow(`${last} already has a cluster named prod`);
});

test.each([
  ['users: [{name: keelson}]', 'keelson did not make'],
  ['clusters: [', 'not valid YAML'],
  ['kind: Pod', 'is not a kubeconfig'],
  ['clusters: &shared []\nusers: *shared', 'without touching other entries'],
])('%j is refused and left alone', async (text, cause) => {
  fs.writeFileSync(file, text);
  await expect(checkContext(kubeconfigFiles(file), 'keelson')).rejects.toThrow(cause);
  await expect(addContext(file, context('keelson'))).rejects.toThrow(cause);
  expect([read(), fs.readdirSync(folder)]).toEqual([text, ['config']]);
});

test('what is no file is refused', async () => {
  await expect(checkContext(kubeconfigFiles(folder), 'keelson')).rejects.toThrow('is not a file');
});

test.each([
  ['the same cluster keeps', '00000001', 'shop'],
  ['a new cluster of that name drops', '00000002', undefined],
])('%s the namespace that the user gave the context', async (_, clusterId, namespace) => {
  await addContext(file, context('keelson'));
  fs.writeFileSync(file, read().replace(/( +)user: keelson/, '$&\n$1namespace: shop'));
  await addContext(file, context('keelson', clusterId));
  expect(parse(read()).contexts.map((it) => it.context.namespace)).toEqual([namespace]);
});
