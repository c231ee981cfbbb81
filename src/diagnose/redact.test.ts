import { generateKeyPairSync } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { redact } from './redact.ts';

const secret = 'Zq81xKp0Lm42Vb77Rt';

it.each([
  `join --token abcdef.${secret.toLowerCase().slice(0, 16)} --v 5`,
  `--certificate-key ${secret}`,
  `--certificate-key=${secret}`,
  `certificateKey: ${secret}`,
  `    client-key-data: ${secret}`,
  `  - token: "${secret}"`,
  `Authorization: Bearer ${secret}`,
  `HTTPS_PROXY=http://me:${secret}@proxy.test`,
  `HTTPS_PROXY=http://me:p@${secret}@proxy.test`,
  `HTTPS_PROXY=http://me@corp.test:${secret}@proxy.test`,
  `HTTPS_PROXY=me:${secret}@proxy.test:3128`,
  `    - name: https_proxy\n      value: me:${secret}@proxy.test:3128`,
  `login --password ${secret} --v 5`,
  `      - --oidc-client-secret\n      - ${secret}`,
  `  passphrase: |\n    one line\n    ${secret}\n  next: 1`,
  `    - name: VAULT_TOKEN\n      value: >-\n        ${secret}`,
  `staticPodURLHeader:\n  X-Own:\n  - ${secret}\nkind: KubeletConfiguration`,
  `  Authorization = ["token ${secret}"]`,
  `  password = "two words ${secret}"`,
  `  auth = '${secret}'`,
  `{"identitytoken":"${secret}"}`,
  `err="body {\\"token\\":\\"${secret}\\"}"`,
  `AWS_SECRET_ACCESS_KEY=${secret}`,
  `    - name: VAULT_TOKEN\n      value: ${secret}`,
  `eyJhbGciOiJSUzI1NiJ9.e30.${secret}`,
])('removes the secret from %j', (text) => {
  expect(redact(text).toLowerCase()).not.toContain(secret.toLowerCase().slice(0, 16));
});

it('removes a private key, whole, cut short or in base64', () => {
  const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' });
  const base64 = Buffer.from(pem).toString('base64');
  expect(redact(`a ${pem} b ${pem.slice(0, 120)}`)).not.toContain(pem.split('\n')[1]);
  expect(redact(`data ${base64} end`)).toBe('data [redacted] end');
});

it.each([
  '--enable-bootstrap-token-auth=true --client-cert-auth=true',
  '--token-auth-file=/etc/tokens.csv --tls-private-key-file=/etc/kubernetes/pki/apiserver.key',
  'invalid bearer token: it has expired',
  'https://198.51.100.1:6443/api?x=a@b',
  'image: etcd:3.5.16-0@sha256:0123',
  '{"user":"ada@example.test"}',
  'authorization:\n  mode: Webhook',
  `containerID="${'ab'.repeat(32)}"`,
])('leaves %j as it is', (text) => expect(redact(text)).toBe(text));

it('finds a token wherever it stands', async () => {
  const around = fc.string().map((text) => ` ${text} `);
  const property = fc.property(around, fc.stringMatching(/^[a-z0-9]{16}$/), around, (before, hidden, after) => {
    expect(redact(`${before}abc123.${hidden}${after}`)).not.toContain(`.${hidden}`);
  });
  await fc.assert(property, { seed: 1 });
});

it('gets through a long line of near misses', () => {
  for (const piece of ['a', ' ', '://a:', 'token', '--', 'eyJ-', 'name: ', 'a:=']) {
    const text = piece.repeat(200_000);
    expect(redact(text)).toBe(text);
  }
});
