import { expect, test, vi } from 'vitest';
import { clusterSpecOf, timeoutsOf } from '../../config/defaults.ts';
import { layoutOf } from '../../platform/layout.ts';
import { linux } from '../../platform/linux.ts';
import { buildKubeconfig, parseKubeconfig } from '../../render/kubeconfig.ts';
import { issueAuthority } from '../../pki/issue.ts';
import { keyMaker } from '../../pki/keys.ts';
import { discover } from './discovery.ts';
import { bootstrapKubelet } from './tls-bootstrap.ts';

vi.mock('../../clients/kubernetes.ts', () => ({
  KubeClient: class {
    get = async () => ({});
    close = () => undefined;
  },
}));

const ca = await issueAuthority({
  identity: { commonName: 'ca', organizations: [], usages: [], dnsNames: [], ipAddresses: [] },
  key: await keyMaker('ECDSA-P256').key('ca'),
  validityMs: 3_600_000,
  now: new Date(),
});
const proxy = 'http://proxy.test:3128';

test.each([
  ["a worker takes the discovery file's", proxy, {}, proxy],
  ["a worker does not take the environment's", undefined, {}, undefined],
  ['a control plane needs none', proxy, { endpoint: { advertiseAddress: '192.0.2.2', bindPort: 6443 } }, undefined],
])('the proxy in kubelet.conf: %s', async (_, proxyUrl, role, expected) => {
  const [layout, files, nothing] = [layoutOf(linux), [], async () => undefined];
  const text = buildKubeconfig({
    clusterName: 'c',
    userName: 'u',
    server: 'https://api.test',
    ca,
    proxyUrl,
    token: 't',
  });
  const known = {
    dialect: linux,
    read: async (paths) => paths.map((it) => (it === '/found.conf' ? Buffer.from(text) : undefined)),
    environment: async () => ({ HTTPS_PROXY: 'http://shell.test:1' }),
    run: async () => ({ code: 0, stdout: '', stderr: '' }),
  };
  const host = new Proxy(known, { get: (own, name) => own[name] ?? nothing });
  const operation = { signal: new AbortController().signal, report: nothing };
  const run = {
    ...{ ...role, host, layout, cluster: clusterSpecOf({}, 'v1.34.3'), timeouts: timeoutsOf(undefined) },
    discovered: await discover({ host, operation, deadline: Infinity }, { file: { kubeConfigPath: '/found.conf' } }),
    node: { name: 'n', kubeletExtraArgs: [] },
    changes: { act: (_what, work) => work(), files: async (some) => files.push(...some) },
    bootstrapApi: { create: async () => ({}), watchUntil: async () => ca },
  };
  await bootstrapKubelet(run, operation);
  const { content } = files.find(({ path }) => path === layout.kubeconfig('kubelet'));
  expect(parseKubeconfig(content, 'kubelet.conf').proxyUrl).toBe(expected);
});
