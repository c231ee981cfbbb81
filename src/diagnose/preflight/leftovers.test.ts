import { expect, it } from 'vitest';
import { clusterSpecOf } from '../../config/defaults.ts';
import { ports } from './leftovers.ts';

const args = (flags) => Object.entries(flags).map(([name, value]) => ({ name, value }));
const boundTo = (address) => ({ apiServer: { extraArgs: args({ 'bind-address': address }) } });
const etcdAt = (urls) => ({ etcd: { local: { extraArgs: args({ 'listen-client-urls': urls }) } } });

async function faultsOf(config, listeners, more = {}) {
  const lines = Object.entries(listeners).map(([at, name]) => `LISTEN 0 4096 ${at} *:* users:(("${name}",pid=7,fd=3))`);
  const input = {
    role: 'init',
    host: { run: async () => ({ stdout: `${lines.join('\n')}\0`, stderr: '' }) },
    facts: { listeningPorts: Object.keys(listeners).map((at) => Number(at.split(':').at(-1))) },
    cluster: clusterSpecOf(config, 'v1.34.3'),
    node: { kubeletExtraArgs: [] },
    endpoint: { advertiseAddress: '192.0.2.10', bindPort: 6443 },
    ...more,
  };
  const messages = [];
  for await (const { message } of ports(input, new AbortController().signal)) messages.push(message);
  return messages;
}

it.each([
  [boundTo('192.0.2.10'), '192.0.2.100:6443'],
  [boundTo('2001:db8::10'), '[2001:db8::100]:6443'],
  [etcdAt('https://127.0.0.1:2379,https://192.0.2.10:2379'), '192.0.2.100:2379'],
])('%j leaves room for a load balancer at %s', async (config, at) => {
  expect(await faultsOf(config, { [at]: 'haproxy' })).toEqual([]);
});

it.each([
  [{}, '192.0.2.100:6443'],
  [boundTo('0.0.0.0'), '192.0.2.100:6443'],
  [boundTo('192.0.2.10'), '192.0.2.10%eth0:6443'],
  [boundTo('192.0.2.10'), '[::ffff:192.0.2.10]:6443'],
  [boundTo('192.0.2.10'), '0.0.0.0:6443'],
  [boundTo('192.0.2.10'), '*:6443'],
  [boundTo('2001:db8:0::10'), '[2001:db8::10]:6443'],
  [etcdAt('https://localhost:2379,https://192.0.2.10:2379'), '127.0.0.1:2379'],
  [etcdAt('https://127.0.0.1:2379,https://192.0.2.10:12379'), '127.0.0.1:2379'],
])('%j clashes with a listener at %s', async (config, at) => {
  expect(await faultsOf(config, { [at]: 'haproxy' })).toEqual([expect.stringContaining('in use by haproxy')]);
});

it("follows the kubelet's address", async () => {
  const kubeletConfig = { address: '192.0.2.10' };
  expect(await faultsOf({}, { '127.0.0.1:10250': 'other' }, { kubeletConfig })).toEqual([]);
});

it('knows its own API server beside a load balancer when it resumes', async () => {
  const listeners = { '192.0.2.100:6443': 'haproxy', '192.0.2.10:6443': 'kube-apiserver' };
  expect(await faultsOf(boundTo('192.0.2.10'), listeners, { resuming: true })).toEqual([]);
});

it('takes a port for used when ss cannot say where', async () => {
  const faults = await faultsOf(boundTo('192.0.2.10'), {}, { facts: { listeningPorts: [6443] } });
  expect(faults).toEqual(['kube-apiserver needs port 6443, which is in use.']);
});
