import { once } from 'node:events';
import { createServer } from 'node:https';
import { expect, it, onTestFinished } from 'vitest';
import { localHost } from '../hosts/local-host.ts';
import { issueAuthority, issueLeaf } from '../pki/issue.ts';
import { keyMaker } from '../pki/keys.ts';
import { HttpClient } from './http.ts';

it("trusts the node's CAs where none is given, and only the given one otherwise", async () => {
  const identity = {
    commonName: 'ca',
    organizations: [],
    usages: ['server'],
    dnsNames: [],
    ipAddresses: ['127.0.0.1'],
  };
  const [terms, keys] = [{ identity, validityMs: 3_600_000, now: new Date() }, keyMaker('ECDSA-P256')];
  const [caKey, otherKey, key] = await Promise.all(['ca', 'other', 'server'].map(keys.key));
  const [ca, other] = await Promise.all([caKey, otherKey].map((it) => issueAuthority({ ...terms, key: it })));
  const leaf = { ...terms, identity: { ...identity, commonName: 'server' }, key };
  const server = createServer({ key, cert: await issueLeaf(leaf, { cert: ca, key: caKey }) }, (_, it) => it.end('ok'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  const ask = (trusted, tls) => {
    const node = { ...localHost(), read: async () => [Buffer.from(trusted)] };
    const client = new HttpClient(node, `https://127.0.0.1:${server.address().port}`, tls);
    return client.send({ path: '/', signal: new AbortController().signal }).finally(() => client.close());
  };
  expect((await ask(ca, {})).text).toBe('ok');
  await expect(ask(other, {})).rejects.toMatchObject({ isTlsRefusal: true });
  await expect(ask(ca, { ca: other })).rejects.toMatchObject({ isTlsRefusal: true });
});
