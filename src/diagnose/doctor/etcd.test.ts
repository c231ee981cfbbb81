import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { localHost } from '../../hosts/local-host.ts';
import { etcdHealth } from './etcd.ts';

const nowhere = 'http://127.0.0.1:1';

/** What doctor says of an etcd whose members have these addresses; `undefined` is that of the server that it asks. */
async function messagesOf(addresses, status = { leader: '1' }, otherManifests = []) {
  const server = createServer((request, response) => {
    const members = addresses.map((it = url, index) => ({ ID: `${index}`, name: `m${index}`, clientURLs: [it] }));
    response.end(JSON.stringify(request.url.endsWith('/list') ? { members } : status));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const node = {
    host: localHost(),
    manifests: new Map([['kube-apiserver', `--etcd-servers=${url}`], ...otherManifests]),
  };
  return Array.fromAsync(etcdHealth(node, new AbortController().signal), (it) => it.message);
}

it('names a member that is down beside one that answers', async () => {
  expect(await messagesOf([undefined, nowhere])).toEqual(['etcd member m1 (1) is down.']);
});

it('blames no member that is reached only through a load balancer', async () => {
  expect(await messagesOf([nowhere, nowhere])).toEqual([]);
});

it('tells of an alarm behind a load balancer', async () => {
  const full = { leader: '1', errors: ['alarm:NOSPACE'] };
  expect(await messagesOf([nowhere], full)).toEqual(["The API server's etcd is not healthy."]);
});

it("blames this node's own member if it does not answer at its address", async () => {
  expect(await messagesOf([nowhere], { leader: '1' }, [['etcd', '']])).toEqual(['etcd member m0 (0) is down.']);
});
