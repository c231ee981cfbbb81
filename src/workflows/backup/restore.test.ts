import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { digestOf } from '../node/record.ts';
import { sampleBackup, sampleFiles } from './fixtures/sample.ts';
import { inputsNamedIn, pathsInFlags } from './places.ts';
import { relocated, withAddress } from './relocate.ts';
import { revisionBump } from './restore-data.ts';

const flagsFile = '/var/lib/kubelet/kubeadm-flags.env';
const filesWith = (more) => sampleBackup(0, { ...sampleFiles, ...more });
const textsOf = (files) => Object.fromEntries(files.map(({ path, content }) => [path, content.toString()]));

test('inputs are followed through mounts and through other inputs, and logs are left out', () => {
  const { files } = inputsNamedIn(filesWith({}).files);
  const outside = (paths) => paths.filter((it) => it.startsWith('/srv')).sort();
  expect(outside([...files])).toEqual(outside(Object.keys(sampleFiles)));
});

test("the kubelet's inputs come from its flags and its config, however that was saved", () => {
  const { files, folders } = inputsNamedIn([
    ...filesWith({
      [flagsFile]: 'KUBELET_KUBEADM_ARGS="--resolv-conf=/etc/resolv.conf --config-dir=/srv/kubelet.d"\n',
      '/etc/default/kubelet': 'KUBELET_EXTRA_ARGS=--image-credential-provider-config /srv/provider.yaml\r\n',
    }).files,
    { path: '/var/lib/kubelet/config.yaml', content: Buffer.from('\ufefftlsCertFile: /srv/tls.crt\r\n', 'utf16le') },
  ]);
  expect([...files]).toEqual(expect.arrayContaining(['/srv/provider.yaml', '/srv/tls.crt']));
  expect([files.has('/etc/resolv.conf'), folders]).toEqual([false, ['/srv/kubelet.d']]);
});

test('a flag may name several files', () => {
  const paths = pathsInFlags(['--tls-sni-cert-key=/a.crt,/a.key:*.example.test', '--v=2', '--log-file', '/log']);
  expect(paths.map(({ path }) => path)).toEqual(['/a.crt', '/a.key']);
});

test('an address is replaced only where it stands whole', async () => {
  const property = fc.property(fc.ipV4(), fc.ipV4(), (from, other) => {
    const text = (address) => `cp=https://${address}:2380,${other} 1${from} ${from}1 ${from}.example.test`;
    fc.pre(from !== other);
    expect(withAddress(text(from), from, '192.0.2.9')).toBe(text('192.0.2.9'));
  });
  await fc.assert(property, { seed: 1 });
  expect(withAddress('[fd00::1]:1 fd00::12 fd00::1:2 =FD00::1', 'fd00::1', 'fd00::9')).toBe(
    '[fd00::9]:1 fd00::12 fd00::1:2 =fd00::9',
  );
});

test('on the same host, every file comes back as it was', async () => {
  expect(textsOf(await relocated(filesWith({}), { hostname: 'cp', address: '192.0.2.1' }))).toEqual(sampleFiles);
});

test("on another host the node keeps its name, and the record knows the edits for keelson's", async () => {
  const record = '/var/lib/kubelet/keelson.json';
  const backup = filesWith({ [record]: JSON.stringify({ files: { [flagsFile]: digestOf(sampleFiles[flagsFile]) } }) });
  const texts = textsOf(await relocated(backup, { hostname: 'spare', address: '192.0.2.9' }));
  expect(texts[flagsFile]).toBe('KUBELET_KUBEADM_ARGS="--hostname-override=cp --node-ip=192.0.2.9"\n');
  expect(JSON.parse(texts[record]).files).toEqual({ [flagsFile]: digestOf(texts[flagsFile]) });
});

test('a control plane is not moved away from the address that its nodes dial', async () => {
  const admin = {
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server: 'https://192.0.2.1:6443' } }],
    users: [{ name: 'u', user: {} }],
  };
  const backup = filesWith({ '/etc/kubernetes/admin.conf': JSON.stringify(admin) });
  await expect(relocated(backup, { hostname: 'cp', address: '192.0.2.9' })).rejects.toThrow('would never find it');
  await expect(relocated(backup, { hostname: 'cp', address: 'fd00::9' })).rejects.toThrow('of that family');
});

test('a second restore of a backup starts above all that was written after the first', () => {
  const [first, second] = ['2027-01-01T00:00Z', '2027-01-01T00:01Z'].map((it) => 42 + revisionBump(42, new Date(it)));
  expect(second - first).toBeGreaterThan(60 * 50_000);
  expect(revisionBump(second, new Date(0))).toBe(1e9);
});
