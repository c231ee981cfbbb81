import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { linux } from '../platform/linux.ts';
import { decryptSharedFiles, encryptSharedFiles, generateCertificateKey, sharedFiles } from './shared-certificates.ts';
import { generateToken, parseToken, signClusterInfo, verifyClusterInfo } from './token.ts';

const token = 'abcdef.0123456789abcdef';

test('a generated token parses, and a refusal does not repeat the secret', () => {
  expect(parseToken(generateToken()).secret).toHaveLength(16);
  for (const text of [`${token}\n`, token.toUpperCase(), token.slice(1), `${token}0`]) {
    expect(() => parseToken(text)).toThrow(/^(?!.*0123456789)A bootstrap token/);
  }
});

test('a signature holds for its own text and token alone', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), (text) => {
      const signature = signClusterInfo(text, token);
      expect(verifyClusterInfo(text, signature, token)).toBe(true);
      expect(verifyClusterInfo(`${text} `, signature, token)).toBe(false);
      expect(verifyClusterInfo(text, signature, 'abcdef.0123456789abcdee')).toBe(false);
      expect(verifyClusterInfo(text, signature.replace(/\.\..*/, '..'), token)).toBe(false);
    }),
    { seed: 1 },
  );
});

test('shared certificates come back with their key, and with no other', () => {
  const files = sharedFiles({ certificatesDir: '/pki', etcd: {} }, linux);
  const contents = files.map(({ name }) => (name === 'ca.key' ? undefined : Buffer.from(name)));
  const key = generateCertificateKey();
  const data = encryptSharedFiles(files, contents, key);
  const written = decryptSharedFiles(files, data, key);
  expect(written).toHaveLength(7);
  expect(written).toContainEqual({
    name: 'etcd-ca.key',
    path: '/pki/etcd/ca.key',
    mode: 0o600,
    content: Buffer.from('etcd-ca.key'),
  });
  expect(() => decryptSharedFiles(files, data, generateCertificateKey())).toThrow('does not open');
  expect(() => decryptSharedFiles(files, {}, key)).toThrow('has no ca.key');
  expect(() => decryptSharedFiles(files, data, 'abc')).toThrow('64 hexadecimal');
});

test("an external etcd's files take the place of etcd's CA", () => {
  const external = { endpoints: [], caFile: '/e/ca', certFile: '/e/cert', keyFile: '/e/key' };
  const files = sharedFiles({ certificatesDir: '/pki', etcd: { external } }, linux);
  expect(files.filter(({ name }) => name.includes('etcd'))).toEqual([
    { name: 'external-etcd-ca.crt', path: '/e/ca', mode: 0o644 },
    { name: 'external-etcd.key', path: '/e/key', mode: 0o600 },
    { name: 'external-etcd.crt', path: '/e/cert', mode: 0o644 },
  ]);
});
