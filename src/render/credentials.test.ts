import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { clusterSpecOf } from '../config/defaults.ts';
import { CERTIFICATES, wantedCertificate } from '../pki/certificates.ts';
import { ensureAuthority, loadAuthority } from '../pki/ensure.ts';
import { keyMaker } from '../pki/keys.ts';
import { completeToken, tokenFromSecret, tokenSecret } from './bootstrap-token.ts';
import { buildKubeconfig, editKubeconfig, parseKubeconfig } from './kubeconfig.ts';
import { ensureKubeconfig, KUBECONFIGS, wantedKubeconfig } from './node-kubeconfigs.ts';

const now = new Date('2030-01-01T00:00:00.500Z');

test('a token comes back from its Secret', () => {
  const token = completeToken({ description: 'für CI', ttl: '90m' });
  expect(tokenFromSecret(tokenSecret(token, now))).toEqual({
    token: token.token,
    description: 'für CI',
    expires: '2030-01-01T01:30:00Z',
    usages: ['authentication', 'signing'],
    groups: ['system:bootstrappers:kubeadm:default-node-token'],
  });
  expect(tokenSecret(completeToken({ ttl: '0' }), now).data).not.toHaveProperty('expiration');
  expect(() => tokenSecret(completeToken({ ttl: '-1h' }), now)).toThrow('no length of time');
  expect(tokenFromSecret({ ...tokenSecret(token, now), metadata: { name: 'other' } })).toBeUndefined();
});

test.each([
  ['v1.34.3', ['kubeadm:cluster-admins']],
  ['v1.37.0', []],
])("under %s, the API server's kubelet client is in %j", (version, organizations) => {
  const kind = CERTIFICATES.find((it) => it.phase === 'apiserver-kubelet-client');
  expect(wantedCertificate(kind, { cluster: clusterSpecOf({}, version) })).toMatchObject({ organizations });
});

describe('a kubeconfig', () => {
  test('reads back as it was built, whatever its names', async () => {
    const text = fc.oneof(fc.string({ minLength: 1, unit: 'grapheme' }), fc.constantFrom('yes', '0644', 'a: b', '~'));
    await fc.assert(
      fc.property(fc.record({ clusterName: text, userName: text, server: text, token: text, ca: text }), (config) => {
        expect(parseKubeconfig(buildKubeconfig(config), 'f')).toMatchObject(config);
      }),
      { seed: 1 },
    );
  });

  test('keeps its other entries through an edit', () => {
    const text = `
current-context: b
contexts: [{name: b, context: {cluster: b, user: b, namespace: mine}}]
clusters: [{name: a, cluster: {server: a}}, {name: b, cluster: {server: b}}]
users: [{name: b, user: {exec: {command: login}}}]`;
    const edited = editKubeconfig(text, 'f', { server: 'c' });
    expect(parseKubeconfig(edited, 'f')).toMatchObject({ server: 'c', otherSettings: ['exec'] });
    expect(edited).toMatch(/server: a\n[^]*namespace: mine/);
  });

  test.each([
    ['', 'is not a kubeconfig'],
    ['clusters: 1', 'at clusters'],
    ['clusters: [{cluster: {certificate-authority-data: "LS0…"}}]', 'certificate-authority-data'],
    ['current-context: x', 'has no context "x"'],
    ['clusters: [{cluster: {server: a}}, {cluster: {server: b}}]', 'has no current context'],
  ])('%j is refused', (text, words) => expect(() => parseKubeconfig(text, 'f')).toThrow(words));
});

describe("a node's kubeconfig", async () => {
  const input = {
    cluster: clusterSpecOf({}, 'v1.34.3'),
    nodeName: 'one',
    endpoint: { advertiseAddress: 'fd00::1', bindPort: 6443 },
  };
  const issuing = () => ({ keys: keyMaker('ECDSA-P256'), now });
  const newCa = () => ensureAuthority(wantedCertificate(CERTIFICATES[0], input), {}, issuing());
  const ca = await newCa();
  const wanted = wantedKubeconfig(
    KUBECONFIGS.find((it) => it.phase === 'kubelet'),
    input,
  );
  const made = await ensureKubeconfig(wanted, undefined, ca, issuing());

  test('is kept when right, even once the kubelet has taken over its certificate', async () => {
    const rotated = editKubeconfig(made.content, 'f', { certFile: '/current.pem', keyFile: '/current.pem' });
    expect(made.config.server).toBe('https://[fd00::1]:6443');
    for (const text of [made.content, `# mine\r\n${made.content}`, rotated]) {
      expect((await ensureKubeconfig(wanted, text, ca, issuing())).reason).toBeUndefined();
    }
  });

  test("follows a new address without the CA's key, but not a new name", async () => {
    const external = loadAuthority('ca', { cert: ca.cert }, now);
    const moved = await ensureKubeconfig({ ...wanted, server: 'https://b' }, made.content, external, issuing());
    expect(moved.config).toMatchObject({ server: 'https://b', cert: made.config.cert });
    const renamed = { ...wanted, commonName: 'system:node:two' };
    await expect(ensureKubeconfig(renamed, made.content, external, issuing())).rejects.toThrow(
      'is for system:node:one',
    );
    expect((await ensureKubeconfig(renamed, made.content, ca, issuing())).config.cert).not.toBe(made.config.cert);
  });

  test('of another cluster is refused', async () => {
    await expect(ensureKubeconfig(wanted, made.content, await newCa(), issuing())).rejects.toThrow('trusts a CA other');
  });
});
