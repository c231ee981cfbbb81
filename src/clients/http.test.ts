import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { afterAll, expect, it } from 'vitest';
import { localHost } from '../hosts/local-host.ts';
import { issueAuthority, issueLeaf } from '../pki/issue.ts';
import { keyMaker } from '../pki/keys.ts';
import { HttpClient } from './http.ts';

const identity = { commonName: 'ca', organizations: [], usages: ['server'], dnsNames: [], ipAddresses: ['127.0.0.1'] };
const [terms, keys] = [{ identity, validityMs: 3_600_000, now: new Date() }, keyMaker('ECDSA-P256')];
const [caKey, otherKey, key] = await Promise.all(['ca', 'other', 'server'].map(keys.key));
const [ca, other] = await Promise.all([caKey, otherKey].map((it) => issueAuthority({ ...terms, key: it })));
const leaf = { ...terms, identity: { ...identity, commonName: 'server' }, key };

// On a thread of its own, so that it answers while the client is busy.
const serve = `const { parentPort, workerData } = require('node:worker_threads');
  const server = require('node:https').createServer(workerData, (_, response) => response.end('ok'));
  server.listen(0, '127.0.0.1', () => parentPort.postMessage(server.address().port));`;
const server = new Worker(serve, {
  eval: true,
  workerData: { key, cert: await issueLeaf(leaf, { cert: ca, key: caKey }) },
});
const [port] = await once(server, 'message');
afterAll(() => server.terminate());

async function ask(node, tls) {
  const client = new HttpClient({ ...localHost(), ...node }, `https://127.0.0.1:${port}`, tls);
  return (await client.send({ path: '/', signal: new AbortController().signal }).finally(() => client.close())).text;
}

it("trusts the node's CAs where none is given, and only the given one otherwise", async () => {
  const trusting = (authority) => ({ read: async () => [Buffer.from(authority)] });
  expect(await ask(trusting(ca), {})).toBe('ok');
  await expect(ask(trusting(other), {})).rejects.toMatchObject({ isTlsRefusal: true });
  await expect(ask(trusting(ca), { ca: other })).rejects.toMatchObject({ isTlsRefusal: true });
});

it('is not thrown by a server that answers the handshake at once', async () => {
  async function connect(destination) {
    const socket = await localHost().connect(destination);
    process.nextTick(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200));
    return socket;
  }
  expect(await ask({ connect }, { ca })).toBe('ok');
});
